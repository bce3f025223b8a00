"""One outage after another, in compiled code: the IGP converges, and broken tunnels fall back.

Only the destinations that have traffic on a failed link are routed again.
"""

from typing import NamedTuple

import numpy as np
from numba import boolean

from enero.model.topology import OVERLOAD_LENGTH, UNRESOLVED_LENGTH
from enero.routing.repair import Buffers, move_traffic, receive, repair, undo
from enero.routing.rerouting import Flows, ShortestPaths, tree_to
from enero.routing.shortest_paths import is_shortest
from enero.support.compiled import inline_kernel, tight_kernel


class Routes(NamedTuple):
    """Steered demands. Demand d has the paths from `paths_at[d]` up to `paths_at[d + 1]`."""

    ends: np.ndarray  # [demand, source or destination]
    volumes: np.ndarray  # [demand, matrix]; negative for a route that is taken away
    paths_at: np.ndarray
    shares: np.ndarray  # [path]
    legs_at: np.ndarray  # [path + 1], likewise
    legs: np.ndarray  # [leg]: its start, its end, and its link or -1


class Carried(NamedTuple):
    """All that the intact network carries."""

    paths: ShortestPaths
    flows: Flows
    sent: np.ndarray  # [start, end, matrix], by segment
    is_used: np.ndarray  # [destination, node]: whether any segment passes it
    routes: Routes
    overloaded: np.ndarray  # [node]; empty where no router is
    checked: int  # how many of a path's segments its head-end checks


class Workspace(NamedTuple):
    """One thread's. For a destination, the first `counts` of `changed` differ from the intact."""

    now: ShortestPaths
    changed: np.ndarray
    counts: np.ndarray
    buffers: Buffers

    @classmethod
    def of(cls, intact: ShortestPaths, matrices: int) -> "Workspace":
        size = len(intact.distances)
        changed = np.empty((size, size), np.int32), np.zeros(size, np.int64)
        return cls(intact.copy(), *changed, Buffers.of(intact.graph, matrices))


@tight_kernel
def sweep(
    carried: Carried,
    own: Workspace,
    down: np.ndarray,
    down_at: np.ndarray,
    loads: np.ndarray,
    counts: np.ndarray,
    lost: np.ndarray,
) -> None:
    """Outage i takes down `down[down_at[i]:down_at[i + 1]]`. The results go by outage too.

    `loads` [link, matrix] come as the intact network's. `counts` are of broken tunnels and of
    demands that lose traffic, and `lost` [demand] is the share that each loses.
    """
    intact, now = carried.paths, own.now
    for outage in range(len(loads)):
        links = down[down_at[outage] : down_at[outage + 1]]
        for link in links:
            now.lengths[link] = np.inf
        may_break = _converge(carried, own, links, loads[outage])
        for demand in range(len(carried.routes.ends) if may_break else 0):
            _fall_back(carried, own, demand, loads[outage], counts[outage], lost[outage])
        for link in links:
            now.lengths[link] = intact.lengths[link]
        for destination in range(len(own.counts) if len(links) else 0):
            old, new = tree_to(intact, destination), tree_to(now, destination)
            undo(old, new, own.changed[destination, : own.counts[destination]])
            own.counts[destination] = 0


@inline_kernel
def _converge(carried: Carried, own: Workspace, links: np.ndarray, loads: np.ndarray) -> bool:
    """Returns whether a segment may have lost its path."""
    intact, graph, may_break = carried.paths, carried.paths.graph, False
    for leg in range(len(carried.routes.legs) if len(links) else 0):
        link = carried.routes.legs[leg, 2]
        may_break |= link >= 0 and own.now.lengths[link] == np.inf
    for destination in range(len(own.counts) if len(links) else 0):
        old, new, is_hit = tree_to(intact, destination), tree_to(own.now, destination), False
        # Among areas, a link that carries nothing may still set the cost that a border advertises.
        has_areas, changed = len(old.splits) > 0, own.changed[destination]
        for link in links:
            if carried.is_used[destination, destination if has_areas else graph.tails[link]]:
                is_hit |= has_areas or is_shortest(old, link)
        if is_hit:
            count = repair(own.now.areas, destination, old, new, links, changed, own.buffers)
            own.counts[destination] = count
        changed, queued = changed[: own.counts[destination]], 0
        for node in changed:
            may_break |= new.distances[node] == np.inf
            may_break |= new.distances[node] >= UNRESOLVED_LENGTH > old.distances[node]
        for node in range(len(carried.overloaded)):
            if new.distances[node] < np.inf and not reaches(carried, own, node, destination):
                sent, may_break = carried.sent[node, destination], True
                queued = receive(new, own.buffers, queued, node, sent, -1.0)
        through = carried.flows.through[destination]
        move_traffic(old, new, changed, through, loads, own.buffers, queued, boolean(False))
    return may_break


@inline_kernel
def reaches(carried: Carried, own: Workspace, start: int, end: int) -> bool:
    """A path's length counts the overloaded routers on it. Only its start may be one."""
    distance = own.now.distances[end, start]
    if len(carried.overloaded):
        return distance < OVERLOAD_LENGTH * (1 + carried.overloaded[start])
    return distance < np.inf


@inline_kernel
def _leg(routes: Routes, leg: int) -> tuple[int, int, int]:
    return routes.legs[leg, 0], routes.legs[leg, 1], routes.legs[leg, 2]


@inline_kernel
def _works(carried: Carried, own: Workspace, leg: int) -> bool:
    start, end, link = _leg(carried.routes, leg)
    if link >= 0:
        return own.now.lengths[link] < np.inf
    if own.now.splits.shape[1]:
        return own.now.distances[end, start] < UNRESOLVED_LENGTH
    return reaches(carried, own, start, end)


@inline_kernel
def _working(carried: Carried, own: Workspace, path: int) -> int:
    """How many of its segments lead on from the head-end."""
    first, last = carried.routes.legs_at[path], carried.routes.legs_at[path + 1]
    for leg in range(first, last):
        if not _works(carried, own, leg):
            return leg - first
    return last - first


@tight_kernel
def _fall_back(
    carried: Carried,
    own: Workspace,
    demand: int,
    loads: np.ndarray,
    counts: np.ndarray,
    lost: np.ndarray,
) -> None:
    routes, is_whole, valid = carried.routes, True, 0.0
    paths = routes.paths_at[demand], routes.paths_at[demand + 1]
    source, destination = routes.ends[demand, 0], routes.ends[demand, 1]
    # With no path to the destination, BGP withdraws its routes, and nothing is sent.
    is_sent = reaches(carried, own, source, destination)
    for path in range(paths[0], paths[1]):
        length = routes.legs_at[path + 1] - routes.legs_at[path]
        working = _working(carried, own, path)
        if working < length:
            is_whole = False
            counts[0] += length > 1 or routes.legs[routes.legs_at[path], 2] >= 0
        valid += routes.shares[path] * (is_sent and working >= min(length, carried.checked))
    if is_whole and is_sent:
        return
    volumes = routes.volumes[demand]
    for path in range(paths[0], paths[1]):
        first, last = routes.legs_at[path], routes.legs_at[path + 1]
        working, share = _working(carried, own, path), routes.shares[path]
        now = share / valid if is_sent and working >= min(last - first, carried.checked) else 0.0
        if now and working < last - first:
            counts[1] += not lost[demand]
            lost[demand] += now
        for leg in range(first, last):
            start, end, link = _leg(routes, leg)
            added = now * (leg - first < working) - share
            if link >= 0:
                for matrix in range(len(volumes)):
                    loads[link, matrix] += added * volumes[matrix]
            elif added and reaches(carried, own, start, end):
                send(own.now, own.buffers, start, end, volumes, added, loads)
    if is_sent and not valid:
        send(own.now, own.buffers, source, destination, volumes, 1.0, loads)


@tight_kernel
def send(
    paths: ShortestPaths,
    buffers: Buffers,
    start: int,
    end: int,
    volumes: np.ndarray,
    share: float,
    loads: np.ndarray,
) -> None:
    tree = tree_to(paths, end)
    queued = receive(tree, buffers, 0, start, volumes, share)
    move_traffic(tree, tree, paths.trees[0, :0], loads, loads, buffers, queued, boolean(False))


@tight_kernel
def add_loads(paths: ShortestPaths, buffers: Buffers, routes: Routes, loads: np.ndarray) -> None:
    """Of a few routes. It is quicker than routing a whole matrix."""
    for demand in range(len(routes.ends)):
        volumes = routes.volumes[demand]
        for path in range(routes.paths_at[demand], routes.paths_at[demand + 1]):
            for leg in range(routes.legs_at[path], routes.legs_at[path + 1]):
                start, end, link = _leg(routes, leg)
                if link < 0:
                    send(paths, buffers, start, end, volumes, routes.shares[path], loads)
                for matrix in range(len(volumes) if link >= 0 else 0):
                    loads[link, matrix] += routes.shares[path] * volumes[matrix]
