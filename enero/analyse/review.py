"""A stored plan on a network and its traffic, which need not be those that it was made for."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import isnan
from typing import Any, NamedTuple

import numpy as np

from enero.inputs.build.maintenance import with_down
from enero.inputs.constraints import read_constraints
from enero.inputs.failures import chosen_outages
from enero.inputs.options import Reading
from enero.inputs.placing import Placed, place
from enero.inputs.plans import read_plan
from enero.inputs.sources import as_series, as_topology
from enero.inputs.values.units import mixed_units_warning
from enero.model.constraints import Constraints
from enero.model.notes import Notes
from enero.model.outages import KINDS, Outage, outage_name
from enero.model.plan import Ends, Plan, Tunnel
from enero.model.rates import rate_text
from enero.model.request import REVIEW_OPTIONS, PlanSource, Request
from enero.model.topology import Topology
from enero.model.traffic import Series
from enero.routing.snapshot import Failure, Snapshot
from enero.search.ceilings import ROUNDING
from enero.search.limits import forbidden_tunnels
from enero.solve.promise import promised_mlus
from enero.support.activity import doing
from enero.support.errors import InputError, errors_at
from enero.support.text import some_of

STATES = ("igp", "before", "after")


class Compared(NamedTuple):
    """One outage, in each of a review's states."""

    name: str
    igp: Failure
    before: Failure
    after: Failure
    cut_off: np.ndarray  # rows of (source, destination), the largest demand first
    cut_off_volume: float

    @property
    def outage(self) -> Outage:
        return self.after.outage

    @property
    def title(self) -> str:
        return f"{self.outage.kind} {self.name}"

    @property
    def overloaded(self) -> list[int]:
        """With the plan, the fullest first."""
        links = np.flatnonzero(self.after.utilisation > ROUNDING)
        return links[np.argsort(-self.after.utilisation[links], kind="stable")].tolist()

    def is_worse_than(self, other: Failure) -> bool:
        loses_more = bool(self.after.lost.keys() - other.lost.keys())
        return loses_more or self.after.mlu > other.mlu * ROUNDING


@dataclass(frozen=True, eq=False)
class Review:
    """Three states of one network. Of a series, each volume and load is its own peak."""

    plan: Plan
    request: Request
    traffic: Series
    igp: Snapshot
    before: Snapshot  # what the plan starts from, which may be `igp`
    after: Snapshot
    # By their ends, the demands with a tunnel that this network cannot carry: the plan's, and the
    # deployed ones that the plan changes.
    broken: dict[Ends, list[Tunnel]]
    gone: dict[Ends, list[Tunnel]]
    outages: list[Outage]
    notes: Notes

    @property
    def topology(self) -> Topology:
        return self.igp.topology

    @property
    def series(self) -> np.ndarray:
        return self.traffic.volumes

    @property
    def has_deployed(self) -> bool:
        return self.before is not self.igp

    @cached_property
    def volumes(self) -> np.ndarray:
        return self.series.max(axis=0)

    @cached_property
    def link_numbers(self) -> Sequence[int]:
        """Each link's position among the plan's links."""
        plan, topology = self.plan, self.topology
        has_numbers = plan.rollout or plan.metric_changes or topology.maintenance
        if has_numbers or any(tunnel.needs_format_2 for tunnel in plan.tunnels):
            return topology.link_numbers
        return range(topology.link_count)

    @cached_property
    def constraints(self) -> Constraints | None:
        if (rules := self.request.routes.constraints) is None:
            return None
        with errors_at(f"{self.plan.place}, request"):
            return read_constraints(rules, self.topology, self.igp.paths.delays)

    @cached_property
    def loads(self) -> dict[str, np.ndarray]:
        """[link], for each of `STATES`."""
        return {state: getattr(self, state).loads(self.series).max(axis=1) for state in STATES}

    def mlu(self, state: str) -> float:
        return self.topology.mlu(self.loads[state])

    @cached_property
    def failures(self) -> list[Compared]:
        """The states go through the outages side by side, so the IGP converges once for each."""
        doing("Trying every failure")
        states = [self.igp, self.after, *([self.before] if self.has_deployed else [])]
        sweeps, compared = (x.failures(self.series, self.outages) for x in states), []
        for igp, after, *deployed in zip(*sweeps, strict=True):
            cut_off = self.igp.under(igp.outage).cut_off(self.volumes)
            volume = float(self.series[:, *cut_off.T].sum(axis=1).max())
            name = outage_name(self.topology, igp.outage, self.link_numbers)
            before = deployed[0] if deployed else igp
            compared.append(Compared(name, igp, before, after, cut_off, volume))
        return compared

    @cached_property
    def repairs(self) -> dict[Outage, dict[str, np.ndarray]]:
        """For each link that TI-LFA can protect, and each state: the utilisation meanwhile."""
        states = {x: getattr(self, x) for x in STATES if x != "before" or self.has_deployed}
        found = {x: state.repairs(self.series, self.outages) for x, state in states.items()}
        found.setdefault("before", found["igp"])
        return {
            outage: {state: found[state][outage] for state in STATES}
            for outage in found["after"]
            if all(outage in own for own in found.values())
        }

    def overloaded_in_repair(self, failure: Compared) -> dict[int, float]:
        """With the plan, the links that are above 100% only until the IGP has converged."""
        if failure.outage not in self.repairs:
            return {}
        meanwhile = self.repairs[failure.outage]["after"]
        links = np.flatnonzero((meanwhile > ROUNDING) & (failure.after.utilisation <= ROUNDING))
        return {int(x): meanwhile[x] for x in sorted(links, key=lambda x: -meanwhile[x])}

    @property
    def kinds(self) -> list[str]:
        return [kind for kind in KINDS if any(x.kind == kind for x in self.outages)]

    def worst(self, kind: str | None = None) -> dict[str, float]:
        """For each state, the highest MLU after a failure of that kind, or of any."""
        chosen = [x for x in self.failures if kind in (None, x.outage.kind)]
        return {state: max(getattr(x, state).mlu for x in chosen) for state in STATES}

    @cached_property
    def promised(self) -> np.ndarray:
        """[failure]: the highest MLU that a default plan may give it."""
        return promised_mlus(self.outages, np.array([x.before.mlu for x in self.failures]))

    def harm(self) -> Notes:
        """Where the plan breaks the promise of a default plan, or misses its failure target."""
        notes = Notes()

        def above(limits: np.ndarray) -> str:
            both = zip(self.failures, limits, strict=True)
            over = [x for x, limit in both if x.after.mlu > limit * ROUNDING]
            over.sort(key=lambda x: -x.after.mlu)
            return some_of([f"{x.title} ({x.after.mlu:.1%})" for x in over])

        if names := above(self.promised):
            notes.warn("promise", f"These failures get worse than a plan may make them: {names}.")
        target = self.request.failures.failure_target
        if target and (names := above(np.full(len(self.outages), target))):
            notes.warn(
                "failure-target", f"Failures above the plan's target of {target:g}: {names}."
            )
        losing = sorted(
            (x for x in self.failures if x.after.lost), key=lambda x: -x.after.lost_volume
        )
        if losing:
            unit = self.topology.unit
            names = some_of([f"{x.title} ({rate_text(x.after.lost_volume, unit)})" for x in losing])
            notes.warn(
                "losing-tunnels",
                f"Without S-BFD, tunnels lose traffic in these failures: {names}. A head-end sees "
                "only that its first segment has no path.",
            )
        return notes


def review_plan(topology: Any, traffic: Any, plan: PlanSource, **options: Any) -> Review:
    """It takes the reading options and `REVIEW_OPTIONS`. One that is None is as the plan has it."""
    reading = Reading.taken_from(options).following(stored := read_plan(plan))
    for name in options.keys() - set(REVIEW_OPTIONS):
        raise InputError(f"A review has no option {name!r}. Use {', '.join(REVIEW_OPTIONS)}.")
    with errors_at(stored.place):
        request = Request.of(routing=stored.routing)
    request = Request.of(**request.given, **options).following(stored)
    network = as_topology(topology, reading)
    if not reading.down:
        with errors_at(f"{stored.place}, which was made with links or nodes down"):
            network = with_down(network, stored.down)
    series, igp = as_series(traffic, network, reading), Snapshot(network, platform=request.platform)
    after, before, gone = place(stored, igp), igp, {}
    if stored.start.tunnels or stored.start.metric_changes:
        before, earlier, *_ = place(stored.start, igp)
        gone = {
            ends: own
            for ends, own in earlier.items()
            if _paths(after.broken, ends) != _paths(earlier, ends)
        }
    outages = chosen_outages(network, request.failures.fail, request.failures.scenarios)
    states = igp, before, after.snapshot
    review = Review(stored, request, series, *states, after.broken, gone, outages, Notes())
    review.notes.extend([*network.notes, *series.notes, *mixed_units_warning(review.mlu("igp"))])
    review.notes.extend([*stored.repeated_notes(review.notes), *after.notes])
    _note_differences(review, after, is_for_this_network=not (after.broken and reading.down))
    return review


def _paths(demands: dict[Ends, list[Tunnel]], ends: Ends) -> list[tuple[Any, ...]]:
    return [(tunnel.via, tunnel.share) for tunnel in demands.get(ends, ())]


def _note_differences(review: Review, placed: Placed, is_for_this_network: bool) -> None:
    """From the network and the traffic that the plan was made for."""
    plan, topology, notes, config = review.plan, review.topology, review.notes, review.after.config
    if review.broken:
        notes += _broken_by_down(review)
    if (count := len(plan.metric_changes) - len(config.metrics) - len(placed.notes)) > 0:
        text = f"The topology has {count} of the plan's new metrics, so 'before' has too."
        notes.info("metrics-deployed", text)
    is_drained = topology.costed_out.any()
    if is_drained and (crossing := list(forbidden_tunnels(review.after.paths, config.tunnels))):
        source, destination = (topology.labels[node] for node in crossing[0])
        notes.warn(
            "forbidden-tunnels",
            f"Tunnels that cross a costed-out link: {len(crossing)}, such as that from {source!r} "
            f"to {destination!r}. Plan again with --from to move them.",
        )
    has_figure = is_for_this_network and not isnan(plan.mlu_after)
    if has_figure and not np.isclose(plan.mlu_after, review.mlu("after"), 1e-6, 0):
        notes.warn(
            "other-inputs",
            f"The plan was made for other inputs or reading options: it promised an MLU of "
            f"{plan.mlu_after:.4f}, and gives {review.mlu('after'):.4f} here.",
        )


def _broken_by_down(review: Review) -> Notes:
    """What becomes of such tunnels if nobody touches them. One that never worked is refused."""
    plan, whole, notes = review.plan, review.topology.intact, Notes()
    intact = place(plan, Snapshot(whole, platform=review.igp.platform))
    for ends in (x for x, own in intact.broken.items() if not own[0].foreign):
        raise InputError(intact.causes[ends])
    names = some_of([" → ".join(ends) for ends in review.broken])
    notes.warn(
        "broken-tunnels", f"Tunnels that are broken, so that their traffic falls back: {names}."
    )
    if maintenance := review.topology.maintenance:
        outage = Outage((), tuple(np.flatnonzero(maintenance.links).tolist()))
        if (failure := next(intact.snapshot.failures(review.series, [outage]))).lost:
            lost = sorted(failure.lost, key=lambda pair: (-review.volumes[pair], pair))
            names = some_of([" → ".join(whole.labels[node] for node in pair) for pair in lost])
            notes.warn(
                "losing-tunnels",
                f"These do not, and lose {rate_text(failure.lost_volume, whole.unit)} until they "
                f"are removed, since their head-ends run no S-BFD: {names}. The figures have that "
                "traffic on the IGP's paths.",
            )
    return notes
