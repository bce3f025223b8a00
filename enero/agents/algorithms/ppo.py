"""Proximal policy optimisation (PPO), for any network."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from enero.agents.algorithms.base import ACTIONS, PER_STEP, KerasLearner, Network, Steps, decayed
from enero.agents.base import Instances
from enero.agents.episode.batch import Episodes
from enero.settings import Settings, TrainSettings
from enero.settings.agents import EneroSettings

DIAGNOSTICS = ("loss/actor", "loss/critic", "ppo/entropy", "ppo/kl", "ppo/clip_fraction")


class Rollout(NamedTuple):
    """Every step of a batch of episodes on one topology."""

    steps: Steps
    actions: np.ndarray
    log_probabilities: np.ndarray
    advantages: np.ndarray
    returns: np.ndarray
    episode_rewards: np.ndarray


Minibatch = list[tuple[Rollout, np.ndarray]]  # rows of one rollout or more


class PpoLearner(KerasLearner):
    def __init__(
        self,
        settings: Settings,
        networks: Sequence[Instances],
        network: Network,
        recipe: TrainSettings | EneroSettings,
    ) -> None:
        super().__init__(settings, networks, network, recipe.gradient_norm)
        self.recipe = recipe
        signature = [network.signature, ACTIONS, *[PER_STEP] * 3, tf.TensorSpec([])]
        self.update = tf.function(self._update, input_signature=signature, autograph=False)

    def iterate(self, iteration: int, rng: np.random.Generator) -> dict[str, float]:
        recipe, rate = self.recipe, self.learning_rate(iteration)
        entropy_weight = decayed(recipe.entropy_weight, recipe.entropy_weight_decay, iteration)
        self.optimiser.set_learning_rate(rate)

        rollouts = self.collect(rng)
        advantages = np.concatenate([rollout.advantages for rollout in rollouts])
        returns = np.concatenate([rollout.returns for rollout in rollouts])
        centre, spread = advantages.mean(), advantages.std() + 1e-8
        rollouts = [r._replace(advantages=(r.advantages - centre) / spread) for r in rollouts]

        diagnostics = []
        for _ in range(recipe.epochs):
            for parts in self.minibatches(rollouts, rng):
                inputs = self.network.inputs([rollout.steps.at(rows) for rollout, rows in parts])
                columns = (
                    np.concatenate([getattr(rollout, name)[rows] for rollout, rows in parts])
                    for name in ("actions", "log_probabilities", "advantages", "returns")
                )
                diagnostics.append(
                    self.update(inputs, *columns, np.float32(entropy_weight)).numpy()
                )

        return {
            **dict(zip(DIAGNOSTICS, np.mean(diagnostics, axis=0).tolist(), strict=True)),
            "ppo/explained_variance": explained_variance(returns - advantages, returns),
            "ppo/episode_reward": float(np.mean([r.episode_rewards.mean() for r in rollouts])),
            "schedule/learning_rate": rate,
            "schedule/entropy_weight": entropy_weight,
            "steps": len(returns),
        }

    def learning_rate(self, iteration: int) -> float:
        return decayed(self.recipe.learning_rate, self.recipe.learning_rate_decay, iteration)

    def collect(self, rng: np.random.Generator) -> list[Rollout]:
        chosen = (self.networks[index] for index in self.draw_networks(rng))
        return [self.roll_out(self.draw_episodes(network, rng), rng) for network in chosen]

    def roll_out(
        self, episodes: Episodes, rng: np.random.Generator, lengths: np.ndarray | None = None
    ) -> Rollout:
        """Past `lengths`, an episode is cut short, and the critic values the rest."""
        lengths = episodes.lengths if lengths is None else lengths
        rewards, values = np.zeros((2, episodes.lengths.max(), len(lengths)), np.float32)
        taken = []
        while len(running := episodes.running):
            step, steps = episodes.steps, self.steps_of(episodes.table, episodes.observe())
            logits, values[step, running] = self.predict(steps)
            actions, log_probabilities = sample(logits, rng)
            rewards[step, running] = episodes.step(actions)
            row = steps.features, steps.pairs, actions, log_probabilities.astype(np.float32)
            taken.append([column[lengths[running] > step] for column in row])
        kept = np.arange(len(rewards))[:, None] < lengths
        values *= np.arange(len(rewards))[:, None] <= lengths
        advantages = gae(
            np.where(kept, rewards, values), values, self.recipe.discount, self.recipe.gae_lambda
        )
        features, pairs, actions, log_probabilities = map(np.concatenate, zip(*taken, strict=True))
        return Rollout(
            Steps(episodes.table, features, pairs),
            actions,
            log_probabilities,
            advantages[kept],
            (advantages + values)[kept],
            episodes.total_rewards,
        )

    def minibatches(self, rollouts: list[Rollout], rng: np.random.Generator) -> Iterator[Minibatch]:
        batches = self.shuffled([len(rollout.actions) for rollout in rollouts], rng)
        return ([(rollouts[owner], rows)] for owner, rows in batches)

    def shuffled(self, sizes: list[int], rng: np.random.Generator) -> list[tuple[int, np.ndarray]]:
        """Minibatches of one topology each: its position in `sizes`, and its rows."""
        batches = []
        for owner, size in enumerate(sizes):
            count = max(1, round(size / self.recipe.minibatch))
            batches += [(owner, rows) for rows in np.array_split(rng.permutation(size), count)]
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
        terms = losses(
            logits, values, actions, log_probabilities, advantages, returns, self.recipe.clip
        )
        actor, critic, entropy, _, _ = terms
        self.optimiser.minimise(
            actor + self.recipe.critic_weight * critic - entropy_weight * entropy
        )
        return tf.stack(terms)


def gae(rewards: np.ndarray, values: np.ndarray, discount: float, gae_lambda: float) -> np.ndarray:
    """Generalised advantage estimates for [step, episode]; both are zero past an episode's end."""
    following = np.vstack([values[1:], np.zeros_like(values[:1])])
    estimates = rewards + discount * following - values
    for step in reversed(range(len(estimates) - 1)):
        estimates[step] += discount * gae_lambda * estimates[step + 1]
    return estimates


def sample(logits: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """An action for each row, and the logarithm of its probability."""
    shifted = logits.astype(float) - logits.max(axis=1, keepdims=True)
    log_probabilities = shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))
    actions = (log_probabilities + rng.gumbel(size=logits.shape)).argmax(axis=1)
    return actions, log_probabilities[np.arange(len(actions)), actions]


def losses(
    logits: tf.Tensor,
    values: tf.Tensor,
    actions: tf.Tensor,
    old_log_probabilities: tf.Tensor,
    advantages: tf.Tensor,
    returns: tf.Tensor,
    clip: float,
) -> tuple[tf.Tensor, ...]:
    """A minibatch's means, in the order of `DIAGNOSTICS`."""
    log_probabilities = tf.nn.log_softmax(logits)
    chosen = tf.reduce_sum(log_probabilities * tf.one_hot(actions, tf.shape(logits)[1]), axis=1)
    log_ratio = tf.minimum(chosen - old_log_probabilities, 10.0)
    ratio = tf.exp(log_ratio)
    clipped = tf.clip_by_value(ratio, 1 - clip, 1 + clip)
    actor = -tf.minimum(ratio * advantages, clipped * advantages)
    critic = tf.square(values - returns)
    entropy = -tf.reduce_sum(tf.exp(log_probabilities) * log_probabilities, axis=1)
    kl = ratio - 1 - log_ratio
    was_clipped = tf.cast(tf.abs(ratio - 1) > clip, tf.float32)
    return tuple(tf.reduce_mean(term) for term in (actor, critic, entropy, kl, was_clipped))


def explained_variance(values: np.ndarray, returns: np.ndarray) -> float:
    return float(1 - np.var(returns - values) / max(float(np.var(returns)), 1e-12))
