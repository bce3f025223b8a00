"""A plan: the changes to deploy, what they do to each link, and how good that is."""

import json
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from enero.network.topology import Metrics, Topology, Tunnels

FORMAT = 2
# A plan has format 1 unless it needs one of these, so that an older enero reads all that it can.
KEYS_OF_FORMAT_2 = ("metric_changes", "rollout")


@dataclass(frozen=True)
class Tunnel:
    source: str
    destination: str
    via: tuple[str, ...]
    volume: float


@dataclass(frozen=True)
class MetricChange:
    link: int  # its position among the plan's links
    source: str
    destination: str
    before: int
    after: int


@dataclass(frozen=True)
class Step:
    """One link's new metric or, where it changes no metric, all the changes to tunnels."""

    metric_changes: tuple[MetricChange, ...]
    mlu: float  # once it is done


@dataclass(frozen=True)
class LinkLoad:
    source: str
    destination: str
    capacity: float
    load_before: float
    load_after: float


@dataclass(frozen=True)
class Changes:
    """What turns the deployed tunnels into the plan's. `change` lists the new midpoints."""

    add: tuple[Tunnel, ...]
    change: tuple[Tunnel, ...]
    remove: tuple[Tunnel, ...]


@dataclass(frozen=True)
class Protection:
    """The MLU after the worst single link failure."""

    mlu_before: float
    mlu_after: float


@dataclass(frozen=True)
class Plan:
    """`before` is IGP routing with the topology's metrics. Nodes go by their labels."""

    routing: str
    method: str
    model: str | None
    mlu_before: float
    mlu_after: float
    lower_bound: float
    tunnels: tuple[Tunnel, ...]
    links: tuple[LinkLoad, ...] = field(repr=False)
    seconds: dict[str, float] = field(compare=False)
    changes: Changes | None = None
    warnings: tuple[str, ...] = ()
    matrices: int = 1  # of several, each MLU, load and volume is its own peak
    protection: Protection | None = None
    metric_changes: tuple[MetricChange, ...] = ()  # from the topology's metrics
    rollout: tuple[Step, ...] = ()  # from what is deployed, if a metric is to change

    @property
    def gap(self) -> float:
        """No plan at all can lower the MLU by more than this share of the bound."""
        return self.mlu_after / self.lower_bound - 1 if self.lower_bound else 0.0

    def to_dict(self) -> dict[str, Any]:
        keys = list(vars(self).items())
        keys.insert(list(vars(self)).index("lower_bound") + 1, ("gap", self.gap))
        document = {"format": FORMAT, **dict(keys)}
        if not any(document[key] for key in KEYS_OF_FORMAT_2):
            document = {key: document[key] for key in document if key not in KEYS_OF_FORMAT_2}
            document["format"] = 1
        return json.loads(json.dumps(document, default=vars, allow_nan=False))

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), indent=2)


def named_tunnels(topology: Topology, volumes: np.ndarray, tunnels: Tunnels) -> tuple[Tunnel, ...]:
    """Largest first."""
    labels = topology.labels
    return tuple(
        Tunnel(
            labels[pair[0]],
            labels[pair[1]],
            tuple(labels[node] for node in tunnels[pair]),
            float(volumes[pair]),
        )
        for pair in sorted(tunnels, key=lambda pair: (-volumes[pair], pair))
    )


def named_metrics(topology: Topology, metrics: Metrics) -> tuple[MetricChange, ...]:
    """Those that differ from the topology's."""
    return tuple(
        MetricChange(
            topology.link_numbers[link], *topology.ends(link), int(topology.weights[link]), value
        )
        for link, value in metrics.items()
        if value != topology.weights[link]
    )


def changes_between(topology: Topology, volumes: np.ndarray, old: Tunnels, new: Tunnels) -> Changes:
    groups = (
        {pair: via for pair, via in new.items() if pair not in old},
        {pair: via for pair, via in new.items() if old.get(pair, via) != via},
        {pair: via for pair, via in old.items() if pair not in new},
    )
    return Changes(*(named_tunnels(topology, volumes, group) for group in groups))


def link_loads(
    topology: Topology, before: np.ndarray, after: np.ndarray, with_loops: bool
) -> tuple[LinkLoad, ...]:
    """A plan that names links by number lists the self-loops, so its numbers are the input's."""
    rows = np.column_stack([topology.capacities, before, after]).tolist()
    loads = [LinkLoad(*topology.ends(link), *row) for link, row in enumerate(rows)]
    for position, node, capacity in topology.loops if with_loops else ():
        label = topology.labels[node]
        loads.insert(position, LinkLoad(label, label, capacity, 0.0, 0.0))
    return tuple(loads)
