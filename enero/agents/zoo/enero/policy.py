"""A trained `enero` agent, on exported weights."""

import numpy as np

from enero.agents.base import Policy
from enero.agents.episode.batch import EpisodeRules, Observation
from enero.agents.zoo.enero.forward import WEIGHT_NAMES, Tape, joined, padded
from enero.agents.zoo.enero.graphs import Graphs, candidate_features, message_senders, step_features
from enero.agents.zoo.enero.overlap import OVERLAPPING, Overlap, candidate_order, selu
from enero.network.paths import PathTable
from enero.support.stored import Arrays

# Links in one pass, over all of its graphs. At the published size, each takes at most 9 kB.
LINKS_AT_ONCE = 16_384


class EneroPolicy(Policy):
    def __init__(self, agent: str, rules: EpisodeRules, weights: Arrays) -> None:
        super().__init__(agent, rules, weights)
        passing = [weights[f"actor.{name}"] for name in WEIGHT_NAMES]
        self._matrices = padded(joined(passing, np.concatenate))
        self._rounds = int(weights["rounds"])
        if self._rounds < 0:
            raise ValueError("The model's number of rounds is negative.")
        self._spare_tapes: list[Tape] = []

    def logits(self, table: PathTable, obs: Observation) -> np.ndarray:
        # A tape is borrowed, so that threads can share a policy.
        try:
            tape = self._spare_tapes.pop()
        except IndexError:
            tape = Tape(self._rounds)
        logits = np.full(obs.candidates.legal.shape, -np.inf)
        first, senders = message_senders(table)
        at_once = max(1, LINKS_AT_ONCE // len(table.tails))
        overlap = Overlap.of(table) if OVERLAPPING in self.weights else None
        for row, step, pair in zip(logits, step_features(obs), obs.pairs.tolist(), strict=True):
            actions, features = candidate_features(table, step, *pair)
            if overlap:
                order = candidate_order(table, actions, *pair)
                row[actions[order]] = self._read_out(overlap.sums(self.weights, features[order]))
                continue
            for start in range(0, len(actions), at_once):
                some = slice(start, start + at_once)
                sums = tape.record(self._matrices, [Graphs(features[some], first, senders)])
                row[actions[some]] = self._read_out(sums)
        self._spare_tapes.append(tape)
        return logits

    def _read_out(self, sums: np.ndarray) -> np.ndarray:
        for layer in ("hidden0", "hidden1"):
            sums = selu(self._dense(layer, sums))
        return self._dense("score", sums)[:, 0]

    def _dense(self, layer: str, inputs: np.ndarray) -> np.ndarray:
        return inputs @ self.weights[f"actor.{layer}.kernel"] + self.weights[f"actor.{layer}.bias"]
