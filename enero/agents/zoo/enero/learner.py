"""The published actor and critic in Keras, and ENERO's recipe: quotas, minibatches, schedule."""

import math
from collections.abc import Iterator, Sequence

import keras
import numpy as np
import tensorflow as tf

from enero.agents.algorithms.base import MASKED, Network, Steps, compounded
from enero.agents.algorithms.layers import dense
from enero.agents.algorithms.ppo import Minibatch, PpoLearner, Rollout
from enero.agents.base import Instances
from enero.agents.episode.batch import Episodes, Observation, longest_episode
from enero.agents.zoo.enero.backward import MessagePassing
from enero.agents.zoo.enero.forward import joined
from enero.agents.zoo.enero.graphs import (
    FEATURE_COUNT,
    candidate_features,
    message_senders,
    step_features,
)
from enero.agents.zoo.enero.policy import EneroPolicy
from enero.network.paths import PathTable
from enero.settings import Settings
from enero.support.errors import InputError
from enero.support.stored import Arrays


class GraphScorer(keras.layers.Layer):
    """One number for each graph."""

    def __init__(self, width: int, rounds: int, seed: int, output_gain: float) -> None:
        super().__init__()
        self.width, self.rounds = width, rounds
        self.message = dense("message", 2 * width, width, seed, math.sqrt(2))
        self.gru = keras.layers.GRUCell(
            width,
            kernel_initializer=keras.initializers.GlorotUniform(seed + 1),
            recurrent_initializer=keras.initializers.Orthogonal(seed=seed + 2),
            name="gru",
        )
        self.gru.build((None, width))
        self.hidden = [
            dense(f"hidden{i}", width, width, seed + 3 + i, math.sqrt(2)) for i in (0, 1)
        ]
        self.score = dense("score", width, 1, seed + 5, output_gain)
        self._passing = MessagePassing(rounds)

    def scores(self, *batch: tf.Tensor) -> tf.Tensor:
        weights = [tf.convert_to_tensor(each) for each in self.message.weights + self.gru.weights]
        return self.read_out(self._passing(joined(weights, tf.concat), batch))

    def read_out(self, sums: tf.Tensor) -> tf.Tensor:
        for layer in self.hidden:
            sums = tf.nn.selu(layer(sums))
        return self.score(sums)[:, 0]


class EneroNetwork(Network):
    signature = (
        tf.TensorSpec([None, FEATURE_COUNT], tf.float32),  # the actor's features and layout
        tf.TensorSpec([None, 3], tf.int64),
        tf.TensorSpec([None, FEATURE_COUNT], tf.float32),  # the critic's
        tf.TensorSpec([None, 3], tf.int64),
        tf.TensorSpec([None], tf.int64),  # first
        tf.TensorSpec([None], tf.int64),  # senders
        tf.TensorSpec([None, None], tf.bool),  # legal
    )

    def __init__(self, width: int, rounds: int, seed: int) -> None:
        if width < FEATURE_COUNT:
            raise ValueError(f"A link's state must be at least {FEATURE_COUNT} wide.")
        super().__init__()
        self.actor = GraphScorer(width, rounds, seed, output_gain=0.1)
        self.critic = GraphScorer(width, rounds, seed + 1000, output_gain=1.0)

    def features(self, table: PathTable, obs: Observation) -> np.ndarray:
        return step_features(obs)

    def inputs(self, parts: Sequence[Steps]) -> tuple[np.ndarray, ...]:
        widest = max(len(part.table.first) for part in parts) + 1
        legal = np.zeros((sum(len(part.pairs) for part in parts), widest), np.bool_)
        first, senders = np.zeros((2, 0), np.int64)
        graphs: list[np.ndarray] = []
        layout = []
        for table, features, pairs in parts:
            for step, pair in zip(features, pairs.tolist(), strict=True):
                actions, candidates = candidate_features(table, step, *pair)
                legal[len(graphs), actions] = True
                graphs.append(candidates)
                layout.append((len(actions), len(step), len(first)))
            own_first, own_senders = message_senders(table)
            first = np.append(first, own_first + len(senders))
            senders = np.append(senders, own_senders)
        actor = np.concatenate([each.reshape(-1, FEATURE_COUNT) for each in graphs])
        critic = np.concatenate([each[0] for each in graphs])
        actor_layout, critic_layout = np.array(layout), np.array(layout)
        critic[:, -1], critic_layout[:, 0] = 0, 1
        return actor, actor_layout, critic, critic_layout, first, senders, legal

    def logits_and_values(self, inputs: tuple[tf.Tensor, ...]) -> tuple[tf.Tensor, tf.Tensor]:
        actor, actor_layout, critic, critic_layout, first, senders, legal = inputs
        scores = self.actor.scores(actor, actor_layout, first, senders)
        logits = tf.scatter_nd(tf.where(legal), scores, tf.shape(legal, tf.int64))
        values = self.critic.scores(critic, critic_layout, first, senders)
        return tf.where(legal, logits, MASKED), values

    def exported(self) -> dict[str, keras.Variable]:
        return {
            f"{role}.{layer.name}.{weight.name}": weight
            for role, scorer in (("actor", self.actor), ("critic", self.critic))
            for layer in (scorer.message, scorer.gru, *scorer.hidden, scorer.score)
            for weight in layer.weights
        }

    def arrays(self) -> Arrays:
        """Every round has the same weights, so a policy must be told how many there are."""
        return {**super().arrays(), "rounds": np.array(self.actor.rounds)}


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
        rows = np.concatenate([np.arange(size) for size in sizes])
        order = rng.permutation(sum(sizes))
        for start in range(0, len(order), self.recipe.minibatch):
            batch = order[start : start + self.recipe.minibatch]
            yield [(rollouts[i], rows[batch[owners[batch] == i]]) for i in np.unique(owners[batch])]
