"""What the `price` agent sees of each link."""

import numpy as np

from enero.episode.batch import Observation

FEATURE_COUNT = 10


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
