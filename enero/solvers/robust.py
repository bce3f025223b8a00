"""One plan for many matrices, which link failures may also have to leave no worse than the IGP.

Each round searches on the rows seen so far, then measures its plan in every scenario. Only those
measurements choose the result.
"""

from dataclasses import replace

from enero.moves.state import Routes, adopt
from enero.solvers.problem import Problem
from enero.solvers.scenarios import Peaks, Scenarios
from enero.solvers.search import search

_MOST_ROUNDS = 25
_MOST_LEVELS, _CLOSE_LEVELS = 8, 1.005
_GROWTH = 4
PROTECTED = 1 + 1e-9  # times IGP routing's worst failure


def robust_search(problem: Problem, scenarios: Scenarios) -> tuple[Routes, Peaks]:
    best = _Best(problem, scenarios)
    if len(problem.deployed) <= problem.max_changes:
        best.consider(problem.deployed[:0])
    if len(problem.deployed) <= problem.max_tunnels:
        best.consider(problem.deployed)
    effort = 1.0
    while True:
        # A failure's rows are weighted to meet the intact ones at the level that is aimed for. A
        # level that is out of reach spoils both, so the lowest within reach is found by bisection.
        low = level = problem.goal
        for _ in range(_MOST_LEVELS if scenarios.igp.failed else 1):
            _aim_for(level, problem, scenarios, best, effort)
            if best.peaks.intact > level or not best.is_protected:
                low = level
            high = best.peaks.intact if best.is_protected else max(scenarios.igp.intact, 2 * low)
            if high <= low * _CLOSE_LEVELS or not problem.deadline.seconds_left():
                break
            level = low + (high - low) / 3
        reached = best.peaks.intact if best.is_protected else float("inf")
        if not problem.deadline.is_set or not problem.budget or problem.is_enough(reached):
            return best.routes, best.peaks
        effort *= _GROWTH


def _aim_for(
    level: float, problem: Problem, scenarios: Scenarios, best: "_Best", effort: float
) -> None:
    weight = level / (scenarios.igp.failed * PROTECTED) if scenarios.igp.failed else 1.0
    routes = best.routes
    scenarios.watch(best.peaks, weight)
    for _ in range(_MOST_ROUNDS):
        demands = scenarios.stacked(problem.demands, problem.table, weight)
        stacked = replace(problem, demands=demands, goal=level * (1 - 1e-12))
        state = stacked.new_state()
        adopt(demands, state, routes)
        routes = search(stacked, state, effort)
        peaks = best.consider(routes)
        foreseen = max(peaks.intact, weight * peaks.failed) <= max(state.mlu * (1 + 1e-9), level)
        if foreseen or not problem.deadline.seconds_left() or not scenarios.watch(peaks, weight):
            return


class _Best:
    """Protection comes first, then the MLU down to the goal, then the number of changes."""

    def __init__(self, problem: Problem, scenarios: Scenarios) -> None:
        self._problem, self._scenarios = problem, scenarios
        self._deployed = problem.demands.decode(problem.deployed)
        self._rank: tuple[float, ...] = (float("inf"),)
        self.routes, self.peaks = problem.deployed, scenarios.igp

    @property
    def is_protected(self) -> bool:
        return self.peaks.failed <= self._scenarios.igp.failed * PROTECTED

    def consider(self, routes: Routes) -> Peaks:
        tunnels = self._problem.demands.decode(routes)
        peaks = self._scenarios.peaks(tunnels)
        moved = {pair for pair, via in tunnels.items() if self._deployed.get(pair) != via}
        rank = (
            max(peaks.failed, self._scenarios.igp.failed * PROTECTED),
            float(f"{max(peaks.intact, self._problem.goal):.10g}"),
            len(moved),
            len(tunnels),
        )
        if rank < self._rank:
            self._rank, self.routes, self.peaks = rank, routes, peaks
        return peaks
