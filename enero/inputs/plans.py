"""A stored plan, checked. Nodes go by label until it is placed on a topology."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, fields
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from enero.network.plan import (
    FORMAT,
    KEYS_OF_FORMAT_2,
    Changes,
    LinkLoad,
    MetricChange,
    Plan,
    Protection,
    Step,
    Tunnel,
)
from enero.network.topology import (
    UNUSABLE_METRIC,
    Metrics,
    Topology,
    Tunnels,
    require_router_metrics,
)
from enero.network.traffic import INVENTED
from enero.support.errors import InputError, errors_at, suggestion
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
    metric_changes: list[MetricChange]
    rollout: list[Step] | None  # None in a plan that was written without one
    link_ends: list[Stops]
    capacities: list[Any]  # [link]

    @property
    def linked_nodes(self) -> list[str]:
        return [end for ends in self.link_ends for end in ends]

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

    def metrics(self, topology: Topology, routing: str) -> tuple[Metrics, list[str]]:
        """Its changes, but for those that the topology has already; and notes.

        The topology may be the plan's own, or be read from the routers before or after its steps.
        """
        steps = [change for step in self.rollout or () for change in step.metric_changes]
        changes = {change.link: change for change in steps + self.metric_changes}
        if changes:
            with errors_at(self.place):
                require_router_metrics(topology, routing)
        metrics: Metrics = {}
        notes = []
        for number, change in changes.items():
            known = {change.before, change.after, *(x.before for x in steps if x.link == number)}
            name = f"link {number}, from {change.source!r} to {change.destination!r}"
            with errors_at(f"{self.place}, the change to {name}"):
                link = self._find_link(change, known, topology)
                if link is None or (
                    topology.costed_out[link] and topology.weights[link] not in known
                ):
                    notes.append(f"The plan's change to {name} is left out: it is gone or drained.")
                elif topology.weights[link] not in known:
                    raise InputError(
                        f"It changes a metric from {change.before} to {change.after}, but the "
                        f"topology has {topology.weights[link]:.0f} there. Correct the topology, "
                        "or remove the change and 'rollout' from the plan."
                    )
                elif link in metrics:
                    raise InputError("Its link is listed already. Keep one of the two.")
                else:
                    metrics[link] = change.after
        return {link: new for link, new in metrics.items() if new != topology.weights[link]}, notes

    def _find_link(self, change: MetricChange, known: set[int], topology: Topology) -> int | None:
        """By its ends, so the input may list its links in another order.

        Parallel links go by capacity, then by metric, and only then by number.
        """
        tail, head = topology.node(change.source), topology.node(change.destination)
        links = np.flatnonzero((topology.tails == tail) & (topology.heads == head)).tolist()
        capacity = self.capacities[change.link] if change.link < len(self.capacities) else None
        same = [link for link in links if topology.capacities[link] == capacity]
        if not links and not self.link_ends:
            raise InputError("No link joins these nodes. Give a link's two ends.")
        if len(links) < self.link_ends.count((change.source, change.destination)) and not same:
            return None
        links = same or links
        links = [
            x for x in links if topology.weights[x] in known or topology.costed_out[x]
        ] or links
        numbered = [link for link in links if topology.link_numbers[link] == change.link]
        if len(numbered or links) > 1:
            raise InputError(
                "Several parallel links fit it, and none has its number. List the topology's links "
                "in the plan's order."
            )
        return next(iter(numbered or links), None)


def read_plan(source: PlanSource) -> StoredPlan:
    """Only `format` and `tunnels` are needed, so deployed tunnels can be written by hand."""
    if isinstance(source, str | os.PathLike):
        place, plan = os.fspath(source), read_json(Path(source), "plan", FORMAT)
    else:
        place, document = "from_plan", source.to_dict() if isinstance(source, Plan) else source
        plan = check_format(document, place, "plan", FORMAT)
    _refuse_unknown_keys(plan, Plan, place, also=("format", "kind", "gap"))
    for key in (key for key in KEYS_OF_FORMAT_2 if key in plan and plan["format"] == 1):
        raise InputError(f"{place}: A plan of format 1 has no key {key!r}. Give it format 2.")
    _refuse_unknown_keys(plan.get("protection"), Protection, f"{place}, protection")
    changes = plan.get("changes") or {"remove": []}
    _refuse_unknown_keys(changes, Changes, f"{place}, changes")
    demands: set[Stops] = set()
    tunnels = _tunnels(plan, "tunnels", place, demands)
    removed = _tunnels(changes, "remove", f"{place}, changes", demands)
    for key in ("add", "change"):
        for number, entry in enumerate(_listed(changes, key), start=1):
            _refuse_unknown_keys(entry, Tunnel, f"{place}, changes, {key} {number}")
    ends = []
    for number, link in enumerate(_listed(plan, "links")):
        _refuse_unknown_keys(link, LinkLoad, f"{place}, link {number}")
        named = (link.get("source"), link.get("destination")) if isinstance(link, dict) else ()
        ends.append(tuple(end for end in named if isinstance(end, str)))
    promised, listed = plan.get("mlu_after"), plan.get("metric_changes")
    metric_changes = [] if listed is None else _metric_changes(listed, place)
    return StoredPlan(
        place,
        plan.get("routing", "ecmp"),
        promised if isinstance(promised, float) else None,
        tunnels,
        removed,
        [str(warning) for warning in _listed(plan, "warnings")],
        metric_changes,
        None if plan.get("rollout") is None else _rollout(plan, metric_changes, place),
        ends,
        [
            link.get("capacity") if isinstance(link, dict) else None
            for link in _listed(plan, "links")
        ],
    )


def _metric_changes(entries: Any, place: str) -> list[MetricChange]:
    if not isinstance(entries, list):
        raise InputError(f"{place}: 'metric_changes' is not a list. Give one, or leave it out.")
    changes: dict[int, MetricChange] = {}
    for number, entry in enumerate(entries, start=1):
        _refuse_unknown_keys(entry, MetricChange, at := f"{place}, metric change {number}")
        kinds = {field.name: field.type for field in fields(MetricChange)}
        if not isinstance(entry, dict) or {key: type(entry[key]) for key in entry} != kinds:
            raise InputError(
                f"{at}: Give 'source' and 'destination' as text, and 'link', 'before' and 'after' "
                "as whole numbers."
            )
        change = MetricChange(**entry)
        if change.link < 0 or not all(
            0 < entry[key] < UNUSABLE_METRIC for key in ("before", "after")
        ):
            raise InputError(f"{at}: Give a link from 0, and metrics from 1 to 16,777,214.")
        if changes.setdefault(change.link, change) is not change:
            raise InputError(f"{at}: Its link is listed already. Keep one of the two.")
    return list(changes.values())


def _rollout(plan: dict[str, Any], changes: list[MetricChange], place: str) -> list[Step]:
    """`enero export` writes the steps, and a review reads `metric_changes`, so they must agree."""
    entries, steps = plan["rollout"], []
    for number, entry in enumerate(entries if isinstance(entries, list) else [None], start=1):
        _refuse_unknown_keys(entry, Step, at := f"{place}, step {number}")
        if not isinstance(entry, dict) or type(entry.get("mlu")) not in (int, float):
            raise InputError(f"{at}: Give 'metric_changes' and 'mlu', or remove 'rollout'.")
        steps.append(Step(tuple(_metric_changes(entry.get("metric_changes"), at)), entry["mlu"]))
    wanted, made = (
        {each.link: (each.source, each.destination, each.after) for each in group}
        for group in (changes, [each for step in steps for each in step.metric_changes])
    )
    # With --from, a change may be deployed already, and a step may undo one.
    links = wanted.keys() & made.keys() if plan.get("changes") else wanted.keys() | made.keys()
    for link in sorted(link for link in links if wanted.get(link) != made.get(link)):
        raise InputError(
            f"{place}: 'rollout' and 'metric_changes' disagree on link {link}. After editing the "
            "changes, remove 'rollout'."
        )
    promised = plan.get("mlu_after")
    if steps and isinstance(promised, float) and not np.isclose(steps[-1].mlu, promised, 1e-6, 0):
        raise InputError(
            f"{place}: The last step's MLU is not 'mlu_after', so the steps' figures no longer "
            "hold. For an order of your own, remove 'rollout' and reorder 'metric_changes'."
        )
    return steps


def _listed(holder: dict[str, Any], key: str) -> list[Any]:
    return list(holder[key]) if isinstance(holder.get(key), list | tuple) else []


def _refuse_unknown_keys(entry: Any, kind: type, place: str, also: tuple[str, ...] = ()) -> None:
    """A key that was passed over could change what the plan means."""
    known = [*also, *(field.name for field in fields(kind))]
    for key in (key for key in entry if key not in known) if isinstance(entry, dict) else ():
        hint = suggestion(str(key), known, 0.7) or " Remove it."
        raise InputError(f"{place}: A plan of format 1 or 2 has no key {key!r:.60} here.{hint}")


def _tunnels(holder: Any, key: str, place: str, demands: set[Stops]) -> list[Stops]:
    if not isinstance(holder, dict) or not isinstance(holder.get(key), list):
        raise InputError(f"{place}: There is no list {key!r}. Give a plan that enero wrote.")
    tunnels = []
    for number, entry in enumerate(holder[key], start=1):
        _refuse_unknown_keys(entry, Tunnel, f"{place}, tunnel {number}")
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
