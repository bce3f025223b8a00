"""The `enero` agent's hand-written gradients against Keras with XLA, at the published size.

python -m benchmarks.enero_speed REPETITA_FOLDER

Both take the gradients of the same minibatches, which mix the paper's three training topologies.
XLA gets a batch for each topology and network, padded to the next multiple of 32 graphs. The
features are random, so the hand-written code finds no link states to share, as it does in training.
"""

import argparse
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import tensorflow as tf

from benchmarks.cases import use_one_core
from enero.agents.episode.batch import EpisodeRules, critical_demands
from enero.agents.episode.candidates import candidates
from enero.agents.zoo.enero.graphs import FEATURE_COUNT, message_senders
from enero.agents.zoo.enero.learner import GraphScorer
from enero.inputs.sources import as_series, as_topology
from enero.network.paths import PathTable
from enero.training.chunk import use_one_thread

STEPS = {"BtAsiaPac": 285, "Garr199905": 304, "Goodnet": 246}
EPOCHS, MINIBATCH, PADDING = 8, 55, 32


def by_hand(scorer: GraphScorer, table: PathTable, features: tf.Tensor) -> tf.Tensor:
    """A score for each graph. `features` is [graph, link, feature]."""
    layout = tf.constant([[*features.shape[:2], 0]], tf.int64)
    graph = (tf.constant(each, tf.int64) for each in message_senders(table))
    return scorer.scores(tf.reshape(features, [-1, FEATURE_COUNT]), layout, *graph)


def in_keras(scorer: GraphScorer, table: PathTable, features: tf.Tensor) -> tf.Tensor:
    """The same. Links come first, and each is multiplied once and not once a message."""
    follows, width = table.heads[:, None] == table.tails, scorer.width
    senders, receivers = np.nonzero(follows & ~follows.T)
    states = tf.pad(tf.transpose(features, [1, 0, 2]), [[0, 0], [0, 0], [0, width - FEATURE_COUNT]])
    shape, kernel = states.shape, scorer.message.kernel
    for _ in range(scorer.rounds):
        sent, own = states @ kernel[:width], states @ kernel[width:] + scorer.message.bias
        messages = tf.nn.selu(tf.gather(sent, senders) + tf.gather(own, receivers))
        received = tf.math.unsorted_segment_sum(messages, receivers, shape[0])
        flat, _ = scorer.gru(tf.reshape(received, [-1, width]), [tf.reshape(states, [-1, width])])
        states = tf.reshape(flat, shape)
    return scorer.read_out(tf.reduce_sum(states, axis=0))


def one_epoch(folder: Path) -> list[tuple[PathTable, int]]:
    """The batches, as a topology and a number of graphs: the actor's, then the critic's."""
    steps = []
    for name, quota in STEPS.items():
        topology = as_topology(folder / f"{name}.graph")
        table = PathTable.of(topology, "single")
        volumes = as_series(folder / f"{name}.0000.demands", topology).volumes[0]
        pairs = critical_demands(table, volumes, table.loads(volumes), EpisodeRules())
        steps += [(table, n) for n in np.resize(candidates(table, pairs).legal.sum(axis=1), quota)]
    order, batches = np.random.default_rng(0).permutation(len(steps)), []
    for start in range(0, len(steps), MINIBATCH):
        chosen = [steps[row] for row in order[start : start + MINIBATCH]]
        for table in {id(table): table for table, _ in chosen}.values():
            counts = [int(n) for each, n in chosen if each is table]
            batches += [(table, sum(counts)), (table, len(counts))]
    return batches


def gradient_calls(score: Callable, batches: list[tuple[PathTable, int]]) -> list[Callable]:
    scorer, calls = GraphScorer(20, 5, 9, output_gain=0.1), list[Callable]()
    weights = [weight.value for weight in scorer.trainable_variables]

    def compiled(table: PathTable) -> Callable:
        trial = tf.random.stateless_uniform([2, len(table.heads), FEATURE_COUNT], [0, 0])
        expected = by_hand(scorer, table, trial)
        np.testing.assert_allclose(score(scorer, table, trial), expected, atol=1e-3)
        options = {"jit_compile": score is in_keras, "autograph": False}
        return tf.function(lambda x: tf.gradients(score(scorer, table, x), weights), **options)

    gradients = {key: compiled(table) for key, table in {id(t): t for t, _ in batches}.items()}
    for table, graphs in batches:
        graphs += -graphs % PADDING if score is in_keras else 0
        features = tf.random.stateless_uniform([graphs, len(table.heads), FEATURE_COUNT], [0, 0])
        calls.append(partial(gradients[id(table)], features))
        calls[-1]()  # compiles
    return calls


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repetita", type=Path)
    folder = parser.parse_args().repetita
    use_one_core()
    use_one_thread()
    batches = one_epoch(folder)
    both = [gradient_calls(score, batches) for score in (by_hand, in_keras)]
    seconds = np.zeros(2)
    for _ in range(EPOCHS):
        for side, calls in enumerate(both):
            started = time.process_time()
            for call in calls:
                call()
            seconds[side] += time.process_time() - started
    hand, xla = seconds
    print(f"By hand: {hand:.1f} CPU-seconds. XLA: {xla:.1f}, {xla / hand:.1f} times as long.")


if __name__ == "__main__":
    main()
