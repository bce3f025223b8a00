"""The best routing so far: the lowest MLU down to a goal, then the fewest changes."""

from typing import NamedTuple

import numpy as np

from enero.search.segments import MAX_SEGMENTS, Moves, set_move
from enero.search.state import State, mlu_of, route_of
from enero.support.compiled import tight_kernel

_SCALARS = np.dtype([("goal", "f8"), ("mlu", "f8"), ("changes", "i8"), ("count", "i8")])


class Incumbent(NamedTuple):
    scalars: np.ndarray
    rows: Moves

    @classmethod
    def of(cls, state: State, goal: float) -> "Incumbent":
        """The state must be within the budget."""
        rows = np.empty((len(state.routes), 1 + MAX_SEGMENTS), np.int64)
        incumbent = cls(np.array([(goal, np.inf, 0, 0)], _SCALARS), rows)
        offer(incumbent, state)
        return incumbent

    @classmethod
    def none(cls) -> "Incumbent":
        """For a thread that is not the leader: it keeps nothing, and has no goal."""
        scalars = np.array([(-np.inf, -np.inf, 0, 0)], _SCALARS)
        return cls(scalars, np.zeros((0, 1 + MAX_SEGMENTS), np.int64))

    @property
    def mlu(self) -> float:
        return float(self.scalars["mlu"][0])

    def moves(self) -> Moves:
        return self.rows[: self.scalars["count"][0]].copy()


@tight_kernel
def offer(incumbent: Incumbent, state: State) -> bool:
    """Keep the state's routing if it is the best yet. Returns whether it reaches the goal."""
    best, scalars, mlu = incumbent.scalars[0], state.scalars[0], mlu_of(state)
    now, before = max(mlu, best.goal), max(best.mlu, best.goal)
    if now < before * (1 - 1e-10) or (now <= before and scalars.changes < best.changes):
        best.mlu, best.changes, best.count = mlu, scalars.changes, scalars.listed
        scalars.work += scalars.listed // 2
        for slot in range(scalars.listed):
            set_move(incumbent.rows, slot, state.listed[slot], route_of(state, state.listed[slot]))
    return mlu <= best.goal
