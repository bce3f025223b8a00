"""ENERO's published recipe: its quotas, minibatches, schedule and episode."""

from collections.abc import Iterator, Sequence

import numpy as np

from enero.agents.enero.network import EneroNetwork
from enero.agents.enero.policy import EneroPolicy
from enero.agents.ppo_learner import Minibatch, PpoLearner, Rollout
from enero.agents.protocol import Instances
from enero.agents.schedules import compounded
from enero.episode.batch import Episodes, longest_episode
from enero.network.errors import InputError
from enero.settings import Settings


class EneroLearner(PpoLearner):
    policy_class = EneroPolicy

    def __init__(self, settings: Settings, networks: Sequence[Instances]) -> None:
        own = settings.agent.enero
        if not (chosen := [network for network in networks if network.name in own.quotas]):
            raise InputError(
                "params.yaml, agent.enero.quotas: It names no training topology. Give each that "
                f"it should train on a quota, such as {{{networks[0].name}: 5}}."
            )
        network = EneroNetwork(own.width, own.rounds, settings.train.seed)
        super().__init__(settings, chosen, network, own)
        self.rules = self.rules._replace(
            reward="mlu", rank_by=own.rank_by, reward_decimals=own.reward_decimals
        )

    def learning_rate(self, iteration: int) -> float:
        return compounded(self.recipe.learning_rate, self.recipe.learning_rate_decay, iteration)

    def collect(self, rng: np.random.Generator) -> list[Rollout]:
        """On each topology, episodes of one matrix until its quota of steps is met."""
        rollouts = []
        for network in self.networks:
            volumes = network.volumes[rng.integers(len(network.volumes), size=1)]
            quota = self.settings.agent.enero.quotas[network.name]
            quota *= longest_episode(volumes.shape[1], self.rules)
            (length,) = Episodes(network.table, volumes, self.rules).lengths
            lengths = np.diff([*range(0, quota, length), quota])
            episodes = Episodes(network.table, volumes.repeat(len(lengths), axis=0), self.rules)
            rollouts.append(self.roll_out(episodes, rng, lengths))
        return rollouts

    def minibatches(self, rollouts: list[Rollout], rng: np.random.Generator) -> Iterator[Minibatch]:
        """Shuffled across topologies."""
        sizes = [len(rollout.actions) for rollout in rollouts]
        owners = np.repeat(np.arange(len(sizes)), sizes)
        rows, order = (
            np.concatenate([np.arange(size) for size in sizes]),
            rng.permutation(sum(sizes)),
        )
        for start in range(0, len(order), self.recipe.minibatch):
            batch = order[start : start + self.recipe.minibatch]
            yield [(rollouts[i], rows[batch[owners[batch] == i]]) for i in np.unique(owners[batch])]
