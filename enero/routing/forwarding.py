"""The link loads of traffic in tunnels: intact, and once the IGP has converged round a failure."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import accumulate, chain
from typing import NamedTuple

import numpy as np

from enero.model.config import changed_pairs
from enero.model.tunnels import MOST_MIDPOINTS, Pair, Split, Tunnels, Via, legs, paths_of
from enero.routing.fast_reroute import protect
from enero.routing.repair import Buffers
from enero.routing.rerouting import ShortestPaths
from enero.routing.sweep import Carried, Routes, Workspace, add_loads, sweep
from enero.support.threads import in_threads

Steered = tuple[
    Pair, Via | Split, float
]  # with 1 to add that route's traffic, or -1 to take it off
_FEWEST_FOR_A_THREAD = 4000  # outages × nodes


class Impacts(NamedTuple):
    """What each of some outages does to a plan's traffic."""

    loads: np.ndarray  # [outage, link, matrix]
    broken: np.ndarray  # [outage]: tunnels with a segment that has no path
    # By outage: the demands that lose traffic which the IGP could carry, and what share.
    dropping: dict[int, dict[Pair, float]]


class PlannedTraffic:
    """Traffic in a plan's tunnels, as the exported configuration forwards it.

    A head-end checks only a path's first segment. Where that has no path, the demand's other
    paths take over by their weights, and failing those the IGP. Where a later segment has none,
    the traffic travels up to that segment and is lost there. With `liveness`, as by S-BFD, the
    head-end checks every segment.
    """

    def __init__(
        self,
        intact: ShortestPaths,
        series: np.ndarray,
        tunnels: Tunnels,
        liveness: bool = False,
        since: Tunnels | None = None,
    ) -> None:
        """`series` is [matrix, source, destination].

        With `since`, it is only the difference to those tunnels, which is much quicker to route.
        """
        volumes, self._intact = np.moveaxis(series, 0, -1), intact
        self._checked = 2 * MOST_MIDPOINTS + 1 if liveness else 1
        if since is None:
            self._steered = [(pair, route, 1.0) for pair, route in tunnels.items()]
            self._sent = volumes.copy()
        else:
            self._steered = _difference(since, tunnels, sorted(changed_pairs(since, tunnels)))
            self._sent = np.zeros(volumes.shape)
        self._routes = routes = _routes(volumes, self._steered)
        self._sent[routes.ends[:, 0], routes.ends[:, 1]] = 0.0
        by_path = routes.volumes.repeat(np.diff(routes.paths_at), axis=0) * routes.shares[:, None]
        by_leg, (starts, ends, links) = by_path.repeat(np.diff(routes.legs_at), 0), routes.legs.T
        np.add.at(self._sent, (starts[links < 0], ends[links < 0]), by_leg[links < 0])
        self._flows = intact.flows(self._sent)
        self.loads = self._flows.loads  # [link, matrix], on the intact network
        self._adjacencies = links[links >= 0], by_leg[links >= 0]
        np.add.at(self.loads, *self._adjacencies)
        self._spare: list[Workspace] = []  # each takes long to make on a large network
        self._is_difference = since is not None

    def during(self, outages: Sequence[Sequence[int]], threads: int = 1) -> Impacts:
        """Each outage is the links that go down."""
        carried, count = self._carried, len(outages)
        down = np.fromiter(chain.from_iterable(outages), np.int64)
        down_at = np.fromiter(accumulate(map(len, outages), initial=0), np.int64)
        loads, counts = np.repeat(self.loads[None], count, axis=0), np.zeros((count, 2), np.int64)
        lost = np.zeros((count, len(self._steered)))  # untouched pages are free
        threads = max(min(threads, count, count * len(self._sent) // _FEWEST_FOR_A_THREAD), 1)
        step = max(count // (8 * threads if threads > 1 else 1), 1)
        starts = iter(range(0, count, step))

        def work(_: int) -> None:
            try:
                own = self._spare.pop()
            except IndexError:
                own = Workspace.of(self._intact, self._sent.shape[2])
            for start in starts:  # each thread takes the next part that is left
                results = (x[start : start + step] for x in (loads, counts, lost))
                sweep(carried, own, down, down_at[start:], *results)
            self._spare.append(own)

        in_threads(work, threads)
        if not self._is_difference:  # where all traffic has left a link, rounding leaves a trace
            loads[loads < 1e-12 * self.loads] = 0.0
        dropping = {
            outage: own
            for outage in np.flatnonzero(counts[:, 1]).tolist()
            if (own := self._dropping(lost[outage]))
        }
        return Impacts(loads, counts[:, 0], dropping)

    def during_repair(self, outages: Iterable[Sequence[int]]) -> Iterator[np.ndarray | None]:
        """[link, matrix] before the IGP converges, or None where traffic has no repair path."""
        own, pinned = Workspace.of(self._intact, self._sent.shape[2]), np.zeros(self.loads.shape)
        np.add.at(pinned, *self._adjacencies)
        for links in outages:
            down, loads = np.array(links, np.int64), self.loads.copy()
            is_protected = protect(self._carried, own, down, pinned, loads)
            yield np.where(loads < 1e-12 * self.loads, 0.0, loads) if is_protected else None

    def _dropping(self, lost: np.ndarray) -> dict[Pair, float]:
        demands = np.flatnonzero(lost)
        demands = demands[(self._routes.volumes[demands] > 0).any(axis=1)]
        return {self._steered[x][0]: float(lost[x]) for x in demands.tolist()}

    @cached_property
    def _carried(self) -> Carried:
        """A route counts whatever its volume, and so does the IGP's path that it falls back on."""
        routes, is_sent = self._routes, np.asarray(self._sent.any(axis=2))
        for ends in (routes.ends, routes.legs[routes.legs[:, 2] < 0]):
            is_sent[ends[:, 0], ends[:, 1]] = True
        if is_sent.mean() > 0.5:
            is_used = np.ones(is_sent.shape, bool)
        else:
            is_used = self._intact.flows(is_sent[:, :, None].astype(float)).through[:, :, 0] > 0
        overloaded = self._intact.overloaded()
        overloaded = overloaded[: None if overloaded.any() else 0]
        parts = self._flows, self._sent, is_used, routes, overloaded, self._checked
        return Carried(self._intact, *parts)


def added_loads(paths: ShortestPaths, series: np.ndarray, old: Tunnels, new: Tunnels) -> np.ndarray:
    """[link, matrix]: what those demands add when they take their `new` routes."""
    loads = np.zeros((len(paths.lengths), len(series)))
    routes = _routes(np.moveaxis(series, 0, -1), _difference(old, new, list(new)))
    add_loads(paths, Buffers.of(paths.graph, len(series)), routes, loads)
    return loads


def _difference(old: Tunnels, new: Tunnels, pairs: list[Pair]) -> list[Steered]:
    return [(x, own.get(x, ()), sign) for x in pairs for own, sign in ((new, 1.0), (old, -1.0))]


def _routes(volumes: np.ndarray, steered: list[Steered]) -> Routes:
    """`volumes` is [source, destination, matrix]."""
    paths_at, shares, legs_at, hops = [0], [], [0], list[tuple[int, int, int]]()
    for pair, route, _ in steered:
        for via, share in paths_of(route):
            if len(via) == 1 and isinstance(stop := via[0], int):  # as nearly all are
                hops += (pair[0], stop, -1), (stop, pair[1], -1)
            else:
                hops += legs(pair, via)
            shares.append(share)
            legs_at.append(len(hops))
        paths_at.append(len(shares))
    ends = np.array([pair for pair, _, _ in steered], np.int64).reshape(-1, 2)
    signs = np.array([sign for _, _, sign in steered])
    own = np.ascontiguousarray(volumes[ends[:, 0], ends[:, 1]] * signs[:, None])
    flat = np.fromiter(chain.from_iterable(hops), np.int64).reshape(-1, 3)
    return Routes(ends, own, np.array(paths_at), np.array(shares), np.array(legs_at), flat)
