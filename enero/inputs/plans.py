"""A stored plan, checked. Nodes go by label until it is placed on a topology."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from enero.inputs.metric_changes import StoredMetrics, refuse_unknown_keys
from enero.network.plan import FORMAT, KEYS_OF_FORMAT_2, Changes, LinkLoad, Plan, Protection, Tunnel
from enero.network.topology import Topology, Tunnels
from enero.network.traffic import INVENTED
from enero.support.errors import InputError, errors_at
from enero.support.stored import check_format, read_json

PlanSource = Plan | dict[str, Any] | str | os.PathLike[str]
Stops = tuple[str, ...]  # the head-end, the midpoints, the destination


@dataclass(frozen=True)
class StoredPlan:
    place: str
    routing: str
    mlu_after: float | None
    tunnels: list[Stops]
    removed: list[Stops]
    warnings: list[str]
    metrics: StoredMetrics

    @property
    def linked_nodes(self) -> list[str]:
        return [end for ends in self.metrics.link_ends for end in ends]

    @property
    def has_invented_traffic(self) -> bool:
        return any(warning.startswith(INVENTED) for warning in self.warnings)

    def repeated_warnings(self, known: Iterable[str] = ()) -> list[str]:
        """The plan's own warnings, but for those that are known already."""
        said = set(known)
        return [f"From the plan: {warning}" for warning in self.warnings if warning not in said]

    def placed(self, topology: Topology, distances: np.ndarray) -> Tunnels:
        """`distances` is [source, destination]."""
        tunnels: Tunnels = {}
        for number, labels in enumerate(self.tunnels, start=1):
            with errors_at(f"{self.place}, tunnel {number}"):
                start, *via, end = stops = [topology.node(label) for label in labels]
                if len(set(stops)) < len(stops):
                    raise InputError("It names a node twice. Give distinct nodes.")
                if (start, end) in tunnels:
                    raise InputError("Its demand has a tunnel already. Keep one of the two.")
                for hop in (hop for hop in pairwise(stops) if np.isinf(distances[hop])):
                    one, other = (topology.labels[node] for node in hop)
                    raise InputError(f"No path leads from {one!r} to {other!r}. Remove the tunnel.")
            tunnels[start, end] = tuple(via)
        return tunnels


def read_plan(source: PlanSource) -> StoredPlan:
    """Only `format` and `tunnels` are needed, so deployed tunnels can be written by hand."""
    if isinstance(source, str | os.PathLike):
        place, plan = os.fspath(source), read_json(Path(source), "plan", FORMAT)
    else:
        place, document = "from_plan", source.to_dict() if isinstance(source, Plan) else source
        plan = check_format(document, place, "plan", FORMAT)
    refuse_unknown_keys(plan, Plan, place, also=("format", "kind", "gap"))
    for key in (key for key in KEYS_OF_FORMAT_2 if key in plan and plan["format"] == 1):
        raise InputError(f"{place}: A plan of format 1 has no key {key!r}. Give it format 2.")
    refuse_unknown_keys(plan.get("protection"), Protection, f"{place}, protection")
    changes = plan.get("changes") or {"remove": []}
    refuse_unknown_keys(changes, Changes, f"{place}, changes")
    demands: set[Stops] = set()
    tunnels = _tunnels(plan, "tunnels", place, demands)
    removed = _tunnels(changes, "remove", f"{place}, changes", demands)
    for key in ("add", "change"):
        for number, entry in enumerate(_listed(changes, key), start=1):
            refuse_unknown_keys(entry, Tunnel, f"{place}, changes, {key} {number}")
    for number, link in enumerate(_listed(plan, "links")):
        refuse_unknown_keys(link, LinkLoad, f"{place}, link {number}")
    promised = plan.get("mlu_after")
    return StoredPlan(
        place,
        plan.get("routing", "ecmp"),
        promised if isinstance(promised, float) else None,
        tunnels,
        removed,
        [str(warning) for warning in _listed(plan, "warnings")],
        StoredMetrics.of(plan, _listed(plan, "links"), place),
    )


def _listed(holder: dict[str, Any], key: str) -> list[Any]:
    return list(holder[key]) if isinstance(holder.get(key), list | tuple) else []


def _tunnels(holder: Any, key: str, place: str, demands: set[Stops]) -> list[Stops]:
    if not isinstance(holder, dict) or not isinstance(holder.get(key), list):
        raise InputError(f"{place}: There is no list {key!r}. Give a plan that enero wrote.")
    tunnels = []
    for number, entry in enumerate(holder[key], start=1):
        refuse_unknown_keys(entry, Tunnel, f"{place}, tunnel {number}")
        with errors_at(f"{place}, tunnel {number}"):
            stops = _stops(entry)
            if (stops[0], stops[-1]) in demands:
                raise InputError("Its demand is listed already. Keep one of the two.")
        demands.add((stops[0], stops[-1]))
        tunnels.append(stops)
    return tunnels


def _stops(entry: Any) -> Stops:
    match entry:
        case {
            "source": str(source),
            "via": [str()] | [str(), str()] as via,
            "destination": str(destination),
        }:
            stops = (source, *via, destination)
            if len(set(stops)) < len(stops):
                raise InputError("It names a node twice. Give distinct nodes.")
            return stops
    raise InputError("Give 'source', 'destination' and a list 'via' of one or two, all as text.")
