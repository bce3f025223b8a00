"""One plan for many matrices, which may also have to keep failures below a ceiling.

Each round searches on the active links, then measures its plan in every scenario. Only those
measurements choose the result.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from enero.network.tunnels import Pair, Split, Tunnels, Via, all_paths, legs
from enero.search.balancing import with_walls
from enero.search.problem import Problem
from enero.search.scenarios import Down, OutOfTimeError, Peaks, Scenarios
from enero.search.segments import Moves
from enero.search.solve import search
from enero.search.state import restore
from enero.search.stopping import WORK_A_SECOND, longest_work
from enero.search.traffic import Shares

Change = Callable[[Callable[[Shares], Problem], Tunnels], Tunnels]
_MOST_ROUNDS = 25
_MOST_LEVELS, _CLOSE_LEVELS = 8, 1.005
_GROWTH = 4
_MOST_WORK = 2e9  # of all rounds together, where no time limit is given
_FIRST_ROUND, _FIRST_ROUND_FROM_A_START = 1 / 40, 1 / 4  # of the whole work or time, at most
PROTECTED = 1 + 1e-9  # times the ceiling on failures


def robust_search(
    problem: Problem,
    scenarios: Scenarios,
    worst_failure: float,
    start: Moves | None = None,
    work: float | None = None,
) -> tuple[Moves, Peaks]:
    """No failure may pass the MLU `worst_failure`. `start` is a further plan to try first.

    Raises `OutOfTimeError` where not even one plan could be measured.
    """
    rounds = _Rounds(problem, scenarios, worst_failure, work)
    with suppress(OutOfTimeError):
        rounds.run(start)
    if rounds.peaks is None:
        raise OutOfTimeError
    return rounds.moves, rounds.peaks


def search_for_target(
    problem: Problem,
    scenarios: Scenarios,
    target: float,
    start: Moves | None = None,
    work: float | None = None,
) -> tuple[Moves, Peaks]:
    """As `robust_search`, for a ceiling that IGP routing may be far above."""
    # The descent sharpens as it nears the bound, and here it must do so near the goal.
    near = replace(problem, bound=max(problem.bound, problem.goal / _CLOSE_LEVELS))
    found = robust_search(near.until(problem.deadline.share(0.6)), scenarios, target, start, work)
    if found[1].failed_mlu <= target * PROTECTED:
        return found
    # Unloading the intact network as well takes more tunnels, but often frees a stuck search.
    tight = replace(problem, goal=min(problem.goal, problem.bound * _CLOSE_LEVELS))
    with suppress(OutOfTimeError):
        again = robust_search(tight, scenarios, target, start, work)
        return min(found, again, key=lambda each: (len(each[1].dropping), each[1].failed_mlu))
    return found


def keeping_scenarios(
    change: Change,
    problem_with: Callable[[Shares], Problem],
    tunnels: Tunnels,
    scenarios: Scenarios,
    worst_failure: float,
) -> tuple[Tunnels, Peaks]:
    """Make a change that raises no active link too far, again until that holds for every link.

    Failing that, the tunnels stay as they are.
    """
    before = scenarios.measure(tunnels)
    weight = before.intact_mlu / worst_failure if worst_failure else 1.0
    scenarios.activate(before, weight)

    def in_scenarios(splits: Shares) -> Problem:
        problem = problem_with(splits)
        extended = replace(problem, instance=scenarios.extended(problem.instance, 1.0))
        return with_walls(extended, np.where(scenarios.in_failures, worst_failure, np.inf))

    for _ in range(_MOST_ROUNDS):
        if (changed := change(in_scenarios, tunnels)) == tunnels:
            break
        peaks = scenarios.measure(changed)
        is_safe = peaks.failed_mlu <= worst_failure * PROTECTED and not peaks.dropping
        if is_safe and peaks.intact_mlu <= before.intact_mlu * PROTECTED:
            return changed, peaks
        if not scenarios.activate(peaks, weight):
            break
    return tunnels, before


class _Rounds:
    """Protection comes first, then the MLU down to the goal, then the number of changes."""

    def __init__(
        self,
        problem: Problem,
        scenarios: Scenarios,
        worst_failure: float,
        work: float | None = None,
    ) -> None:
        self._problem, self._scenarios = problem, scenarios
        self._deployed = problem.instance.tunnels(problem.deployed)
        self._ceiling = worst_failure * PROTECTED
        self._work_left = float("inf") if problem.deadline.is_set else _MOST_WORK
        self._work_left = self._work_left if work is None else work
        self._rank: tuple[float, ...] = (float("inf"),)
        self.moves = problem.deployed
        self.peaks: Peaks | None = None

    def run(self, start: Moves | None) -> None:
        problem = self._problem
        if start is not None:
            self._consider(start)
            if self._is_spent() or not problem.budget:
                return
        if len(problem.deployed) <= problem.max_tunnels:
            self._consider(problem.deployed)
        if 0 < len(problem.deployed) <= problem.max_changes:
            self._consider(problem.deployed[:0])
        # Short rounds come first, so that a measured plan is there whenever the time runs out.
        work = min(self._work_left, problem.deadline.seconds_left() * WORK_A_SECOND)
        first = _FIRST_ROUND if start is None else _FIRST_ROUND_FROM_A_START
        effort = min(first * work / longest_work(problem.instance), 1.0) or 1.0
        while True:
            self._bisect(effort)
            finished = effort >= 1 and not problem.deadline.is_set
            if (
                finished
                or self._is_spent()
                or not problem.budget
                or self._reached() <= problem.goal
            ):
                return
            effort = effort * _GROWTH if problem.deadline.is_set else min(effort * _GROWTH, 1.0)

    def _bisect(self, effort: float) -> None:
        """Failures are weighted so that their ceiling equals the level that is aimed for.

        A level that is out of reach spoils both, so the lowest within reach is looked for.
        """
        low = level = self._problem.goal
        for _ in range(_MOST_LEVELS if self._ceiling else 1):
            self._aim_for(level, effort)
            if (high := self._reached()) > level:
                low = level
            high = high if high < float("inf") else max(self._scenarios.igp.intact_mlu, 2 * low)
            if high <= low * _CLOSE_LEVELS or self._is_spent():
                return
            level = low + (high - low) / 3

    def _aim_for(self, level: float, effort: float) -> None:
        problem, scenarios = self._problem, self._scenarios
        failure_weight, moves = level / self._ceiling if self._ceiling else 1.0, self.moves
        if self.peaks is not None and self._is_spent():
            return
        scenarios.activate(self.peaks or scenarios.igp, failure_weight)
        for _ in range(_MOST_ROUNDS):
            instance = scenarios.extended(problem.instance, failure_weight)
            deadline = problem.deadline.sooner(1.25 * scenarios.seconds)
            extended = replace(
                problem, instance=instance, goal=level * (1 - 1e-12), deadline=deadline
            )
            state = extended.new_state()
            restore(state, moves)
            affordable = self._work_left / longest_work(instance)
            moves, peaks = self._consider(search(extended, state, min(effort, affordable)))
            self._work_left -= state.count("work") + scenarios.work
            seen = max(state.mlu * (1 + 1e-9), level)
            if max(peaks.intact_mlu, failure_weight * peaks.failed_mlu) <= seen or self._is_spent():
                return
            # A barred midpoint is lost for good, so that comes once no link is left to add.
            if not scenarios.activate(peaks, failure_weight):
                if not (barred := set(scenarios.bar_midpoints(peaks, seen / failure_weight))):
                    return
                moves = self._avoiding(barred, moves)

    def _avoiding(self, nodes: set[int], moves: Moves) -> Moves:
        """Tunnels by those midpoints go back to what is deployed."""
        tunnels = self._problem.instance.tunnels(moves)
        for pair, via, _ in list(all_paths(tunnels)):
            if nodes.intersection(leg.end for leg in legs(pair, via)[:-1]):
                tunnels[pair] = self._deployed.get(pair, ())
        return self._problem.instance.moves({x: via for x, via in tunnels.items() if via})

    def _is_spent(self) -> bool:
        """Whether another round would not pay, or could not be measured."""
        left = self._problem.deadline.seconds_left()
        return self._work_left <= 0 or left <= 1.5 * self._scenarios.seconds

    def _reached(self) -> float:
        """The best protected plan's MLU."""
        if self.peaks is None or self.peaks.failed_mlu > self._ceiling or self.peaks.dropping:
            return float("inf")
        return self.peaks.intact_mlu

    def _consider(self, moves: Moves) -> tuple[Moves, Peaks]:
        instance, deployed = self._problem.instance, self._deployed
        tunnels = instance.tunnels(moves)
        peaks = self._scenarios.measure(tunnels)
        moved = {pair for pair, via in tunnels.items() if deployed.get(pair) != via}
        # Lost traffic loads no link, so a tunnel that drops it would look better than it is.
        if dropping := moved & peaks.dropping.keys():
            for pair in sorted(dropping):
                safer = self._before_bridge(peaks.dropping[pair], pair, tunnels[pair])
                tunnels[pair] = safer or deployed.get(pair, ())
            return self._consider(instance.moves({x: via for x, via in tunnels.items() if via}))
        rank = (
            len(peaks.dropping),
            max(peaks.failed_mlu, self._ceiling),
            float(f"{max(peaks.intact_mlu, self._problem.goal):.10g}"),
            len(moved),
            len(tunnels),
        )
        if rank < self._rank:
            self._rank, self.moves, self.peaks = rank, moves, peaks
        return moves, peaks

    def _before_bridge(self, bridge: Down, pair: Pair, route: Via | Split) -> Via:
        """The midpoints, with the second moved to the near end of the link that cuts it off.

        Such a tunnel loads the same links, but for those beyond that bridge. Empty if not allowed.
        """
        table, (segments, traffic, _, limits) = self._problem.table, self._problem.instance
        if not (via := tuple(x for x in route if isinstance(x, int))) or via != route or via[2:]:
            return ()
        distances = table.distances[via[0]]
        near = int(min(table.tails[list(bridge)], key=distances.__getitem__))
        if near == pair[0] or distances[near] >= distances[via[-1]]:
            return ()
        safer = via[:1] if near in (via[0], pair[1]) else (via[0], near)
        demand = ((traffic.sources == pair[0]) & (traffic.destinations == pair[1])).argmax()
        is_routed = table.distances[safer[-1], pair[1]] < float("inf")
        allowed = is_routed and limits.allow(segments, int(demand), pair, safer)
        return safer if allowed else ()
