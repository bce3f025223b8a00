"""Ways to play the episode that need no learning, and the loop that plays any way."""

from collections.abc import Callable

import numpy as np

from enero.episode.batch import EpisodeRules, Episodes, Observation, soft_maximum
from enero.network.paths import PathTable

Chooser = Callable[[Observation], np.ndarray]

# On the training topologies, results improve up to this value and are flat beyond it.
GREEDY_SHARPNESS = 32.0


def play(table: PathTable, volumes: np.ndarray, rules: EpisodeRules, choose: Chooser) -> Episodes:
    episodes = Episodes(table, volumes, rules)
    while len(episodes.running):
        episodes.step(choose(episodes.observe()))
    return episodes


def at_random(rng: np.random.Generator) -> Chooser:
    return lambda seen: _cheapest(seen, rng.random(seen.candidates.legal.shape))


def greedy_on_mlu(seen: Observation) -> np.ndarray:
    return _cheapest(seen, _outcomes(seen).max(axis=-1))


def greedy_on_potential(seen: Observation) -> np.ndarray:
    return _cheapest(seen, soft_maximum(_outcomes(seen), GREEDY_SHARPNESS))


def _cheapest(seen: Observation, costs: np.ndarray) -> np.ndarray:
    """Ties go to the first action, so to the direct path."""
    return np.where(seen.candidates.legal, costs, np.inf).argmin(axis=1)


def _outcomes(seen: Observation) -> np.ndarray:
    """The utilisation that each action leaves, as [episode, action, link]."""
    placed = seen.candidates.dense(seen.utilisation.shape[1])
    return seen.utilisation[:, None] + placed * seen.demand[:, None]
