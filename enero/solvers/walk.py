"""A search's budget, its goal, and the best routing that it has seen."""

from typing import NamedTuple

import numpy as np

from enero.moves.state import DIRECT, Routes, State, top
from enero.network.compiled import inline_kernel, tight_kernel

# An exchange undoes some tunnels, may force one move, and adds back as many tunnels and a few more.
MOST_REMOVED, EXTRA_ADDED = 9, 4
_MOST_MOVES = MOST_REMOVED + 1 + MOST_REMOVED + EXTRA_ADDED
_WALK = np.dtype(
    [
        ("tunnels", np.int64),  # the budget
        ("changes", np.int64),
        ("midpoints", np.int64),
        ("goal", np.float64),
        ("stride", np.float64),  # the MLU that a typical added tunnel gains: the walk's scale
        ("moves", np.int64),  # rows of the journal
        ("best_mlu", np.float64),
        ("best_changes", np.int64),
        ("best_listed", np.int64),
    ]
)


class Walk(NamedTuple):
    record: np.ndarray  # one `_WALK`
    best: Routes
    journal: Routes  # how to undo the exchange under way

    @classmethod
    def start(cls, state: State, tunnels: int, changes: int, midpoints: int, goal: float) -> "Walk":
        """The state must be within the budget."""
        record = np.array(
            [(tunnels, changes, midpoints, goal, 0.005 * state.mlu, 0, np.inf, 0, 0)], _WALK
        )
        walk = cls(
            record, np.zeros((len(state.route), 2), np.int64), np.zeros((_MOST_MOVES, 2), np.int64)
        )
        remember(state, walk)
        return walk

    @property
    def best_mlu(self) -> float:
        return float(self.record["best_mlu"][0])

    def best_routes(self) -> Routes:
        return self.best[: self.record["best_listed"][0]].copy()


@tight_kernel
def remember(state: State, walk: Walk) -> bool:
    """Keep the routing if it is the best yet. Returns whether it reaches the goal."""
    record, tally, mlu = walk.record[0], state.tally[0], top(state)
    now, before = max(mlu, record.goal), max(record.best_mlu, record.goal)
    if now < before * (1 - 1e-10) or (now <= before and tally.changes < record.best_changes):
        record.best_mlu, record.best_changes, record.best_listed = mlu, tally.changes, tally.listed
        for slot in range(tally.listed):
            walk.best[slot, 0] = state.listed[slot]
            walk.best[slot, 1] = state.route[state.listed[slot]]
    return mlu <= record.goal


@inline_kernel
def affordable(state: State, walk: Walk, demand: int, route: int) -> bool:
    """Whether the move keeps to the budget, or nears it. Route -1 is any new tunnel."""
    record, tally = walk.record[0], state.tally[0]
    now, deployed = state.route[demand], state.deployed[demand]
    tunnels = int(route != DIRECT) - int(now != DIRECT)
    changes = int(route != deployed) - int(now != deployed)
    return (tunnels <= 0 or tally.tunnels < record.tunnels) and (
        changes <= 0 or tally.changes < record.changes
    )
