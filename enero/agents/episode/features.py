"""What agents see of each link, and of each candidate."""

import numpy as np

from enero.agents.episode.batch import Observation

FEATURE_COUNT, CANDIDATE_FEATURE_COUNT = 10, 9


def link_features(obs: Observation) -> np.ndarray:
    """[link, episode, feature]. Nothing here depends on the network's size or its units."""
    mlu = obs.utilisation.max(axis=1, keepdims=True)
    demand = np.minimum(obs.demand, 2.0)
    added = obs.utilisation + demand
    features = (
        obs.utilisation,
        added,
        np.tanh(4 * (added - mlu)),
        np.exp(8 * (obs.utilisation - mlu)),
        np.exp(32 * (obs.utilisation - mlu)),
        np.tanh(16 * (added - mlu)),
        0.25 * np.log(demand + 1e-4) + 1,
        2 * obs.pending,
        obs.direct,
        np.broadcast_to(obs.progress[:, None], added.shape),
    )
    return np.stack([feature.T for feature in features], axis=-1, dtype=np.float32)


def candidate_features(obs: Observation) -> np.ndarray:
    """[episode, action, feature], from a candidate's own links alone. Masked ones are all zero."""
    shares = obs.candidates.dense(obs.utilisation.shape[1])
    used, hops = shares > 0, shares.sum(axis=2)
    added = np.minimum(shares * obs.demand[:, None], 2.0)
    after = used * (obs.utilisation[:, None] + added)
    features = (
        np.ones_like(hops),
        np.arange(hops.shape[1]) == 0,
        np.log(np.maximum(hops, 1) / hops[:, :1]),
        after.max(axis=2),
        np.tanh(4 * (after.max(axis=2) - obs.utilisation.max(axis=1, keepdims=True))),
        (shares * after).sum(axis=2) / np.maximum(hops, 1),
        4 * added.max(axis=2),
        (used * (after - obs.pending[:, None])).max(axis=2),
        obs.progress[:, None],
    )
    stacked = np.stack(np.broadcast_arrays(*features), axis=-1, dtype=np.float32)
    return stacked * obs.candidates.legal[..., None]
