"""A step's graphs, one for each candidate, and the link states that they have in common."""

from typing import NamedTuple

import numpy as np

from enero.episode.batch import Observation
from enero.episode.candidates import legal_midpoints
from enero.network.compiled import inline_kernel, kernel
from enero.network.paths import PathTable, add_segment

FEATURE_COUNT = 3


class Graphs(NamedTuple):
    """Copies of one topology that differ only in their last feature.

    Link l hears `senders[first[l] : first[l + 1]]`.
    """

    features: np.ndarray  # [graph, link, feature]
    first: np.ndarray
    senders: np.ndarray


class Sharing(NamedTuple):
    """Each distinct state gets one row. Level 0 is the input, and level r follows round r."""

    rows: np.ndarray  # [level, graph, link]
    origins: np.ndarray  # [level, row, 2]: the first graph and link with that state
    counts: np.ndarray  # [level]


def step_features(seen: Observation) -> np.ndarray:
    """[episode, link, 2]: utilisation, and the demand over capacity."""
    relative = np.stack([seen.utilisation, seen.demand], axis=-1)
    return (relative * seen.start_mlu[:, None, None]).astype(np.float32)


def wiring(table: PathTable) -> tuple[np.ndarray, np.ndarray]:
    """`first` and `senders`. A link hears those that enter its tail, unless from its head."""
    hears = (table.tails[:, None] == table.heads) & (table.heads[:, None] != table.tails)
    receivers, senders = np.nonzero(hears)
    return np.searchsorted(receivers, np.arange(len(hears) + 1)), senders.copy()


@kernel
def candidate_features(
    table: PathTable, step: np.ndarray, source: int, destination: int
) -> tuple[np.ndarray, np.ndarray]:
    """The legal actions, and their graphs' features. `step` is a row of `step_features`."""
    legal = legal_midpoints(table, source, destination)
    actions, graphs = np.zeros(len(legal) + 1, np.int64), 1
    for midpoint in range(len(legal)):
        if legal[midpoint]:
            actions[graphs] = midpoint + 1
            graphs += 1
    features = np.empty((graphs, len(step), FEATURE_COUNT), np.float32)
    largest = table.capacities.max()
    for graph in range(graphs):
        midpoint = actions[graph] - 1 if graph else destination
        shares = np.zeros(len(step))
        add_segment(table, source, midpoint, 1.0, shares)
        add_segment(table, midpoint, destination, 1.0, shares)
        for link in range(len(step)):
            features[graph, link, 0] = step[link, 0]
            features[graph, link, 1] = table.capacities[link] / largest
            features[graph, link, 2] = step[link, 1] * min(shares[link], 1.0)
    return actions[:graphs], features


@inline_kernel
def _mixed(value: np.uint64) -> np.uint64:
    value = (value ^ (value >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
    value = (value ^ (value >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    return value ^ (value >> np.uint64(27))


@kernel
def share_states(graphs: Graphs, rounds: int) -> Sharing:
    """States are equal where all that has reached them is equal, which a 64-bit hash tells."""
    count, links, _ = graphs.features.shape
    rows = np.empty((rounds + 1, count, links), np.int32)
    origins = np.empty((rounds + 1, count * links, 2), np.int32)
    counts = np.zeros(rounds + 1, np.int64)
    hashes, earlier = np.empty((links, count), np.uint64), np.empty((links, count), np.uint64)
    bits = graphs.features.view(np.uint32)
    for link in range(links):
        for graph in range(count):
            hashes[link, graph] = (link + 1) << 32 | bits[graph, link, FEATURE_COUNT - 1]
    slots = 16
    while slots < 4 * count * links:
        slots *= 2
    for level in range(rounds + 1):
        found, known = np.zeros(slots, np.int32), np.empty(count * links + 1, np.uint64)
        for graph in range(count):
            for link in range(links):
                key = earlier[link, graph] = _mixed(hashes[link, graph])
                slot = np.int64(key) & (slots - 1)
                while found[slot] and known[found[slot]] != key:
                    slot = (slot + 1) & (slots - 1)
                if not found[slot]:
                    origins[level, counts[level], 0], origins[level, counts[level], 1] = graph, link
                    counts[level] += 1
                    found[slot], known[counts[level]] = counts[level], key
                rows[level, graph, link] = found[slot] - 1
        for link in range(links if level < rounds else 0):
            for graph in range(count):
                hashes[link, graph] = _mixed(earlier[link, graph])
            for entry in range(graphs.first[link], graphs.first[link + 1]):
                sender = graphs.senders[entry]
                for graph in range(count):
                    hashes[link, graph] += earlier[sender, graph]
    return Sharing(rows, origins, counts)
