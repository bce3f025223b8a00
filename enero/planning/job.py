"""One planning job, from checked inputs to the plan."""

from dataclasses import dataclass

import numpy as np

from enero.agents.catalogue import Model
from enero.network.constraints import Constraints
from enero.network.paths import PathTable, Tunnels
from enero.network.plan import Protection
from enero.network.topology import Topology
from enero.planning.methods import Outcome, solve
from enero.planning.options import Options
from enero.planning.posing import Start, pose_problem
from enero.planning.stopwatch import Stopwatch
from enero.solvers.bound import series_bound
from enero.solvers.problem import Problem
from enero.solvers.stopping import Deadline

_BOUND_SHARE = 0.25  # of a time limit, at most


@dataclass(frozen=True, eq=False)
class Job:
    topology: Topology
    routing: str
    table: PathTable
    volumes: np.ndarray  # [matrix, source, destination]
    deployed: Tunnels
    constraints: Constraints | None
    options: Options

    def solve(
        self, model: Model | None, deadline: Deadline, watch: Stopwatch
    ) -> tuple[Outcome, float]:
        """The tunnels, and the lower bound."""
        table, options = self.table, self.options
        with watch.timing("bound"):
            seconds = _BOUND_SHARE * deadline.seconds_left()
            bound = series_bound(
                self.topology, table, self.volumes, seconds, lambda: deadline.interrupted
            )
        with watch.timing("search"):
            start, peaks = (
                Start.of(table, self.deployed, self.constraints),
                self.volumes.max(axis=0),
            )
            problem = pose_problem(table, peaks, start, options, bound.value, deadline)
        if not problem.demands.volumes.any():
            outcome = Outcome(dict(list(start.movable.items())[problem.max_changes :]))
        elif options.method == "search" and (options.protect or len(self.volumes) > 1):
            with watch.timing("search"):
                outcome = self._solve_scenarios(problem, start.fixed)
        else:
            outcome = solve(problem, options, model, watch)
        outcome.tunnels |= start.fixed
        if outcome.protection is None:
            self._hold_to_igp(outcome, start, len(start.movable) <= problem.max_changes)
        if not bound.converged:
            outcome.warnings.append("The lower bound did not converge. It holds, but may be loose.")
        return outcome, bound.value

    def _solve_scenarios(self, problem: Problem, fixed: Tunnels) -> Outcome:
        from enero.solvers.robust import PROTECTED, robust_search
        from enero.solvers.scenarios import Scenarios

        protect = self.options.protect
        scenarios = Scenarios(self.topology, self.routing, self.volumes, fixed, protect)
        routes, peaks = robust_search(problem, scenarios)
        outcome = Outcome(problem.demands.decode(routes))
        if protect:
            outcome.protection = Protection(scenarios.igp.failed, peaks.failed)
        if peaks.failed > scenarios.igp.failed * PROTECTED:
            outcome.warnings.append(
                "This plan is not protected: deployed tunnels that had to stay make the worst "
                "link failure worse than under IGP routing."
            )
        return outcome

    def _hold_to_igp(self, outcome: Outcome, start: Start, may_remove_all: bool) -> None:
        def mlu(tunnels: Tunnels) -> float:
            return self.topology.mlu(self.table.peak_loads(self.volumes, tunnels))

        if mlu(outcome.tunnels) > mlu(start.fixed):
            if may_remove_all:
                outcome.tunnels = start.fixed
            else:
                outcome.warnings.append("IGP routing would be better, but is beyond --max-changes.")
