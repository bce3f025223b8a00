"""The `lookahead` agent in Keras. It imitates its expert first, and goes on by PPO."""

from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from enero.agents.algorithms.base import MASKED, Steps, decayed
from enero.agents.algorithms.ppo import PpoLearner
from enero.agents.base import Instances
from enero.agents.episode.batch import Episodes
from enero.agents.zoo.lookahead.expert import Expert
from enero.agents.zoo.lookahead.policy import (
    FORECAST_FEATURE_COUNT,
    LOGIT_SCALE,
    LookaheadPolicy,
    forecast_features,
)
from enero.agents.zoo.price.learner import PriceNetwork
from enero.settings import Settings

_POINTS = 100.0  # regrets are in points of utilisation, which suits the usual entropy weight


class LookaheadNetwork(PriceNetwork):
    signature = (
        tf.TensorSpec([None, None, FORECAST_FEATURE_COUNT], tf.float32),
        *PriceNetwork.signature[1:],
    )
    link_features = staticmethod(forecast_features)

    def logits_and_values(self, inputs: tuple[tf.Tensor, ...]) -> tuple[tf.Tensor, tf.Tensor]:
        (logits, values), legal = super().logits_and_values(inputs), inputs[-1]
        return tf.where(legal, -LOGIT_SCALE * tf.math.log(-logits), MASKED), values


class LookaheadLearner(PpoLearner):
    policy_class = LookaheadPolicy

    def __init__(self, settings: Settings, networks: Sequence[Instances]) -> None:
        network = LookaheadNetwork(settings.agent.width, settings.agent.rounds, settings.train.seed)
        horizon = settings.agent.lookahead.model_dump(exclude={"ppo_from"})
        super().__init__(settings, networks, network, settings.train.model_copy(update=horizon))
        signature = [network.signature, tf.TensorSpec([None, None]), tf.TensorSpec([])]
        self.imitate = tf.function(self._imitate, input_signature=signature, autograph=False)

    def iterate(self, iteration: int, rng: np.random.Generator) -> dict[str, float]:
        ppo_from, recipe = self.settings.agent.lookahead.ppo_from, self.recipe
        if ppo_from is not None and iteration >= ppo_from:
            return super().iterate(iteration, rng)
        rate = self.learning_rate(iteration)
        entropy_weight = decayed(recipe.entropy_weight, recipe.entropy_weight_decay, iteration)
        self.optimiser.set_learning_rate(rate)

        played = [self.draw_episodes(self.networks[each], rng) for each in self.draw_networks(rng)]
        examples, diagnostics = [self._label(episodes) for episodes in played], []
        for _ in range(recipe.epochs):
            for owner, rows in self.shuffled([len(regrets) for _, regrets in examples], rng):
                steps, regrets = examples[owner]
                inputs = self.network.inputs([steps.at(rows)])
                terms = self.imitate(inputs, regrets[rows], np.float32(entropy_weight))
                diagnostics.append(terms.numpy())

        regret, entropy = np.mean(diagnostics, axis=0).tolist()
        rewards = [episodes.total_rewards.mean() for episodes in played]
        return {
            "imitation/regret": regret / _POINTS,
            "imitation/entropy": entropy,
            "imitation/episode_reward": float(np.mean(rewards)),
            "schedule/learning_rate": rate,
            "schedule/entropy_weight": entropy_weight,
            "steps": sum(len(regrets) for _, regrets in examples),
        }

    def _label(self, episodes: Episodes) -> tuple[Steps, np.ndarray]:
        """The agent plays and the expert labels, so it learns on the states that it will meet."""
        expert, taken = Expert(episodes), []
        while len(episodes.running):
            obs = episodes.observe()
            steps = self.steps_of(episodes.table, obs)
            taken.append((steps.features, steps.pairs, expert.regrets(obs).astype(np.float32)))
            episodes.step(self.predict(steps)[0].argmax(axis=1))
        features, pairs, regrets = map(np.concatenate, zip(*taken, strict=True))
        return Steps(episodes.table, features, pairs), regrets

    def _imitate(
        self, inputs: tuple[tf.Tensor, ...], regrets: tf.Tensor, entropy_weight: tf.Tensor
    ) -> tf.Tensor:
        """The expected regret averages out the expert's noise, which its best action would not."""
        logits, values = self.network.logits_and_values(inputs)
        log_probabilities = tf.nn.log_softmax(logits)
        regret, entropy = (
            tf.reduce_mean(tf.reduce_sum(tf.exp(log_probabilities) * each, axis=1))
            for each in (_POINTS * regrets, -log_probabilities)
        )
        # The critic learns nothing yet, but the optimiser needs a gradient for every weight.
        self.optimiser.minimise(regret - entropy_weight * entropy + 0 * tf.reduce_mean(values))
        return tf.stack([regret, entropy])
