"""The failures that a plan must withstand, and those that no plan can."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from enero.bounds.joint_failures import joint_bound
from enero.bounds.lower_bound import lower_bound
from enero.network.failures import Failure, try_failures
from enero.network.outages import Outage, outage_name
from enero.network.plan import FailureMlu, TargetedProtection
from enero.network.topology import Topology
from enero.planning.methods import Outcome
from enero.planning.options import Options
from enero.search.stopping import Deadline
from enero.support.activity import doing

_NAMED = 5
_CAUSE = 0.02  # of the joint bound's prices


class FailureGoal(NamedTuple):
    outages: list[Outage]
    # These two are by outage. One that cannot meet the target may stay as IGP routing has it.
    allowances: tuple[float, ...] = ()  # times the target
    bounds: tuple[float, ...] = ()  # or zero, where none above the target is known

    def for_target(
        self,
        target: float,
        topology: Topology,
        routing: str,
        volumes: np.ndarray,
        deadline: Deadline,
    ) -> "FailureGoal":
        failures = try_failures(topology, routing, volumes, {}, {}, self.outages)
        doing("Finding the failures that no routing survives")
        bounds = [0.0] * len(failures)
        for at in sorted(range(len(failures)), key=lambda at: -failures[at].mlu_igp):
            if failures[at].mlu_igp > target and deadline.seconds_left():
                bounds[at] = _bound(failures[at], target, topology, volumes, deadline)
        allowances = [
            failure.mlu_igp / target if bound else 1.0
            for failure, bound in zip(failures, bounds, strict=True)
        ]
        return FailureGoal(self.outages, tuple(allowances), tuple(bounds))

    def judge(
        self,
        outcome: Outcome,
        topology: Topology,
        routing: str,
        volumes: np.ndarray,
        options: Options,
        deadline: Deadline,
    ) -> None:
        """Gives the outcome the figures that `enero failures` would, and says what falls short."""
        plan, target = (outcome.tunnels, outcome.metrics), float(options.failure_target or 0)
        failures = try_failures(topology, routing, volumes, *plan, self.outages, options.liveness)

        def named(pairs: list[tuple[Failure, float]]) -> tuple[FailureMlu, ...]:
            return tuple(
                FailureMlu(
                    x.outage.kind, outage_name(topology, x.outage, topology.link_numbers), mlu
                )
                for x, mlu in sorted(pairs, key=lambda pair: -pair[1])
            )

        others = [x for x, bound in zip(failures, self.bounds, strict=True) if not bound]
        hopeless = named([pair for pair in zip(failures, self.bounds, strict=True) if pair[1]])
        above = named([(x, x.mlu_plan) for x in others if x.mlu_plan > target * (1 + 1e-9)])
        before, after = np.max(
            [(x.mlu_igp, x.mlu_plan) for x in others or failures], axis=0
        ).tolist()
        outcome.protection = TargetedProtection(before, after, target, hopeless, above)
        if hopeless:
            outcome.warnings.append(
                f"Failures in which no routing can keep the MLU at {target:g}, with the least that "
                f"it can be: {_listed(hopeless)}."
            )
        harder = [x for x, bound in zip(failures, self.bounds, strict=True) if bound and x.worse]
        if harder:
            outcome.warnings.append(
                "Of those, this plan does worse than IGP routing in "
                f"{_listed(named([(x, x.mlu_plan) for x in harder]))}."
            )
        if above:
            changed = topology.with_metrics(outcome.metrics)
            why = _why_missed(changed, routing, volumes, others, options, deadline)
            outcome.warnings.append(
                f"This plan misses the failure target of {target:g} in {_listed(above)}. {why}"
            )
        if count := sum(bool(failure.lost) for failure in failures):
            outcome.warnings.append(f"Failures in which deployed tunnels lose traffic: {count}.")
        if count := sum(x.outage.kind != "node" and len(x.cut_off) > 0 for x in failures):
            outcome.warnings.append(
                f"Failures, other than of a node, that cut routers off: {count}. Their traffic "
                "counts in no MLU."
            )


NO_FAILURES = FailureGoal([])


def _bound(
    failure: Failure, target: float, topology: Topology, volumes: np.ndarray, deadline: Deadline
) -> float:
    """Zero unless it is above the target."""
    is_down = np.isin(range(topology.link_count), failure.outage.links)
    left = replace(topology, capacities=failure.outage.capacities(topology)).without(is_down)
    matrix = _heaviest(volumes).copy()
    matrix[tuple(failure.cut_off.T)] = 0.0
    value = lower_bound(left, matrix, deadline.seconds_left(), enough=target).value
    return value if value > target * (1 + 1e-9) else 0.0


def _heaviest(volumes: np.ndarray) -> np.ndarray:
    """A bound for one matrix holds for the series."""
    return np.asarray(volumes[volumes.sum(axis=(1, 2)).argmax()])


def _why_missed(
    topology: Topology,
    routing: str,
    volumes: np.ndarray,
    failures: list[Failure],
    options: Options,
    deadline: Deadline,
) -> str:
    """Each of these failures may be survivable alone, and yet not all by the same tunnels."""
    is_narrow = options.max_midpoints == options.max_paths == 1 and not options.adjacency_segments
    if is_narrow and not topology.overloaded.any():
        doing("Finding the failures that conflict")
        bound = joint_bound(topology, routing, _heaviest(volumes), failures, deadline.seconds_left)
        if bound.value > float(options.failure_target or 0) * (1 + 1e-9):
            chief = [
                failures[at].outage
                for at in np.argsort(-bound.shares)[:_NAMED]
                if bound.shares[at] > _CAUSE
            ]
            names = [f"{x.kind} {outage_name(topology, x, topology.link_numbers)}" for x in chief]
            return (
                "With these metrics and one midpoint, no set of tunnels keeps every failure below "
                f"{np.floor(bound.value * 1e4) / 1e4:.4f}"
                + f", chiefly because of {', '.join(names)}" * bool(names)
                + ". More capacity, --max-metric-changes, or --liveness may help."
            )
    return "One set of tunnels must serve every failure. --max-metric-changes may help."


def _listed(failures: tuple[FailureMlu, ...]) -> str:
    names = ", ".join(f"{x.kind} {x.name} ({x.mlu:.4f})" for x in failures[:_NAMED])
    return names + f" and {len(failures) - _NAMED} more" * (len(failures) > _NAMED)
