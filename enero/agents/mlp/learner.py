"""PPO for the `mlp` agent, which is kept at its best mean reward."""

from collections.abc import Sequence

import numpy as np

from enero.agents.mlp.network import MlpNetwork
from enero.agents.mlp.policy import MlpPolicy
from enero.agents.ppo_learner import PpoLearner, Rollout
from enero.agents.protocol import MEAN_REWARD, Instances
from enero.formats.stored import Arrays
from enero.settings import Settings

_EPISODES = 100


class MlpLearner(PpoLearner):
    policy_class = MlpPolicy

    def __init__(self, settings: Settings, networks: Sequence[Instances]) -> None:
        own = settings.agent.mlp
        network = MlpNetwork(own.width, own.layers, settings.train.seed)
        super().__init__(settings, networks, network, settings.train)
        self.latest_rewards = np.empty(0)

    def iterate(self, iteration: int, rng: np.random.Generator) -> dict[str, float]:
        return super().iterate(iteration, rng) | {MEAN_REWARD: float(self.latest_rewards.mean())}

    def collect(self, rng: np.random.Generator) -> list[Rollout]:
        rollouts = super().collect(rng)
        rewards = [self.latest_rewards, *(rollout.episode_rewards for rollout in rollouts)]
        self.latest_rewards = np.concatenate(rewards)[-_EPISODES:]
        return rollouts

    def state(self) -> Arrays:
        return super().state() | {"latest_rewards": self.latest_rewards}

    def restore(self, state: Arrays) -> None:
        super().restore(state)
        self.latest_rewards = state["latest_rewards"]
