"""The sum of a link's SELU messages, forwards and backwards.

exp(sent + own) is exp(sent) × exp(own), so `exp` runs twice for a state, not once for each pair.
"""

import numpy as np

from enero.agents.enero.arithmetic import (
    EXP_LIMIT,
    SELU_ALPHA,
    SELU_SCALE,
    exp,
)
from enero.agents.enero.graphs import Graphs
from enero.agents.enero.lanes import LANES, Lanes, filled, if_less, larger, load, smaller, store
from enero.agents.enero.planes import (
    EXP_RECEIVE,
    EXP_SEND,
    MESSAGE,
    RECEIVE,
    SEND,
    add,
)
from enero.network.compiled import fast_kernel, inline_kernel, tight_kernel


@fast_kernel
def exponentiate(level: np.ndarray, rows: int) -> bool:
    """Whether every value was moderate enough for the result to be exact."""
    largest = filled(0.0)
    for j in range(0, level.shape[2], LANES):
        for row in range(rows):
            sent, own = load(level, (SEND, row, j)), load(level, (RECEIVE, row, j))
            store(level, (EXP_SEND, row, j), exp(sent))
            store(level, (EXP_RECEIVE, row, j), exp(own))
            largest = larger(largest, sent * sent + own * own)
    squares = np.empty(LANES, np.float32)
    store(squares, (0,), largest)
    return squares.max() < EXP_LIMIT**2


@inline_kernel
def _exp_of_pair(level: np.ndarray, sender: int, own: int, j: int, moderate: bool) -> Lanes:
    if moderate:
        return load(level, (EXP_SEND, sender, j)) * load(level, (EXP_RECEIVE, own, j))
    return exp(load(level, (SEND, sender, j)) + load(level, (RECEIVE, own, j)))


@tight_kernel
def sum_messages(
    before: np.ndarray,
    after: np.ndarray,
    graphs: Graphs,
    rows: np.ndarray,
    origins: np.ndarray,
    moderate: bool,
) -> None:
    _, first, senders = graphs
    for j in range(0, after.shape[2], LANES):
        for row in range(len(origins)):
            graph, link = origins[row, 0], origins[row, 1]
            own, positive, negative = rows[graph, link], filled(0.0), filled(0.0)
            received = load(before, (RECEIVE, own, j))
            for entry in range(np.uint64(first[link]), np.uint64(first[link + np.uint32(1)])):
                sender = rows[graph, np.uint64(senders[entry])]
                positive += larger(received + load(before, (SEND, sender, j)), 0.0)
                negative += smaller(_exp_of_pair(before, sender, own, j, moderate) - 1.0, 0.0)
            store(after, (MESSAGE, row, j), (positive + negative * SELU_ALPHA) * SELU_SCALE)


@tight_kernel
def through_messages(
    before: np.ndarray,
    slopes: np.ndarray,
    graphs: Graphs,
    rows: np.ndarray,
    origins: np.ndarray,
    moderate: bool,
) -> None:
    _, first, senders = graphs
    for j in range(0, before.shape[2], LANES):
        for row in range(len(origins)):
            graph, link = origins[row, 0], origins[row, 1]
            own, total = rows[graph, link], filled(0.0)
            slope = load(slopes, (MESSAGE, row, j)) * SELU_SCALE
            for entry in range(np.uint64(first[link]), np.uint64(first[link + np.uint32(1)])):
                sender = rows[graph, np.uint64(senders[entry])]
                grown = _exp_of_pair(before, sender, own, j, moderate)
                of_pair = slope * if_less(grown, 1.0, grown * SELU_ALPHA, 1.0)
                add(slopes, (SEND, sender, j), of_pair)
                total += of_pair
            add(slopes, (RECEIVE, own, j), total)
