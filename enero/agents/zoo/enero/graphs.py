"""A step's graphs, one for each candidate, and the link states that they have in common."""

from typing import NamedTuple

import numpy as np

from enero.agents.episode.batch import Observation
from enero.agents.episode.candidates import legal_midpoints
from enero.network.paths import PathTable, add_segment
from enero.support.compiled import inline_kernel, kernel, tight_kernel

FEATURE_COUNT = 3


class Graphs(NamedTuple):
    """Copies of one topology that differ only in their last feature.

    Link l receives messages from `senders[first[l] : first[l + 1]]`.
    """

    features: np.ndarray  # [graph, link, feature]
    first: np.ndarray
    senders: np.ndarray


class Sharing(NamedTuple):
    """Each distinct state gets one row. Level 0 is the input, and level r follows round r."""

    rows: np.ndarray  # [level, graph, link]
    origins: np.ndarray  # [level, row, 2]: the first graph and link with that state
    counts: np.ndarray  # [level]


def step_features(obs: Observation) -> np.ndarray:
    """[episode, link, 2]: utilisation, and the demand over capacity."""
    relative = np.stack([obs.utilisation, obs.demand], axis=-1)
    return (relative * obs.start_mlu[:, None, None]).astype(np.float32)


def message_senders(table: PathTable) -> tuple[np.ndarray, np.ndarray]:
    """`first` and `senders`. A link's senders enter its tail, but not from its head."""
    sends_to = (table.tails[:, None] == table.heads) & (table.heads[:, None] != table.tails)
    receivers, senders = np.nonzero(sends_to)
    return np.searchsorted(receivers, np.arange(len(sends_to) + 1)), senders.copy()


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
    features, first, senders = graphs
    count, links, _ = features.shape
    rows = np.empty((rounds + 1, count, links), np.uint32)
    origins = np.empty((rounds + 1, count * links + 1, 2), np.uint32)
    counts = np.zeros(rounds + 1, np.int64)
    hashes, earlier = np.empty((count, links), np.uint64), np.empty((count, links), np.uint64)
    bits = features.view(np.uint32)
    for graph in range(count):
        for link in range(links):
            hashes[graph, link] = (link + 1) << 32 | bits[graph, link, FEATURE_COUNT - 1]
    slots = 16
    while slots < 8 * count * links:
        slots *= 2
    keys = np.empty(count * links + 1, np.uint64)
    for level in range(rounds + 1):
        found = np.zeros(slots, np.uint32)
        counts[level] = _number_states(hashes, found, keys, rows[level], origins[level])
        if level < rounds:
            hashes, earlier = earlier, hashes
            _spread(earlier, first, senders, hashes)
    return Sharing(rows, origins, counts)


@tight_kernel
def _number_states(
    hashes: np.ndarray, found: np.ndarray, keys: np.ndarray, rows: np.ndarray, origins: np.ndarray
) -> np.int64:
    """Mixes `hashes` in place. `found` is a hash table of row numbers, counted from 1."""
    one, mask, count = np.uint64(1), np.uint64(len(found) - 1), np.uint64(0)
    for graph in range(len(hashes)):
        for link in range(hashes.shape[1]):
            key = hashes[graph, link] = _mixed(hashes[graph, link])
            slot, keys[0] = key & mask, key  # so that an empty slot ends the search too
            while keys[found[slot]] != key:
                slot = (slot + one) & mask
            # Written whether or not the state is new: a branch here would be mispredicted.
            origins[count, 0], origins[count, 1], keys[count + one] = graph, link, key
            new = np.uint64(found[slot] == 0)
            count += new
            found[slot] += new * count
            rows[graph, link] = found[slot] - one
    return np.int64(count)


@kernel
def _spread(earlier: np.ndarray, first: np.ndarray, senders: np.ndarray, out: np.ndarray) -> None:
    """A difference of running totals needs no loop of unpredictable length."""
    totals = np.zeros(len(senders) + 1, np.uint64)
    start, end = first[0], first[-1]
    for graph in range(len(out)):
        total, own = np.uint64(0), earlier[graph]
        for entry in range(np.uint64(start), np.uint64(end)):
            total += own[np.uint64(senders[entry])]
            totals[entry + np.uint64(1)] = total
        for link in range(len(own)):
            received = totals[np.uint64(first[link + 1])] - totals[np.uint64(first[link])]
            out[graph, link] = _mixed(own[link]) + received
