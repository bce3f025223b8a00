"""Message passing as ENERO's own program does it, where that differs from the paper.

That program joins a step's graphs into one. It shifts each graph's senders by the highest sender's
number plus one, and its receivers likewise, where the number of links was meant. So if its last
link sends or receives no message, as at a stub, messages land on the wrong links. An imported model
does the same by default, so that it gives its authors' results.
"""

from typing import NamedTuple

import numpy as np

from enero.agents.zoo.enero.graphs import FEATURE_COUNT
from enero.agents.zoo.enero.simd import SELU_ALPHA, SELU_SCALE
from enero.network.paths import PathTable, add_segment
from enero.support.stored import Arrays

OVERLAPPING = "overlapping"  # among a policy's weights, it asks for this


class Overlap(NamedTuple):
    links: np.ndarray  # in that program's order
    senders: np.ndarray  # of each message, by position in `links`
    receivers: np.ndarray

    @classmethod
    def of(cls, table: PathTable) -> "Overlap | None":
        """None where the shifts are right. Links go by tail, and nodes by their first mention."""
        mentions = np.column_stack([table.tails, table.heads]).ravel().tolist()
        rank = {node: place for place, node in enumerate(dict.fromkeys(mentions))}
        links = np.argsort([rank[tail] for tail in table.tails.tolist()], kind="stable")
        follows = table.heads[links, None] == table.tails[links]
        senders, receivers = np.nonzero(follows & ~follows.T)
        if not len(senders) or senders.max() == receivers.max() == len(links) - 1:
            return None
        return cls(links, senders, receivers)

    def sums(self, weights: Arrays, features: np.ndarray) -> np.ndarray:
        """From [graph, link, feature], the sum of each graph's final states."""
        message, recurrent = weights["actor.message.kernel"], weights["actor.gru.recurrent_kernel"]
        graphs, width, bias = len(features), len(recurrent), weights["actor.gru.bias"]
        senders, receivers = (
            (ends + np.arange(graphs)[:, None] * (ends.max() + 1)).ravel()
            for ends in (self.senders, self.receivers)
        )
        states = np.zeros((graphs * len(self.links), width), np.float32)
        states[:, :FEATURE_COUNT] = features[:, self.links].reshape(-1, FEATURE_COUNT)
        for _ in range(int(weights["rounds"])):
            pairs = (states @ message[:width])[senders] + (states @ message[width:])[receivers]
            received = np.zeros_like(states)
            np.add.at(received, receivers, selu(pairs + weights["actor.message.bias"]))
            new = np.split(received @ weights["actor.gru.kernel"] + bias[0], 3, axis=1)
            old = np.split(states @ recurrent + bias[1], 3, axis=1)
            update, reset = (0.5 + 0.5 * np.tanh((new[i] + old[i]) / 2) for i in (0, 1))
            states = update * states + (1 - update) * np.tanh(new[2] + reset * old[2])
        return states.reshape(graphs, -1, width).sum(axis=1)


def candidate_order(
    table: PathTable, actions: np.ndarray, source: int, destination: int
) -> np.ndarray:
    """That program goes by midpoint, and the direct path stands at the first one that gives it."""

    def route(midpoint: int) -> np.ndarray:
        shares = np.zeros(len(table.tails))
        add_segment(table, source, midpoint, 1.0, shares)
        add_segment(table, midpoint, destination, 1.0, shares)
        return shares

    direct, others = route(destination), (node for node in range(destination + 1) if node != source)
    first = next(node for node in others if np.array_equal(route(node), direct))
    return np.argsort([first, *(actions[1:] - 1)])


def selu(values: np.ndarray) -> np.ndarray:
    return SELU_SCALE * (np.maximum(values, 0) + SELU_ALPHA * np.expm1(np.minimum(values, 0)))
