"""One planning job: it computes the bound, runs a method, and checks the result."""

import time
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from enero.agents.catalogue import Model
from enero.bounds.lower_bound import checked_bound, series_bound
from enero.network.constraints import Constraints
from enero.network.paths import PathTable, Tunnels
from enero.network.plan import Protection
from enero.network.topology import Topology
from enero.planning.methods import Outcome, Stopwatch, solve
from enero.planning.options import Options
from enero.search.instance import Instance
from enero.search.limits import forbidden_tunnels
from enero.search.problem import Problem
from enero.search.stopping import Deadline
from enero.support.errors import InputError

_BOUND_SHARE = 0.25  # of a time limit, at most
_GRACE = 0.08  # seconds past the deadline in which failures may still be measured


class Result(NamedTuple):
    outcome: Outcome
    bound: float
    before: np.ndarray  # each link's peak load
    after: np.ndarray


@dataclass(frozen=True, eq=False)
class Job:
    topology: Topology
    routing: str
    table: PathTable
    volumes: np.ndarray  # [matrix, source, destination]
    deployed: Tunnels
    constraints: Constraints | None
    options: Options

    def solve(self, model: Model | None, deadline: Deadline, watch: Stopwatch) -> Result:
        topology, table, options = self.topology, self.table, self.options
        with watch.timing("bound"):
            started = time.perf_counter()
            igp_loads = table.series_loads(self.volumes)
            deadline = deadline.sooner(time.perf_counter() - started)  # for the plan's loads
            seconds = _BOUND_SHARE * deadline.seconds_left()
            bound = series_bound(
                topology, self.volumes, igp_loads, seconds, lambda: deadline.interrupted
            )
        with watch.timing("search"):
            start = Start.of(table, self.deployed, self.constraints)
            peaks = self.volumes.max(axis=0)
            problem = build_problem(table, peaks, start, options, bound.value, deadline)
        if options.protect or (len(self.volumes) > 1 and options.method == "search"):
            with watch.timing("search"):
                outcome = self._solve_scenarios(problem, start.fixed)
        elif not problem.instance.traffic.volumes.any():
            outcome = Outcome(_kept(problem))
        else:
            outcome = solve(problem, options, model, watch)
        outcome.tunnels |= start.fixed
        before = igp_loads.max(axis=1)
        after = table.peak_loads(self.volumes, outcome.tunnels) if outcome.tunnels else before
        may_remove_all = len(start.movable) <= problem.max_changes
        if may_remove_all and outcome.protection is None:
            unplanned = table.peak_loads(self.volumes, start.fixed) if start.fixed else before
            if topology.mlu(after) > topology.mlu(unplanned):
                outcome.tunnels, after = start.fixed, unplanned
        if topology.mlu(after) > topology.mlu(before) * (1 + 1e-9):
            outcome.warnings.append(_why_worse_than_igp(bool(start.fixed), may_remove_all))
        if start.forbidden:
            outcome.warnings.append(
                "Deployed tunnels were moved or removed because they cross a costed-out link or "
                f"break the constraints: {len(start.forbidden)}."
            )
        if not bound.converged:
            outcome.warnings.append("The lower bound did not converge. It holds, but may be loose.")
        value, doubts = checked_bound(bound.value, topology.mlu(after))
        outcome.warnings += doubts
        return Result(outcome, value, before, after)

    def _solve_scenarios(self, problem: Problem, fixed: Tunnels) -> Outcome:
        from enero.network.outages import link_outages
        from enero.search.robust import PROTECTED, robust_search
        from enero.search.scenarios import OutOfTimeError, Scenarios

        protect, deadline = self.options.protect, problem.deadline
        latest = deadline.sooner(-deadline.reserve - _GRACE)
        failures = [outage.links for outage in link_outages(self.topology)] if protect else []
        inputs = self.topology, self.routing, self.volumes, fixed, failures
        try:
            scenarios = Scenarios(*inputs, is_late=lambda: not latest.seconds_left())
            if self.options.method == "igp" or not problem.instance.traffic.volumes.any():
                tunnels = _kept(problem)
                peaks = scenarios.measure(tunnels)
            else:
                routes, peaks = robust_search(problem, scenarios)
                tunnels = problem.instance.tunnels(routes)
        except OutOfTimeError:
            unchanged = problem.instance.tunnels(problem.deployed[: problem.max_tunnels])
            return Outcome(unchanged, [_UNCHECKED])
        outcome = Outcome(tunnels)
        if protect:
            outcome.protection = Protection(scenarios.igp.failed, peaks.failed)
        if peaks.dropping or peaks.failed > scenarios.igp.failed * PROTECTED:
            outcome.warnings.append(_UNPROTECTED)
        elif not tunnels and peaks.intact > problem.goal and self._was_free_to_plan(problem):
            wanted = "keeps the worst link failure as it is" if protect else "suits every matrix"
            hint = " A longer --time-limit may find one." if deadline.is_set else ""
            outcome.warnings.append(f"No tunnel was found that lowers the MLU and {wanted}.{hint}")
        return outcome

    def _was_free_to_plan(self, problem: Problem) -> bool:
        return self.options.method != "igp" and problem.budget > 0


_UNCHECKED = (
    "Planning stopped before every link failure was checked, so it added no tunnel and has no "
    "figures for protection. Give it more time."
)
_UNPROTECTED = (
    "This plan is not protected: deployed tunnels that had to stay lose traffic in a link failure, "
    "or make the worst one worse than under IGP routing."
)


def _kept(problem: Problem) -> Tunnels:
    """The deployed tunnels that the limit on changes does not let go."""
    return problem.instance.tunnels(problem.deployed[problem.max_changes :])


def _why_worse_than_igp(has_pinned_tunnels: bool, may_remove_all: bool) -> str:
    causes = {"never_move": has_pinned_tunnels, "--max-changes": not may_remove_all}
    cause = " and ".join(name for name, applies in causes.items() if applies)
    return f"IGP routing would be better, but is beyond {cause}."


class Start(NamedTuple):
    """The deployed tunnels, sorted by what the constraints say of them."""

    movable: Tunnels
    fixed: Tunnels
    forbidden: Tunnels
    constraints: Constraints | None

    @classmethod
    def of(cls, table: PathTable, deployed: Tunnels, constraints: Constraints | None) -> "Start":
        forbidden = forbidden_tunnels(table, deployed, constraints)
        fixed = constraints.fixed(deployed) if constraints else {}
        if fixed.keys() & forbidden.keys():
            raise InputError(
                "A deployed tunnel crosses a costed-out link or breaks never_via or max_stretch, "
                "and never_move forbids moving it. Relax one of them."
            )
        movable = {x: via for x, via in deployed.items() if x not in fixed and x not in forbidden}
        return cls(movable, fixed, forbidden, constraints)


def build_problem(
    table: PathTable,
    volumes: np.ndarray,
    start: Start,
    options: Options,
    bound: float,
    deadline: Deadline,
) -> Problem:
    instance = Instance.of(table, volumes, start.movable | start.fixed, start.constraints)
    count, deployed = len(instance.traffic.volumes), start.movable
    tunnels = _left(options.max_tunnels, start.fixed, "--max-tunnels", "may never move", count)
    changes = _left(options.max_changes, start.forbidden, "--max-changes", "must go", count)
    if len(deployed) - tunnels > changes:
        raise InputError(
            f"{len(deployed)} tunnels are deployed, so --max-tunnels {tunnels} takes at least "
            f"{len(deployed) - tunnels} changes. Raise it, or --max-changes."
        )
    limits = int(options.max_midpoints), tunnels, changes
    goal, seed = options.goal(bound), int(options.seed or 0)
    return Problem(table, instance, bound, goal, deadline, seed, *limits, instance.moves(deployed))


def _left(limit: int | None, spent: Tunnels, option: str, fate: str, most: int) -> int:
    if limit is not None and limit < len(spent):
        raise InputError(
            f"By the constraints and costed-out links, {len(spent)} deployed tunnels {fate}, and "
            f"{option} is {limit}. Raise it, or relax them."
        )
    return most if limit is None else int(min(limit - len(spent), most))
