"""The demands that exist, numbered from the largest down."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from enero.search.segments import Segments, between, footprint
from enero.support.compiled import kernel


class Traffic(NamedTuple):
    """The demands whose IGP route crosses link e are `crossing[cross_at[e]:cross_at[e + 1]]`."""

    sources: np.ndarray
    destinations: np.ndarray
    volumes: np.ndarray
    crossing: np.ndarray
    cross_at: np.ndarray
    profile: np.ndarray  # [demand, matrix]: its volume there over `volumes`; empty for one matrix

    @classmethod
    def of(
        cls,
        volumes: np.ndarray,
        segments: Segments,
        link_count: int,
        also: Iterable[tuple[int, int]] = (),
    ) -> "Traffic":
        """From [source, destination]. `also` names pairs to keep even if they have no traffic."""
        present = volumes > 0
        for pair in also:
            present[pair] = True
        sources, destinations = np.nonzero(present)
        order = np.argsort(-volumes[present], kind="stable")
        ends = sources[order], destinations[order]
        crossings = index_crossings(segments, *ends, link_count)
        return cls(*ends, volumes[ends], *crossings, np.empty((0, 0)))


@kernel
def index_crossings(
    segments: Segments, sources: np.ndarray, destinations: np.ndarray, link_count: int
) -> tuple[np.ndarray, np.ndarray]:
    """`crossing` and `cross_at`, by a counting sort."""
    cross_at = np.zeros(link_count + 2, np.int64)
    for demand in range(len(sources)):
        for entry in footprint(segments, between(segments, sources[demand], destinations[demand])):
            cross_at[segments.links[entry] + 2] += 1
    for link in range(1, len(cross_at)):
        cross_at[link] += cross_at[link - 1]
    crossing = np.empty(cross_at[-1], np.int32)
    for demand in range(len(sources)):
        for entry in footprint(segments, between(segments, sources[demand], destinations[demand])):
            crossing[cross_at[segments.links[entry] + 1]] = demand
            cross_at[segments.links[entry] + 1] += 1
    return crossing, cross_at[:-1]
