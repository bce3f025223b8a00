"""PPO for the `price` agent."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from enero.agents import ppo
from enero.agents.optimiser import Optimiser
from enero.episode.features import link_features
from enero.agents.price.network import INPUTS, PriceNetwork
from enero.agents.price.policy import PricePolicy
from enero.agents.protocol import Instances
from enero.agents.schedules import decayed
from enero.episode.batch import EpisodeRules, Episodes
from enero.episode.candidates import candidates
from enero.formats.stored import Arrays
from enero.network.paths import PathTable
from enero.settings import Settings


class Rollout(NamedTuple):
    """Every step of a batch of episodes on one topology."""

    table: PathTable
    features: np.ndarray  # [link, step, feature]
    pairs: np.ndarray
    actions: np.ndarray
    log_probabilities: np.ndarray
    advantages: np.ndarray
    returns: np.ndarray
    episode_reward: float


class PriceLearner:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings.train
        self.rules = EpisodeRules(**settings.episode.model_dump())
        self.network = PriceNetwork(
            settings.agent.width, settings.agent.rounds, settings.train.seed
        )
        self.optimiser = Optimiser(self.network, settings.train.gradient_norm)
        self.act = tf.function(
            self.network.logits_and_values, input_signature=[INPUTS], autograph=False
        )
        per_step = tf.TensorSpec([None], tf.float32)
        signature = [INPUTS, tf.TensorSpec([None], tf.int64), *[per_step] * 3, tf.TensorSpec([])]
        self.update = tf.function(self._update, input_signature=signature, autograph=False)

    def iterate(
        self, iteration: int, networks: Sequence[Instances], rng: np.random.Generator
    ) -> dict[str, float]:
        settings = self.settings
        rate = decayed(settings.learning_rate, settings.learning_rate_decay, iteration)
        entropy_weight = decayed(settings.entropy_weight, settings.entropy_weight_decay, iteration)
        self.optimiser.set_learning_rate(rate)

        chosen = rng.permutation(len(networks))[: settings.topologies_per_iteration]
        rollouts = [self._collect(networks[index], rng) for index in chosen]
        advantages = np.concatenate([rollout.advantages for rollout in rollouts])
        returns = np.concatenate([rollout.returns for rollout in rollouts])
        centre, spread = advantages.mean(), advantages.std() + 1e-8

        diagnostics = []
        for _ in range(settings.epochs):
            for rollout, rows in self._minibatches(rollouts, rng):
                table = rollout.table
                options = candidates(table, rollout.pairs[rows])
                terms = self.update(
                    (rollout.features[:, rows], table.tails, table.heads, *options),
                    rollout.actions[rows],
                    rollout.log_probabilities[rows],
                    (rollout.advantages[rows] - centre) / spread,
                    rollout.returns[rows],
                    np.float32(entropy_weight),
                )
                diagnostics.append(terms.numpy())

        return {
            **dict(zip(ppo.DIAGNOSTICS, np.mean(diagnostics, axis=0).tolist(), strict=True)),
            "ppo/explained_variance": ppo.explained_variance(returns - advantages, returns),
            "ppo/episode_reward": float(np.mean([each.episode_reward for each in rollouts])),
            "schedule/learning_rate": rate,
            "schedule/entropy_weight": entropy_weight,
            "steps": len(returns),
        }

    def _collect(self, network: Instances, rng: np.random.Generator) -> Rollout:
        table, count = network.table, self.settings.environments
        matrices = np.resize(rng.permutation(len(network.volumes)), count)
        episodes = Episodes(table, network.volumes[matrices], self.rules)
        rewards, values = np.zeros((2, episodes.lengths.max(), count), np.float32)
        features, steps = [], []
        while len(running := episodes.running):
            step, seen = episodes.steps, episodes.observe()
            features.append(link_features(seen))
            logits, values[step, running] = self.act(
                (features[-1], table.tails, table.heads, *seen.candidates)
            )
            actions, log_probabilities = ppo.sample(logits.numpy(), rng)
            rewards[step, running] = episodes.step(actions)
            steps.append((seen.pairs, actions, log_probabilities.astype(np.float32)))
        advantages = ppo.advantages(
            rewards, values, self.settings.discount, self.settings.gae_lambda
        )
        played = np.arange(len(rewards))[:, None] < episodes.lengths
        pairs, actions, log_probabilities = map(np.concatenate, zip(*steps, strict=True))
        return Rollout(
            table,
            np.concatenate(features, axis=1),
            pairs,
            actions,
            log_probabilities,
            advantages[played],
            (advantages + values)[played],
            float(rewards.sum() / count),
        )

    def _minibatches(
        self, rollouts: list[Rollout], rng: np.random.Generator
    ) -> list[tuple[Rollout, np.ndarray]]:
        """Each holds one topology; the topologies come in shuffled order."""
        batches = []
        for rollout in rollouts:
            rows = rng.permutation(len(rollout.actions))
            parts = np.array_split(rows, max(1, round(len(rows) / self.settings.minibatch)))
            batches += [(rollout, part) for part in parts]
        return [batches[index] for index in rng.permutation(len(batches))]

    def _update(
        self,
        inputs: tuple[tf.Tensor, ...],
        actions: tf.Tensor,
        log_probabilities: tf.Tensor,
        advantages: tf.Tensor,
        returns: tf.Tensor,
        entropy_weight: tf.Tensor,
    ) -> tf.Tensor:
        logits, values = self.network.logits_and_values(inputs)
        terms = ppo.losses(
            logits, values, actions, log_probabilities, advantages, returns, self.settings.clip
        )
        actor, critic, entropy, _, _ = terms
        self.optimiser.minimise(
            actor + self.settings.critic_weight * critic - entropy_weight * entropy
        )
        return tf.stack(terms)

    def state(self) -> Arrays:
        return self.optimiser.state("price")

    def restore(self, state: Arrays) -> None:
        self.optimiser.restore("price", state)

    def export(self) -> PricePolicy:
        return PricePolicy(self.rules, self.network.actor_weights())
