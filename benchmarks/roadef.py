"""Solves an instance of the ROADEF/EURO 2026 challenge with enero's search.

python -m benchmarks.roadef PREFIX SOLUTION --time-limit 60

It reads PREFIX-net.json, PREFIX-tm.json and PREFIX-scenario.json. The search gives each demand one
route for both time slots. Between searches, the budget goes to the demands that gain most from two.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import psutil

from benchmarks.roadef_instance import Challenge, differing
from enero.search.balancing import balance
from enero.search.candidates import best_route, max_gain
from enero.search.problem import Problem
from enero.search.segments import EMPTY, NO_ROUTE, Route
from enero.search.solve import search
from enero.search.state import State, apply, delta, restore, set_prices, shift
from enero.search.stopping import Deadline, longest_work
from enero.support.stored import write_json
from enero.support.threads import count_cores

_SHARE_FOR_THE_MLU = 0.85  # of the time; the rest is for the other links
_WORK_A_LINK, _MOST_MISSES, _CLOSE = 2e4, 8, 1 + 1e-6
_DEMANDS_TRIED = 30


class Routing:
    """Both slots' routes, and the search's state for them."""

    def __init__(self, challenge: Challenge, routes: np.ndarray | None, seed: int) -> None:
        """`routes` is [slot, demand, segment], or None for the IGP's."""
        traffic, self.count = challenge.instance.traffic, len(challenge.numbers)
        self._challenge, self._peaks = challenge, traffic.volumes[: self.count]
        own = challenge.instance._replace(traffic=traffic._replace(volumes=traffic.volumes.copy()))
        self.state = state = State.of(own, seed)
        self.costs: dict[int, int] = {}  # of the demands that have two routes
        if routes is not None:
            for demand in np.flatnonzero((routes[..., 1] != EMPTY).any(axis=0)).tolist():
                first, second = routes[:, demand].tolist()
                self.set(demand, tuple(first), tuple(second))
        state.set(max_midpoints=challenge.max_midpoints)

    def routes(self) -> np.ndarray:
        rows, parted = self.state.routes.reshape(3, self.count, -1), list(self.costs)
        routes = np.stack([rows[0], rows[0]])
        routes[:, parted] = rows[1:, parted]
        return routes

    def of(self, demand: int) -> tuple[Route, Route]:
        rows = (
            [demand + self.count, demand + 2 * self.count] if demand in self.costs else [demand] * 2
        )
        first, second = self.state.routes[rows].tolist()
        return tuple(first), tuple(second)

    def set(self, demand: int, first: Route, second: Route, is_parted: bool = False) -> None:
        state, is_parted = self.state, is_parted or first != second
        for part, route in enumerate((first, first, second)):
            row, is_used = demand + part * self.count, bool(part) == is_parted
            shift(state, row, tuple(state.routes[row].tolist()), -1.0)
            state.traffic.volumes[row] = 0.0
            apply(state, row, route if is_used else tuple(state.deployed[row].tolist()))
            state.traffic.volumes[row] = self._peaks[demand] * is_used
            shift(state, row, route, 1.0)
        self.costs.pop(demand, None)
        self.costs |= {demand: differing(first, second)} if is_parted else {}

    def problem(self, deadline: Deadline, seed: int, threads: int) -> Problem:
        """For the demands that have one route. The others are part of the links' load."""
        state, count, instance = self.state, self.count, self._challenge.instance
        moves = self.moves()
        for demand in moves[:, 0].tolist():
            apply(state, demand, tuple(state.deployed[demand].tolist()))
        links = instance.links._replace(igp_utilisation=state.utilisation.copy())
        for demand, *route in moves.tolist():
            apply(state, demand, tuple(route))
        own = instance.traffic._replace(volumes=state.traffic.volumes[:count].copy())
        tied = instance._replace(
            traffic=own._replace(
                sources=own.sources[:count], destinations=own.destinations[:count]
            ),
            links=links,
        )
        bound, limits = self._challenge.bound, (self._challenge.max_midpoints, count, count)
        return Problem(
            self._challenge.table,
            tied,
            bound,
            bound * _CLOSE,
            deadline,
            seed,
            *limits,
            moves[:0],
            False,
            threads,
        )

    def moves(self) -> np.ndarray:
        moves = self.state.moves()
        return moves[moves[:, 0] < self.count]

    def take(self, moves: np.ndarray) -> None:
        moves = moves[~np.isin(moves[:, 0], list(self.costs))]
        parts = self.state.moves()
        restore(self.state, np.vstack([moves, parts[parts[:, 0] >= self.count]]))

    def rank(self) -> list[float]:
        return np.sort(self.state.utilisation)[::-1].round(9).tolist()


def spend_budget(routing: Routing, budget: int, sharpness: float, deadline: Deadline) -> None:
    """Make the change of one slot's route that gains most for its cost, again and again."""
    state = routing.state
    while deadline.seconds_left():
        potential = set_prices(state, sharpness / state.mlu)
        left, best, best_worth = budget - sum(routing.costs.values()), None, 1e-4 * potential
        tried = {*_heaviest(routing), *routing.costs}
        for demand in sorted(tried):
            now, spent = routing.of(demand), routing.costs.get(demand, 0)
            routing.set(demand, *now, is_parted=True)
            for slot in range(2):
                row = demand + (1 + slot) * routing.count
                for route in _candidates(state, row, now[1 - slot], routing):
                    if (cost := differing(route, now[1 - slot]) - spent) <= left:
                        # The less of the budget is left, the more a move's cost counts.
                        worth = -delta(state, row, route) / (1 + max(cost, 0) * 6 / (left + 6))
                        if worth > best_worth:
                            best = (demand, now[0], route) if slot else (demand, route, now[1])
                            best_worth = worth
            routing.set(demand, *now)
        if best is None:
            return
        routing.set(*best)


def _heaviest(routing: Routing) -> list[int]:
    """Of the demands that cross the busiest link, those that weigh most on the potential."""
    state, link = routing.state, int(routing.state.utilisation.argmax())
    crossing = state.traffic.crossing[
        state.traffic.cross_at[link] : state.traffic.cross_at[link + 1]
    ]
    demands = {*crossing.tolist(), *routing.moves()[:, 0].tolist()}
    return sorted(demands, key=lambda demand: -max_gain(state, demand))[:_DEMANDS_TRIED]


def _candidates(state: State, row: int, other: Route, routing: Routing) -> set[Route]:
    """With few midpoints and with many, since the budget may allow only the first."""
    most, found = state.count("max_midpoints"), {other}
    used = sum(segment != EMPTY for segment in other)
    for midpoints in (1, 2, used, used, used + 1, most):
        state.set(max_midpoints=min(midpoints, most))
        found.add(best_route(state, row, 0.0)[0])
    state.set(max_midpoints=most)
    return found - {NO_ROUTE}


def solve(challenge: Challenge, deadline: Deadline, threads: int, seed: int = 0) -> Routing:
    rng, early = np.random.default_rng(seed), deadline.share(_SHARE_FOR_THE_MLU)
    best = routing = Routing(challenge, None, seed)
    work, misses, last = _WORK_A_LINK * len(best.state.utilisation), 0, np.inf
    while early.seconds_left() and best.state.mlu > challenge.bound * _CLOSE:
        # One that has stopped gaining starts afresh, with more work.
        start, work = (routing.routes(), work) if misses < _MOST_MISSES else (None, 2 * work)
        routing = Routing(challenge, start, seed := int(rng.integers(2**31)))
        for demand in [each for each in routing.costs if rng.random() < 0.3]:
            kept = routing.of(demand)[rng.integers(2)]
            routing.set(demand, kept, kept)
        for _ in range(2):
            problem = routing.problem(early, seed, threads)
            restore(state := problem.new_state(), routing.moves())
            routing.take(search(problem, state, work / longest_work(problem.instance)))
            spend_budget(routing, challenge.budget, 10 ** rng.uniform(1.3, 2.7), early)
            if routing.rank() < best.rank():
                best = Routing(challenge, routing.routes(), seed)
        has_gained = start is None or routing.state.mlu < last * (1 - 1e-4)
        misses, last = (0, routing.state.mlu) if has_gained else (misses + 1, last)
    problem = best.problem(deadline, seed, threads)
    best.take(balance(problem, best.moves(), 1e-6 * best.state.mlu, 1e-7, np.inf))
    return best


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefix")
    parser.add_argument("solution", type=Path)
    parser.add_argument("--time-limit", type=float, default=60.0, help="seconds, from the start")
    parser.add_argument("--threads", type=int, default=count_cores())
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    left = given.time_limit - (time.time() - psutil.Process().create_time())
    deadline = Deadline(time.perf_counter() + 0.97 * left - 0.5)
    challenge = Challenge.read(given.prefix, 0.05 * left)
    routing = solve(challenge, deadline, given.threads, given.seed)
    write_json(given.solution, challenge.solution(routing.routes()))
    print("Highest utilisations:", *(f"{value:.6f}" for value in routing.rank()[:8]))
    print(f"No solution has an MLU below {challenge.bound:.6f}.")


if __name__ == "__main__":
    main()
