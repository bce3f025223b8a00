"""The moments between a link's failure and the IGP's convergence, under TI-LFA link protection.

Only the link's two ends know of the failure. Each sends what would have crossed the link to the
end of its present segment, by the paths that it will itself have once the IGP has converged. All
other routers forward as before, so traffic can reach the failure and then turn back.
"""

import numpy as np

from enero.routing.repair import repair, undo
from enero.routing.rerouting import tree_to
from enero.routing.shortest_paths import is_shortest, next_hops, parts_of
from enero.routing.sweep import Carried, Workspace, reaches, send
from enero.support.compiled import inline_kernel, tight_kernel


@tight_kernel
def protect(
    carried: Carried, own: Workspace, links: np.ndarray, pinned: np.ndarray, loads: np.ndarray
) -> bool:
    """Whether all traffic on those links has a repair path. `loads` come as the intact network's.

    `pinned` is [link, matrix], in adjacency segments. Those are repaired to the link's far end.
    """
    intact, now, is_protected = carried.paths, own.now, True
    for link in links:
        now.lengths[link] = np.inf
    for end in range(len(own.counts)):
        old, new, count = tree_to(intact, end), tree_to(now, end), -1
        for link in links:
            tail, head = intact.graph.tails[link], intact.graph.heads[link]
            through, share = carried.flows.through[end, tail], 0.0
            if carried.is_used[end, tail]:
                share = _share(carried, own, link, end)
            is_pinned = head == end and _is_any(pinned[link])
            if not (is_pinned or (share and _is_any(through))):
                continue
            if count < 0:
                count = repair(now.areas, end, old, new, links, own.changed[end], own.buffers)
            is_protected &= reaches(carried, own, tail, end)
            send(intact, own.buffers, head, end, through, -share, loads)
            send(now, own.buffers, tail, end, through, share, loads)
            if is_pinned:
                send(now, own.buffers, tail, end, pinned[link], 1.0, loads)
        undo(old, new, own.changed[end, : max(count, 0)])
    for link in links:
        now.lengths[link] = intact.lengths[link]
        for matrix in range(loads.shape[1]):
            loads[link, matrix] = 0.0
    return is_protected


@inline_kernel
def _share(carried: Carried, own: Workspace, link: int, end: int) -> float:
    """What the link takes of all that its tail sends there."""
    tree, hops = tree_to(carried.paths, end), own.buffers.hops[0]
    count = next_hops(tree, tree.graph.tails[link], hops)
    is_taken = count and is_shortest(tree, link) and (tree.split or hops[0] == link)
    return 1 / parts_of(tree, link, count) if is_taken else 0.0


@inline_kernel
def _is_any(volumes: np.ndarray) -> bool:
    found = False
    for volume in volumes:
        found |= volume > 0
    return found
