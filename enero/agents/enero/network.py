"""The published actor and critic, in Keras."""

import math
from collections.abc import Sequence

import keras
import numpy as np
import tensorflow as tf

from enero.agents.enero.forward import joined
from enero.agents.enero.graphs import FEATURE_COUNT, candidate_features, step_features, wiring
from enero.agents.enero.operation import MessagePassing
from enero.agents.networks import Network, Steps
from enero.agents.ppo import MASKED
from enero.agents.trunk import dense
from enero.episode.batch import Observation
from enero.formats.stored import Arrays
from enero.network.paths import PathTable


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

    def features(self, table: PathTable, seen: Observation) -> np.ndarray:
        return step_features(seen)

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
            own_first, own_senders = wiring(table)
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
