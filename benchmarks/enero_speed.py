"""CPU seconds for one iteration of the `enero` agent at the published size.

python -m benchmarks.enero_speed REPETITA_FOLDER

The baseline is plain Keras, a call a sample. It is timed on some of the steps and scaled up.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import tensorflow as tf

from benchmarks.cases import use_one_core
from enero.agents import ppo
from enero.agents.enero.network import EneroNetwork
from enero.agents.enero.plain import PLAIN_SIGNATURE, plain_inputs, plain_logits_and_value
from enero.agents.networks import Steps
from enero.agents.optimiser import Optimiser
from enero.episode.batch import EpisodeRules, Episodes
from enero.formats.repetita import read_topology, read_traffic
from enero.network.paths import PathTable

STEPS = {"BtAsiaPac": 285, "Garr199905": 304, "Goodnet": 246}
ENVIRONMENTS, EPOCHS, MINIBATCH = 5, 8, 55
# Actions, their log-probabilities, advantages and returns.
TARGETS = (tf.TensorSpec([None], tf.int64), *[tf.TensorSpec([None])] * 3)


def loss(logits: tf.Tensor, values: tf.Tensor, targets: tuple[tf.Tensor, ...]) -> tf.Tensor:
    actions, log_probabilities, advantages, returns = targets
    terms = ppo.losses(logits, values, actions, log_probabilities, advantages, returns, clip=0.1)
    return terms[0] + terms[1] - 0.01 * terms[2]


class Iteration:
    """Advantages and returns are random: their values do not change the work."""

    def __init__(self, folder: Path) -> None:
        self.cases, self.rng = [], np.random.default_rng(0)
        for name, quota in STEPS.items():
            topology = read_topology(folder / f"{name}.graph")
            volumes = read_traffic(folder / f"{name}.0000.demands", topology).volumes
            matrices = np.stack([volumes] * ENVIRONMENTS)
            self.cases.append((PathTable.of(topology, "single"), matrices, quota))
        self.network = network = EneroNetwork(20, 5, 9)
        optimiser = Optimiser(network, gradient_norm=0.5)
        optimiser.set_learning_rate(2e-4)
        self.act = tf.function(network.logits_and_values, [network.signature], autograph=False)
        self.update = tf.function(
            lambda inputs, targets: optimiser.minimise(
                loss(*network.logits_and_values(inputs), targets)
            ),
            [network.signature, TARGETS],
            autograph=False,
        )

    def collect(self) -> None:
        self.parts, choices = [], []
        for table, matrices, quota in self.cases:
            episodes, features = Episodes(table, matrices, EpisodeRules()), []
            pairs: list[np.ndarray] = []
            while (missing := quota - sum(len(each) for each in pairs)) > 0:
                if not len(episodes.running):
                    episodes = Episodes(table, matrices, EpisodeRules())
                seen = episodes.observe()
                steps = Steps(table, self.network.features(table, seen), seen.pairs)
                logits, _ = self.act(self.network.inputs([steps]))
                actions, log_probabilities = ppo.sample(logits.numpy(), self.rng)
                episodes.step(actions)
                features.append(steps.features[:missing])
                pairs.append(steps.pairs[:missing])
                choices.append((actions[:missing], log_probabilities[:missing].astype(np.float32)))
            self.parts.append(Steps(table, np.concatenate(features), np.concatenate(pairs)))
        self.owners = np.repeat(np.arange(len(STEPS)), list(STEPS.values()))
        self.rows = np.concatenate([np.arange(quota) for quota in STEPS.values()])
        noise = self.rng.standard_normal((2, len(self.rows)), np.float32)
        self.targets = (*map(np.concatenate, zip(*choices, strict=True)), *noise)

    def learn(self, epochs: int) -> None:
        for _ in range(epochs):
            order = self.rng.permutation(len(self.rows))
            for start in range(0, len(order), MINIBATCH):
                chosen = np.sort(order[start : start + MINIBATCH])
                rows, owners = self.rows[chosen], self.owners[chosen]
                parts = [part.at(rows[owners == i]) for i, part in enumerate(self.parts)]
                self.update(self.network.inputs(parts), tuple(t[chosen] for t in self.targets))

    def baseline(self, samples: int) -> float:
        """It leaves out the episodes and the optimiser, which only flatters it."""

        def gradients(inputs: tuple[tf.Tensor, ...], targets: tuple[tf.Tensor, ...]) -> tf.Tensor:
            logits, value = plain_logits_and_value(self.network, inputs)
            weights = [weight.value for weight in self.network.trainable_variables]
            return tf.gradients(loss(logits[None], value[None], targets), weights)

        act = tf.function(
            lambda inputs: plain_logits_and_value(self.network, inputs),
            [PLAIN_SIGNATURE],
            autograph=False,
        )
        learn = tf.function(gradients, [PLAIN_SIGNATURE, TARGETS], autograph=False)
        seconds = []
        for step in self.rng.permutation(len(self.rows))[: samples + 1]:
            table, features, pairs = self.parts[self.owners[step]]
            inputs = plain_inputs(table, features[self.rows[step]], pairs[self.rows[step]])
            started = time.process_time()
            act(inputs)
            acted = time.process_time()
            learn(inputs, tuple(target[step, None] for target in self.targets))
            seconds.append(acted - started + EPOCHS * (time.process_time() - acted))
        return float(np.mean(seconds[1:])) * len(self.rows)  # the first call traces


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repetita", type=Path)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--baseline-samples", type=int, default=80)
    arguments = parser.parse_args()
    use_one_core()
    tf.config.threading.set_inter_op_parallelism_threads(1)
    tf.config.threading.set_intra_op_parallelism_threads(1)
    iteration, totals = Iteration(arguments.repetita), []
    iteration.collect()
    iteration.learn(epochs=1)  # compiles and traces
    for _ in range(arguments.repeats):
        started = time.process_time()
        iteration.collect()
        acting = time.process_time() - started
        iteration.learn(EPOCHS)
        totals.append(time.process_time() - started)
        print(f"batched: {totals[-1]:.2f} CPU-seconds, {acting:.2f} of them acting", flush=True)
    plain = iteration.baseline(arguments.baseline_samples)
    print(
        f"a call a sample: {plain:.0f} CPU-seconds, {plain / np.median(totals):.0f} times as long"
    )


if __name__ == "__main__":
    main()
