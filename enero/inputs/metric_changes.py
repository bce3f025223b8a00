"""A stored plan's metric changes and their order, checked and placed on a topology."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from enero.network.plan import MetricChange, Step, named_metrics
from enero.network.topology import UNUSABLE_METRIC, Metrics, Topology, require_router_metrics
from enero.support.errors import InputError, errors_at, suggestion

_ON_A_DOWN_LINK = "The changed metric from {!r} to {!r} stays, on a link that is down."


@dataclass(frozen=True)
class StoredMetrics:
    place: str
    changes: list[MetricChange]
    rollout: list[Step] | None  # None in a plan that was written without one
    link_ends: list[tuple[str, ...]]  # of the plan's links, if it lists them
    capacities: list[Any]

    @classmethod
    def of(cls, plan: dict[str, Any], links: list[Any], place: str) -> "StoredMetrics":
        listed = plan.get("metric_changes")
        changes = [] if listed is None else _changes(listed, place)
        rollout = None if plan.get("rollout") is None else _rollout(plan, changes, place)
        links = [link if isinstance(link, dict) else {} for link in links]
        named = ((link.get("source"), link.get("destination")) for link in links)
        ends = [tuple(end for end in pair if isinstance(end, str)) for pair in named]
        return cls(place, changes, rollout, ends, [link.get("capacity") for link in links])

    def placed(self, topology: Topology, routing: str) -> tuple[Metrics, list[str]]:
        """The changes, but for those that the topology has already; and notes.

        The topology may be the plan's own, or be read from the routers before or after its steps.
        """
        if topology.maintenance:
            metrics, notes = self.placed(topology.intact, routing)
            is_down = topology.maintenance.links
            notes += [
                _ON_A_DOWN_LINK.format(*topology.intact.ends(x)) for x in metrics if is_down[x]
            ]
            places = np.cumsum(~is_down) - 1
            return {int(places[x]): new for x, new in metrics.items() if not is_down[x]}, notes
        steps = [change for step in self.rollout or () for change in step.metric_changes]
        changes = {change.link: change for change in steps + self.changes}
        if changes:
            with errors_at(self.place):
                require_router_metrics(topology, routing)
        metrics, notes = {}, []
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

    def links_of(
        self, changes: tuple[MetricChange, ...], topology: Topology
    ) -> dict[MetricChange, int]:
        """Each change's link, unless that is down, gone or drained."""
        whole, found = topology.intact, {}
        places = {number: link for link, number in enumerate(topology.link_numbers)}
        for change in changes:
            known = {change.before, change.after}
            known |= {x.before for x in self.changes if x.link == change.link}
            link = self._find_link(change, known, whole)
            if link is None or (whole.costed_out[link] and whole.weights[link] not in known):
                continue
            if whole.link_numbers[link] in places:
                found[change] = places[whole.link_numbers[link]]
        return found

    def on_links_that_are_down(self, topology: Topology, routing: str) -> tuple[MetricChange, ...]:
        """The routers keep these, so the next plan must too."""
        if not (maintenance := topology.maintenance):
            return ()
        metrics = self.placed(topology.intact, routing)[0]
        return named_metrics(
            topology.intact, {x: metrics[x] for x in metrics if maintenance.links[x]}
        )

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


def _changes(entries: Any, place: str) -> list[MetricChange]:
    if not isinstance(entries, list):
        raise InputError(f"{place}: 'metric_changes' is not a list. Give one, or leave it out.")
    changes: dict[int, MetricChange] = {}
    for number, entry in enumerate(entries, start=1):
        refuse_unknown_keys(entry, MetricChange, at := f"{place}, metric change {number}")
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
        refuse_unknown_keys(entry, Step, at := f"{place}, step {number}")
        if not isinstance(entry, dict) or type(entry.get("mlu")) not in (int, float):
            raise InputError(f"{at}: Give 'metric_changes' and 'mlu', or remove 'rollout'.")
        steps.append(Step(tuple(_changes(entry.get("metric_changes"), at)), entry["mlu"]))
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


def refuse_unknown_keys(entry: Any, kind: type, place: str, also: tuple[str, ...] = ()) -> None:
    """A key that was passed over could change what the plan means."""
    known = [*also, *(field.name for field in fields(kind))]
    for key in (key for key in entry if key not in known) if isinstance(entry, dict) else ():
        hint = suggestion(str(key), known, 0.7) or " Remove it."
        raise InputError(f"{place}: A plan of format 1 or 2 has no key {key!r:.60} here.{hint}")
