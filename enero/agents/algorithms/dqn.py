"""Deep Q-learning (DQN) with a replay buffer, for any network."""

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from enero.agents.algorithms.base import ACTIONS, PER_STEP, KerasLearner, Network, Steps, decayed
from enero.agents.base import Instances
from enero.agents.episode.baselines import at_random
from enero.agents.episode.batch import Episodes, Observation
from enero.settings import Settings
from enero.settings.agents import QSettings
from enero.support.stored import Arrays

_LOGIT_SCALE = 0.1  # fresh logits differ by about 1, and rewards by far less


class ReplayBuffer:
    def __init__(self, capacity: int) -> None:
        self._capacity, self._added = capacity, 0
        self._columns: Arrays = {}

    def __len__(self) -> int:
        return min(self._added, self._capacity)

    def add(self, rows: Arrays) -> None:
        count = len(next(iter(rows.values())))
        slots = (self._added + np.arange(count))[-self._capacity :] % self._capacity
        for name, values in rows.items():
            if name not in self._columns:
                self._columns[name] = np.zeros((self._capacity, *values.shape[1:]), values.dtype)
            self._columns[name][slots] = values[-self._capacity :]
        self._added += count

    def sample(self, count: int, rng: np.random.Generator) -> Arrays:
        slots = rng.integers(len(self), size=count)
        return {name: column[slots] for name, column in self._columns.items()}

    def state(self, prefix: str) -> Arrays:
        filled = {
            f"{prefix}.{name}": rows[: len(self)].copy() for name, rows in self._columns.items()
        }
        return filled | {prefix: np.array(self._added)}

    def restore(self, prefix: str, state: Arrays) -> None:
        start = f"{prefix}."
        self._columns, self._added = {}, 0
        if rows := {key.removeprefix(start): state[key] for key in state if key.startswith(start)}:
            self.add(rows)
        self._added = int(state[prefix])


def q_values(logits: Any, values: Any) -> Any:
    """The value is that of the direct path, which is never masked; logits give the difference."""
    return values[:, None] + _LOGIT_SCALE * (logits - logits[:, :1])


def q_targets(
    rewards: tf.Tensor, discounts: tf.Tensor, choosing: tf.Tensor, valuing: tf.Tensor
) -> tf.Tensor:
    """One set of next Q-values picks the action, and another may value it."""
    return rewards + discounts * tf.gather(valuing, tf.argmax(choosing, axis=1), batch_dims=1)


class QLearner(KerasLearner):
    def __init__(
        self,
        settings: Settings,
        networks: Sequence[Instances],
        new_network: Callable[[], Network],
        own: QSettings,
        replay_count: int,
    ) -> None:
        super().__init__(settings, networks, new_network(), settings.train.gradient_norm)
        self.own, self.target, self.played = own, new_network(), 0
        self.replays = [
            ReplayBuffer(max(own.replay // replay_count, 1)) for _ in range(replay_count)
        ]
        self.log: dict[str, list[float]] = defaultdict(list)
        inputs = self.network.signature
        signature = [inputs, inputs, ACTIONS, PER_STEP, PER_STEP, tf.TensorSpec([])]
        self.update = tf.function(self._update, input_signature=signature, autograph=False)

    @abstractmethod
    def store(self, index: int, rows: Arrays) -> None:
        """Store transitions of that network."""

    @abstractmethod
    def sample(self, index: int, rng: np.random.Generator) -> tuple[int, Arrays]:
        """A minibatch and its network, while playing on the network `index`."""

    def iterate(self, iteration: int, rng: np.random.Generator) -> dict[str, float]:
        train, before = self.settings.train, self.played
        rate = decayed(train.learning_rate, train.learning_rate_decay, iteration)
        epsilon = decayed(self.own.epsilon, self.own.epsilon_decay, iteration)
        self.optimiser.set_learning_rate(rate)
        self.log.clear()
        for index in self.draw_networks(rng):
            self.play(index, epsilon, rng)
        return {
            **{name: float(np.mean(values)) for name, values in self.log.items()},
            "q/replay": sum(map(len, self.replays)),
            "schedule/learning_rate": rate,
            "schedule/epsilon": epsilon,
            "steps": self.played - before,
        }

    def play(self, index: int, epsilon: float, rng: np.random.Generator) -> None:
        """One batch of episodes, learning along the way."""
        episodes, own = self.draw_episodes(self.networks[index], rng), self.own
        steps = self.steps_of(episodes.table, obs := episodes.observe())
        while len(running := episodes.running):
            exploring = rng.random(len(running)) < (epsilon if self.played >= own.warm_up else 1)
            q = q_values(*self.predict(steps))
            actions, rewards = self.take_step(episodes, obs, q, exploring, rng)
            # Half precision halves the replay, and with it every checkpoint.
            now = {"features": steps.features.astype(np.float16), "pairs": steps.pairs}
            after = {f"next_{name}": values.copy() for name, values in now.items()}
            if (goes_on := episodes.lengths[running] > episodes.steps).any():
                steps = self.steps_of(episodes.table, obs := episodes.observe())
                after["next_features"][goes_on] = steps.features
                after["next_pairs"][goes_on] = steps.pairs
            outcome = {
                "actions": actions,
                "rewards": rewards.astype(np.float32),
                "goes_on": goes_on,
            }
            self.store(index, now | after | outcome)
            for played in range(self.played + 1, self.played + len(running) + 1):
                if played >= own.warm_up and played % own.learn_every == 0:
                    self._learn(index, played // own.learn_every % own.target_every == 0, rng)
            self.played += len(running)
        self.log["q/episode_reward"] += episodes.total_rewards.tolist()

    def take_step(
        self,
        episodes: Episodes,
        obs: Observation,
        q: np.ndarray,
        exploring: np.ndarray,
        rng: np.random.Generator,
    ) -> tuple[np.ndarray, np.ndarray]:
        """The actions, and their rewards."""
        actions = np.where(exploring, at_random(rng)(obs), q.argmax(axis=1))
        return actions, episodes.step(actions)

    def _learn(self, index: int, sync: bool, rng: np.random.Generator) -> None:
        index, rows = self.sample(index, rng)
        table = self.networks[index].table
        now, after = (
            self.network.inputs([Steps(table, rows[f"{when}features"], rows[f"{when}pairs"])])
            for when in ("", "next_")
        )
        discounts = np.float32(self.settings.train.discount) * rows["goes_on"]
        share = np.float32(self.own.target_share * sync)
        loss, value = self.update(now, after, rows["actions"], rows["rewards"], discounts, share)
        self.log["loss/q"].append(float(loss))
        self.log["q/value"].append(float(value))

    def _update(
        self,
        now: tuple[tf.Tensor, ...],
        after: tuple[tf.Tensor, ...],
        actions: tf.Tensor,
        rewards: tf.Tensor,
        discounts: tf.Tensor,
        target_share: tf.Tensor,
    ) -> tuple[tf.Tensor, tf.Tensor]:
        choosing = q_values(*self.network.logits_and_values(after))
        valuing = q_values(*self.target.logits_and_values(after)) if self.own.double else choosing
        targets = tf.stop_gradient(q_targets(rewards, discounts, choosing, valuing))
        taken = tf.gather(q_values(*self.network.logits_and_values(now)), actions, batch_dims=1)
        error = tf.abs(taken - targets)
        loss = tf.reduce_mean(tf.where(error < 1, 0.5 * error**2, error - 0.5))  # Huber's
        self.optimiser.minimise(loss)
        for slow, fast in zip(self.target.weights, self.network.weights, strict=True):
            slow.assign(slow + target_share * (fast - slow))
        return loss, tf.reduce_mean(taken)

    def start_from(self, weights: Arrays) -> None:
        self.network.load(weights)
        self.target.load(weights)

    def state(self) -> Arrays:
        state = super().state() | {"played": np.array(self.played)}
        for number, replay in enumerate(self.replays):
            state |= replay.state(f"replay{number}")
        return state | {f"target.{name}": array for name, array in self.target.arrays().items()}

    def restore(self, state: Arrays) -> None:
        super().restore(state)
        self.played = int(state["played"])
        for number, replay in enumerate(self.replays):
            replay.restore(f"replay{number}", state)
        self.target.load({name: state[f"target.{name}"] for name in self.target.exported()})
