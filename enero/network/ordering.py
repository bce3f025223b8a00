"""An order for steps that keeps the worst state on the way as mild as can be found."""

import heapq
from collections.abc import Callable
from itertools import count

Strain = tuple[float, ...]  # of one state or the worst of several; earlier parts matter more
_MOST_STATES = 2000


def safest_order(
    size: int,
    after: Callable[[frozenset[int]], Strain],
    allowed: Strain,
    is_late: Callable[[], bool] = bool,
    chained: int = 0,
) -> list[int]:
    """`after` measures a set of finished steps. The first `chained` steps keep their order.

    Best first: the lowest peak, and then the most steps. A state is measured when it is next.
    """

    def open_steps(done: frozenset[int]) -> list[int]:
        return [x for x in range(size) if x not in done and (not 0 < x < chained or x - 1 in done)]

    best: tuple[int, ...] = ()
    queue, seen, turns = [(allowed, 0, 0, best)], set[frozenset[int]](), count(1)
    while len(best) < size and len(seen) < _MOST_STATES and not is_late():
        peak, depth, turn, path = heapq.heappop(queue)
        if (done := frozenset(path)) in seen:
            continue
        if path and (worst := tuple(map(max, peak, after(done)))) != peak:
            heapq.heappush(queue, (worst, depth, turn, path))
            continue
        seen.add(done)
        best = max(best, path, key=len)
        for step in open_steps(done):
            heapq.heappush(queue, (peak, depth - 1, next(turns), (*path, step)))
    while steps := open_steps(done := frozenset(best)):
        best = *best, steps[0] if is_late() else min(steps, key=lambda x: after(done | {x}))
    return list(best)
