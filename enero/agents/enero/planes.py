"""What a level holds. A level is [plane, row, padded width], with a row for each distinct state.

Kernels take the levels `before` and `after` a round, the [graph, link] `rows` of `before`, and the
`origins` of the rows of `after`. `slopes` has the gradient of each plane up to STATE.
"""

import numpy as np

from enero.agents.enero.lanes import Lanes, load, store
from enero.network.compiled import inline_kernel

# Products of the level's states. Splitting the message layer saves a product for each pair.
SEND, RECEIVE, OLD_UPDATE, OLD_RESET, OLD_PROPOSAL = range(5)
# Products of the messages that made those states, which the GRU's gates then overwrite.
UPDATE, RESET, PROPOSAL = range(5, 8)
MESSAGE, STATE, EXP_SEND, EXP_RECEIVE = range(8, 12)
MATRICES, PLANES = 8, 12


@inline_kernel
def add(array: np.ndarray, index: tuple[int, ...], value: Lanes) -> None:
    store(array, index, load(array, index) + value)
