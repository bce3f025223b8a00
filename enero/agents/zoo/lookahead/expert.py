"""The expert: it tries each action, and places the later demands greedily on the forecast."""

from typing import NamedTuple

import numpy as np
from numba import int64

from enero.agents.episode.baselines import GREEDY_SHARPNESS
from enero.agents.episode.batch import PENDING_WEIGHT, Episodes, Observation, soft_maximum
from enero.agents.episode.candidates import candidates
from enero.support.compiled import fast_kernel

# Later demands are smaller and matter little, and with no limit the work grows with their square.
_HORIZON = 100
_SHARPNESS = 100.0  # of the outcome: near the MLU, but it also tells apart equal ones
_LARGEST_EXPONENT = 300.0  # a product of two such powers is still finite


class Routes(NamedTuple):
    """Of one episode. Action a of step s has the entries from `starts[s, a]` to the next."""

    starts: np.ndarray
    links: np.ndarray
    added: np.ndarray  # to the link, in the units of an observation
    growth: np.ndarray  # by what share that raises the link's term of the potential


class Expert:
    def __init__(self, episodes: Episodes) -> None:
        self._episodes = episodes
        self._routes = [_routes(episodes, each) for each in range(len(episodes.lengths))]

    def regrets(self, obs: Observation) -> np.ndarray:
        """[episode, action]: by how much the final MLU is above the best action's. 0 if masked."""
        episodes, legal = self._episodes, obs.candidates.legal
        outcomes = np.full(legal.shape, np.inf)
        for row, (episode, forecast) in enumerate(zip(episodes.running, obs.forecast, strict=True)):
            actions = np.flatnonzero(legal[row])
            ends = _finish(self._routes[episode], episodes.steps, actions, forecast)
            outcomes[row, actions] = soft_maximum(ends, _SHARPNESS) * obs.start_mlu[row]
        return np.where(legal, outcomes - outcomes.min(axis=1, keepdims=True), 0)


def _routes(episodes: Episodes, episode: int) -> Routes:
    table, queue = episodes.table, episodes.queues[episode, : episodes.lengths[episode]]
    actions, links, shares, legal = candidates(table, queue)
    steps, width = legal.shape
    links = links // max(steps, 1)
    volumes = episodes.volumes[episode][tuple(queue.T)][actions // width]
    added = shares * volumes / (table.capacities[links] * episodes.start_mlu[episode])
    starts = np.searchsorted(actions, np.arange(steps)[:, None] * width + np.arange(width + 1))
    growth = np.expm1(np.minimum(GREEDY_SHARPNESS * added, _LARGEST_EXPONENT))
    return Routes(starts, links, added, growth)


@fast_kernel
def _finish(routes: Routes, step: int, actions: np.ndarray, forecast: np.ndarray) -> np.ndarray:
    """[action, link]: the forecast at the horizon. At an episode's end, that is the utilisation."""
    starts, links, _, growth = routes
    ends, terms = np.empty((len(actions), len(forecast))), np.empty(len(forecast))
    for row in range(len(actions)):
        load = ends[row]
        for link in range(len(load)):
            load[link] = forecast[link]
            terms[link] = _term(load[link])
        _add(routes, step, actions[row], 1.0, load, terms)
        for later in range(step + 1, min(step + 1 + _HORIZON, len(starts))):
            _add(routes, later, int64(0), -PENDING_WEIGHT, load, terms)
            best, lowest = int64(0), 1e300
            for action in range(starts.shape[1] - 1):
                first, last, cost = starts[later, action], starts[later, action + 1], 0.0
                for entry in range(first, last):
                    cost += terms[links[entry]] * growth[entry]
                if first < last and cost < lowest:
                    best, lowest = action, cost
            _add(routes, later, best, 1.0, load, terms)
    return ends


@fast_kernel
def _add(
    routes: Routes, step: int, action: int, share: float, load: np.ndarray, terms: np.ndarray
) -> None:
    for entry in range(routes.starts[step, action], routes.starts[step, action + 1]):
        link = routes.links[entry]
        load[link] += share * routes.added[entry]
        terms[link] = _term(load[link])


@fast_kernel
def _term(load: float) -> float:
    return np.exp(min(GREEDY_SHARPNESS * (load - 1), _LARGEST_EXPONENT))
