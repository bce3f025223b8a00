"""A directed network with capacities and IGP weights."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress, count, islice
from typing import Literal, NamedTuple

import numpy as np

from enero.model.equipment import Port, Router, is_backbone, is_srv6
from enero.model.notes import Note, Notes
from enero.support.errors import InputError, suggestion

Metrics = dict[int, int]  # new IGP metrics, by link

# Operators drain a link by giving it the highest metric that the IGP still uses.
_HIGHEST_IN_OSPF, _HIGHEST_IN_ISIS = 65_535, 16_777_214
UNUSABLE_METRIC = 16_777_215  # IS-IS leaves such a link out of its shortest paths (RFC 5305)
# Longer than any path, yet small enough for whole metrics to stay exact beside it.
OVERLOAD_LENGTH = 2.0**36
# A network that is not flat has no need of that, and marks so a path that no SID leads along.
UNRESOLVED_LENGTH = OVERLOAD_LENGTH


class Link(NamedTuple):
    """One direction, between nodes that go by position."""

    tail: int
    head: int
    capacity: float
    weight: float  # the IGP metric


class Finding(NamedTuple):
    """A line of a router's database that was not understood, or a way in which two disagree."""

    kind: Literal["unread", "disagreement"]
    place: str
    text: str


class Maintenance(NamedTuple):
    """What `--down` took out of a topology."""

    intact: "Topology"
    links: np.ndarray  # a mask of the intact one's
    nodes: tuple[int, ...]
    names: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Topology:
    """Nodes go by position. Link `i` runs from `tails[i]` to `heads[i]`."""

    labels: tuple[str, ...]
    tails: np.ndarray
    heads: np.ndarray
    capacities: np.ndarray
    weights: np.ndarray
    coordinates: np.ndarray | None = None  # x and y, or NaN for a node that has none
    notes: tuple[Note, ...] = ()
    ids: tuple[str, ...] = ()  # what the input's own links call the nodes
    unit: float | None = None  # the bit/s of a capacity of 1, where known
    mapped_columns: tuple[str, ...] = ()  # those of its input that --column named
    delays: np.ndarray | None = None  # [link], in ms, where known
    loops: tuple[tuple[int, int, float], ...] = ()  # dropped: each one's position, node, capacity
    maintenance: Maintenance | None = None
    routers: tuple[Router, ...] = ()  # for every node, or for none
    ports: tuple[Port, ...] = ()  # for every link, or for none
    circuit_numbers: tuple[int, ...] = ()  # [link]: equal for two directions; see `circuits`
    has_assumed_weights: bool = False  # some are not known to be the routers' own metrics
    findings: tuple[Finding, ...] = ()

    @classmethod
    def from_links(
        cls,
        labels: Sequence[str],
        links: Iterable[Link],
        coordinates: np.ndarray | None = None,
        notes: Sequence[Note] = (),
    ) -> "Topology":
        """Drop self-loops and make labels distinct, with a note for each."""
        rows = np.array(list(links), dtype=float).reshape(-1, 4)
        loops = rows[:, 0] == rows[:, 1]
        labels = list(map(composed, labels))
        names = distinct_labels(labels)
        notes = Notes(notes)
        if loops.any():
            notes.info("self-loops", f"Links from a node to itself were dropped: {loops.sum()}.")
        if renamed := [new for old, new in zip(labels, names, strict=True) if old != new]:
            notes.warn(
                "repeated-labels",
                f"Repeated labels got a number: {len(renamed)}, such as {renamed[0]!r}.",
            )
        tails, heads, capacities, weights = np.ascontiguousarray(rows[~loops].T)
        ends = tails.astype(np.int32), heads.astype(np.int32)
        dropped = [(int(at), int(rows[at, 0]), float(rows[at, 2])) for at in np.flatnonzero(loops)]
        return cls(
            names, *ends, capacities, weights, coordinates, tuple(notes), loops=tuple(dropped)
        )

    def __post_init__(self) -> None:
        if not self.link_count:
            raise InputError("The network has no links. Give it at least one.")
        ends = np.concatenate([self.tails, self.heads])
        if ends.min() < 0 or ends.max() >= self.node_count:
            raise InputError(f"A link ends outside nodes 0 to {self.node_count - 1}. Add its node.")
        for name, values in (("capacity", self.capacities), ("weight", self.weights)):
            for link in np.flatnonzero(~(np.isfinite(values) & (values > 0)))[:1]:
                source, destination = self.ends(link)
                raise InputError(
                    f"The link from {source!r} to {destination!r} has {name} {values[link]:g}. "
                    "Give a finite number above zero."
                )

    @property
    def node_count(self) -> int:
        return len(self.labels)

    @property
    def link_count(self) -> int:
        return len(self.tails)

    @property
    def intact(self) -> "Topology":
        return self.maintenance.intact if self.maintenance else self

    @cached_property
    def link_numbers(self) -> list[int]:
        """Each link's position in the input, where the self-loops and links that are down count."""
        if self.maintenance:
            kept = list(compress(self.intact.link_numbers, ~self.maintenance.links))
            added = count(self.intact.link_count + len(self.loops))  # by what-if
            return [*kept, *islice(added, max(0, self.link_count - len(kept)))]
        everything = np.arange(self.link_count + len(self.loops))
        return np.delete(everything, [loop[0] for loop in self.loops]).tolist()

    @cached_property
    def circuits(self) -> list[tuple[int, ...]]:
        """The links that fail together and share a metric change: two directions, or a lone one.

        Links past the end of `circuit_numbers` pair up in their order.
        """
        found: dict[object, list[int]] = {}
        for link, number in enumerate(self.circuit_numbers):
            found.setdefault(number, []).append(link)
        turns = Counter[tuple[int, int]]()
        for link in range(len(self.circuit_numbers), self.link_count):
            turns[ends := (int(self.tails[link]), int(self.heads[link]))] += 1
            found.setdefault((frozenset(ends), turns[ends]), []).append(link)
        return list(map(tuple, found.values()))

    @cached_property
    def costed_out(self) -> np.ndarray:
        """[link]: whether it has the IGP's highest metric, or leaves an overloaded router.

        If every link has that metric, none is drained.
        """
        highest = (self.weights == _HIGHEST_IN_ISIS) | (self.weights == self.highest_metric + 1)
        return (highest & ~highest.all()) | self.overloaded[self.tails]

    @cached_property
    def overloaded(self) -> np.ndarray:
        """[node]: whether it has IS-IS's overload bit."""
        return np.array([router.overloaded for router in self.routers] or [False] * self.node_count)

    @cached_property
    def lans(self) -> np.ndarray:
        """[node]: whether it is a LAN. Those come after the routers."""
        return np.array([router.is_lan for router in self.routers] or [False] * self.node_count)

    @cached_property
    def is_srv6(self) -> bool:
        return is_srv6(self.routers)

    @cached_property
    def is_flat(self) -> bool:
        """Whether every router splits its traffic evenly over the links of the shortest paths."""
        return not any(router.is_lan or router.home for router in self.routers)

    @cached_property
    def link_areas(self) -> list[tuple[tuple[str, float], ...]]:
        """[link]: as in `Port`. A new link is in an area of both its ends, the backbone first."""
        found = [port.areas for port in self.ports] + [()] * (self.link_count - len(self.ports))
        if not any(router.home for router in self.routers):
            return [(("", 0.0),)] * self.link_count
        areas = [{x.home, *(border.area for border in x.borders)} for x in self.routers]
        for link in (link for link, own in enumerate(found) if not own):
            shared = sorted(areas[self.tails[link]] & areas[self.heads[link]] - {""})
            found[link] = tuple((x, 0.0) for x in sorted(shared, key=is_backbone)[-1:])
        return found

    @property
    def highest_metric(self) -> int:
        """The highest that does not drain a link: OSPF's, unless the metrics show IS-IS."""
        is_isis = ((self.weights > _HIGHEST_IN_OSPF) & (self.weights < _HIGHEST_IN_ISIS)).any()
        return (_HIGHEST_IN_ISIS if is_isis else _HIGHEST_IN_OSPF) - 1

    def without(self, links: np.ndarray) -> "Topology":
        """The same nodes, with only the links that the mask leaves."""
        names = "tails", "heads", "capacities", "weights", "delays"
        kept = {name: getattr(self, name) for name in names}
        left = {name: x[~links] for name, x in kept.items() if x is not None}
        first = {link: circuit[0] for circuit in self.circuits for link in circuit}
        numbers = tuple(first[link] for link in np.flatnonzero(~links).tolist())
        ports = tuple(compress(self.ports, ~links))
        return replace(self, **left, ports=ports, circuit_numbers=numbers)

    def with_metrics(self, metrics: Metrics) -> "Topology":
        if not metrics:
            return self
        weights = self.weights.copy()
        weights[list(metrics)] = list(metrics.values())
        changed = replace(self, weights=weights)
        vars(changed)["costed_out"] = self.costed_out  # a new metric drains nothing
        return changed

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {label: node for node, label in enumerate(self.labels)}

    def node(self, label: str) -> int:
        if (label := composed(label)) in self._positions:
            return self._positions[label]
        if (node := in_any_case(self.labels).get(label.casefold())) is None:
            hint = suggestion(label, self.labels) or " Use the topology's labels."
            raise InputError(f"The topology has no node {label!r}.{hint}")
        return node

    def in_order(self, labels: Sequence[str]) -> "Topology":
        """The same network, with these nodes first. The search breaks ties by a node's number."""
        old = list(dict.fromkeys([*map(self.node, labels), *range(self.node_count)]))
        new = np.argsort(old).astype(np.int32)
        if down := self.maintenance:
            nodes = tuple(int(new[node]) for node in down.nodes)
            down = down._replace(intact=down.intact.in_order(labels), nodes=nodes)
        return replace(
            self,
            labels=tuple(self.labels[node] for node in old),
            tails=new[self.tails],
            heads=new[self.heads],
            coordinates=None if self.coordinates is None else self.coordinates[old],
            ids=self.ids and tuple(self.ids[node] for node in old),
            loops=tuple((at, int(new[node]), size) for at, node, size in self.loops),
            maintenance=down,
            routers=self.routers and tuple(self.routers[node] for node in old),
        )

    def ends(self, link: int) -> tuple[str, str]:
        return self.labels[self.tails[link]], self.labels[self.heads[link]]

    def mlu(self, loads: np.ndarray) -> float:
        return float((loads / self.capacities).max())


def require_router_metrics(topology: Topology, routing: str) -> None:
    """Refuse a network whose paths a router's metrics could not change."""
    if routing != "ecmp":
        raise InputError(f"--routing {routing} ignores metrics. Change them with --routing ecmp.")
    for link in np.flatnonzero((topology.weights % 1 != 0) | (topology.weights >= UNUSABLE_METRIC))[
        :1
    ]:
        source, destination = topology.ends(link)
        raise InputError(
            f"The link from {source!r} to {destination!r} has weight {topology.weights[link]:g}, "
            "which is no IGP metric. To change metrics, give the routers' own whole numbers."
        )


def composed(text: str) -> str:
    """One spelling for a letter with an accent, which macOS may store as two characters."""
    return unicodedata.normalize("NFC", text)


def in_any_case(names: Sequence[str]) -> dict[str, int]:
    """Positions by the names in small letters, for those that letter case need not tell apart."""
    uses = Counter(name.casefold() for name in names)
    return {name.casefold(): at for at, name in enumerate(names) if uses[name.casefold()] == 1}


def distinct_labels(labels: Sequence[str]) -> tuple[str, ...]:
    """The first use of a label keeps it; later ones become `label#2`, `label#3` and so on."""
    taken, uses, names = set(labels), Counter[str](), []
    for label in labels:
        uses[label] += 1
        name = label
        if uses[label] > 1:
            while (name := f"{label}#{uses[label]}") in taken:
                uses[label] += 1
            taken.add(name)
        names.append(name)
    return tuple(names)
