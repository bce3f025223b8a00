"""A trained `price`, `dqn` or `adapt` agent, on exported weights."""

import numpy as np

from enero.agents.exported import LOG_PRICE_LIMIT, TrunkWeights, affine, trunk_states, with_bias
from enero.agents.protocol import Policy
from enero.episode.batch import EpisodeRules, Observation
from enero.episode.features import link_features
from enero.formats.stored import Arrays
from enero.network.paths import PathTable


class PricePolicy(Policy):
    def __init__(self, agent: str, rules: EpisodeRules, weights: Arrays) -> None:
        super().__init__(agent, rules, weights)
        self._trunk, self._price = TrunkWeights.of(weights), with_bias(weights, "price")

    def logits(self, table: PathTable, seen: Observation) -> np.ndarray:
        samples = np.ascontiguousarray(link_features(seen).swapaxes(0, 1))
        states = [trunk_states(self._trunk, sample, table.tails, table.heads) for sample in samples]
        log_prices = np.hstack([affine(state, self._price) for state in states])
        prices = np.exp(np.clip(log_prices, -LOG_PRICE_LIMIT, LOG_PRICE_LIMIT), dtype=float)
        actions, links, shares, legal = seen.candidates
        costs = np.bincount(actions, shares * prices.ravel()[links], legal.size)
        return np.where(legal, -costs.reshape(legal.shape), -np.inf)
