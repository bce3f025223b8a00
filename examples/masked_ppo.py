"""Trains sb3-contrib's MaskablePPO on enero's episode. enero does not depend on it.

pip install . sb3-contrib && python examples/masked_ppo.py
"""

from pathlib import Path

import numpy as np
from sb3_contrib import MaskablePPO

import enero

HERE = Path(__file__).parent


def mean_mlu(env: enero.EpisodeEnv, model: MaskablePPO, episodes: int = 20) -> float:
    """Of episodes that sample the policy."""
    results = []
    for seed in range(episodes):
        (seen, info), ended = env.reset(seed=seed), False
        while not ended:
            action, _ = model.predict(seen, action_masks=env.action_masks())
            seen, _, ended, _, info = env.step(action)
        results.append(info["best_mlu"])
    return float(np.mean(results))


files = HERE / "backbone.graph", HERE / "backbone.0000.demands"
env = enero.EpisodeEnv(*files, reward="potential")
model = MaskablePPO("MultiInputPolicy", env, n_steps=512, gamma=0.5, learning_rate=1e-3, seed=0)
print(f"IGP routing  {env.reset()[1]['mlu']:.3f}")
print(f"Untrained    {mean_mlu(env, model):.3f}")
print(f"Trained      {mean_mlu(env, model.learn(10_000)):.3f}")
