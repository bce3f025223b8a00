"""The GRU cell after its matrix products, forwards and backwards."""

import numpy as np

from enero.agents.enero.arithmetic import sigmoid, tanh
from enero.agents.enero.lanes import LANES, load, store
from enero.agents.enero.planes import (
    OLD_PROPOSAL,
    OLD_RESET,
    OLD_UPDATE,
    PROPOSAL,
    RESET,
    STATE,
    UPDATE,
    add,
)
from enero.network.compiled import tight_kernel


@tight_kernel
def update_states(
    before: np.ndarray, after: np.ndarray, rows: np.ndarray, origins: np.ndarray
) -> None:
    # Two short loops let the processor overlap rows; one long one would wait on each `exp`.
    for j in range(0, after.shape[2], LANES):
        for row in range(len(origins)):
            own = rows[origins[row, 0], origins[row, 1]]
            for gate, old in ((UPDATE, OLD_UPDATE), (RESET, OLD_RESET)):
                total = load(after, (gate, row, j)) + load(before, (old, own, j))
                store(after, (gate, row, j), sigmoid(total))
        for row in range(len(origins)):
            own = rows[origins[row, 0], origins[row, 1]]
            recalled = load(after, (RESET, row, j)) * load(before, (OLD_PROPOSAL, own, j))
            proposal = tanh(load(after, (PROPOSAL, row, j)) + recalled)
            kept = load(after, (UPDATE, row, j)) * (load(before, (STATE, own, j)) - proposal)
            store(after, (PROPOSAL, row, j), proposal)
            store(after, (STATE, row, j), proposal + kept)


@tight_kernel
def through_gates(
    before: np.ndarray,
    after: np.ndarray,
    rows: np.ndarray,
    origins: np.ndarray,
    new: np.ndarray,
    old: np.ndarray,
    slopes: np.ndarray,
) -> None:
    for j in range(0, after.shape[2], LANES):
        for row in range(len(origins)):
            own = rows[origins[row, 0], origins[row, 1]]
            slope, update = load(new, (row, j)), load(after, (UPDATE, row, j))
            add(old, (own, j), slope * update)
            slope, proposal = slope * (1.0 - update), load(after, (PROPOSAL, row, j))
            of_update = slope * update * (load(before, (STATE, own, j)) - proposal)
            store(slopes, (UPDATE, row, j), of_update)
            add(slopes, (OLD_UPDATE, own, j), of_update)
            slope, reset = slope * (1.0 - proposal * proposal), load(after, (RESET, row, j))
            store(slopes, (PROPOSAL, row, j), slope)
            add(slopes, (OLD_PROPOSAL, own, j), slope * reset)
            of_reset = slope * reset * (1.0 - reset) * load(before, (OLD_PROPOSAL, own, j))
            store(slopes, (RESET, row, j), of_reset)
            add(slopes, (OLD_RESET, own, j), of_reset)
