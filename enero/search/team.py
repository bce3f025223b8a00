"""Several threads on one search.

Each works on its own copy of the state for a slice of the work clock. The leader then makes those
of the others' moves that still pay, and they copy it. No timing decides anything, so the result
depends only on the seed and the number of threads.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar

from enero.search.pruning import fits
from enero.search.segments import MAX_SEGMENTS, is_same, route_in
from enero.search.state import (
    State,
    apply,
    assign,
    route_cost,
    route_of,
    set_prices,
    shift,
    within_budget,
)
from enero.search.stopping import Allowance
from enero.support.compiled import tight_kernel
from enero.support.threads import FEWEST_NODES, in_threads

Result = TypeVar("Result")
_NOTES_A_PRICING = 256


class Team:
    def __init__(self, leader: State, threads: int = 1) -> None:
        self.leader = leader
        self.size = threads if leader.segments.node_count >= FEWEST_NODES else 1

    @cached_property
    def _others(self) -> list[State]:
        return [self.leader.copy(number) for number in range(1, self.size)]

    def run(self, allowance: Allowance, step: Callable[[State, int, int], Result]) -> list[Result]:
        """One slice. `step` gets a state, its thread's number, and the work at which to stop."""
        leader, start = self.leader, self.leader.count("work")
        until = allowance.next_stop(leader, threads=self.size)
        if self.size == 1:
            return [step(leader, 0, until)]
        for other in self._others:
            _copy(leader, other)
        leader.set(touches=0)
        states = leader, *self._others
        results = in_threads(lambda number: step(states[number], number, until), self.size)
        for other in self._others:
            _merge(leader, other, start)
        return results

    def sweep(
        self,
        kernel: Callable[..., int],
        count: int,
        allowance: Allowance,
        *arguments: Any,
        is_done: Callable[[], bool] = bool,
    ) -> bool:
        """Take turns through so many positions. False where the allowance ran out first.

        The kernel takes a state, its position, a stride and a stop, and returns its next position.
        """
        positions = list(range(self.size))

        def step(state: State, number: int, until: int) -> int:
            return kernel(state, positions[number], self.size, until, *arguments)

        while min(positions) < count:
            if allowance.spent(self.leader) >= 1:
                return False
            positions = self.run(allowance, step)
            if is_done():
                break
        return True


@tight_kernel
def _copy(leader: State, other: State) -> None:
    ours, theirs = leader.scalars[0], other.scalars[0]
    for changed, count in ((other.touched, theirs.touches), (leader.touched, ours.touches)):
        is_listed = count <= len(changed)
        for position in range(count if is_listed else len(leader.routes)):
            demand = changed[position] if is_listed else position
            if not is_same(route_of(leader, demand), route_of(other, demand)):
                theirs.touches = position  # so that the list being read keeps its later entries
                assign(other, demand, route_of(leader, demand))
    for link in range(len(leader.utilisation)):
        other.utilisation[link] = leader.utilisation[link]
    random = theirs.random
    other.scalars[0] = ours
    theirs.random, theirs.noted, theirs.touches = random, 0, 0


@tight_kernel
def _merge(leader: State, other: State, start: int) -> None:
    """Make each group of moves that the other noted, and undo it unless it is as good here."""
    notes, terms, first = other.notes.moves, other.notes.terms, 0
    priced, potential = 0.0, 0.0
    for last in range(other.scalars[0].noted):
        sharpness, allowed = terms[last, 0], terms[last, 1]
        if sharpness < 0:
            continue
        if sharpness and (sharpness != priced or last % _NOTES_A_PRICING == 0):
            priced, potential = sharpness, set_prices(leader, sharpness)
        made, rise, is_good = first, 0.0, True
        while made <= last and is_good:
            demand, route = notes[made, 0], route_in(notes, made)
            now = route_of(leader, demand)
            is_good = is_same(now, route_in(notes[:, : 1 + MAX_SEGMENTS], made))
            is_good &= within_budget(leader, demand, route)
            if is_good:
                shift(leader, demand, now, -1.0)
                if sharpness:
                    rise -= route_cost(leader, demand, now, 1.0)
                    rise += route_cost(leader, demand, route, 1.0)
                else:
                    is_good = fits(leader, demand, route, allowed)
                shift(leader, demand, route, 1.0)
                assign(leader, demand, route)
                made += 1
        if not is_good or (sharpness and rise > allowed * sharpness * potential):
            for row in range(made - 1, first - 1, -1):
                apply(leader, notes[row, 0], route_in(notes[:, : 1 + MAX_SEGMENTS], row))
        first = last + 1
    leader.scalars[0].work += other.scalars[0].work - start
