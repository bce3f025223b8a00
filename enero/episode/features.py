"""What agents see of each link, and of each candidate."""

import numpy as np

from enero.episode.batch import Observation

FEATURE_COUNT, CANDIDATE_FEATURE_COUNT = 10, 9


def link_features(seen: Observation) -> np.ndarray:
    """[link, episode, feature]. Nothing here depends on the network's size or its units."""
    mlu = seen.utilisation.max(axis=1, keepdims=True)
    demand = np.minimum(seen.demand, 2.0)
    added = seen.utilisation + demand
    features = (
        seen.utilisation,
        added,
        np.tanh(4 * (added - mlu)),
        np.exp(8 * (seen.utilisation - mlu)),
        np.exp(32 * (seen.utilisation - mlu)),
        np.tanh(16 * (added - mlu)),
        0.25 * np.log(demand + 1e-4) + 1,
        2 * seen.pending,
        seen.direct,
        np.broadcast_to(seen.progress[:, None], added.shape),
    )
    return np.stack([feature.T for feature in features], axis=-1, dtype=np.float32)


def candidate_features(seen: Observation) -> np.ndarray:
    """[episode, action, feature], from a candidate's own links alone. Masked ones are all zero."""
    shares = seen.candidates.dense(seen.utilisation.shape[1])
    used, hops = shares > 0, shares.sum(axis=2)
    added = np.minimum(shares * seen.demand[:, None], 2.0)
    after = used * (seen.utilisation[:, None] + added)
    features = (
        np.ones_like(hops),
        np.arange(hops.shape[1]) == 0,
        np.log(np.maximum(hops, 1) / hops[:, :1]),
        after.max(axis=2),
        np.tanh(4 * (after.max(axis=2) - seen.utilisation.max(axis=1, keepdims=True))),
        (shares * after).sum(axis=2) / np.maximum(hops, 1),
        4 * added.max(axis=2),
        (used * (after - seen.pending[:, None])).max(axis=2),
        seen.progress[:, None],
    )
    stacked = np.stack(np.broadcast_arrays(*features), axis=-1, dtype=np.float32)
    return stacked * seen.candidates.legal[..., None]
