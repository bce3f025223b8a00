"""A model in training: an agent's learner and the picker's, with their data."""

import time
from pathlib import Path

import numpy as np

from enero.agents.catalogue import SHIPPED, Model, load_model, new_learner
from enero.agents.picker.learner import PickerLearner
from enero.datasets.store import read_split
from enero.network.errors import InputError
from enero.settings import Settings
from enero.training.checkpoints import CPU_SECONDS, Checkpoint
from enero.training.validation import validate_picker, validate_policy


class Trainee:
    def __init__(self, settings: Settings, data: Path) -> None:
        self._settings, self._validation = settings, read_split(data / "validation")
        # Rewards are in units of the MLU, so a lightly loaded network would teach next to nothing.
        level = settings.data.lower_bound
        self._training = [network.scaled_to(level) for network in read_split(data / "train")]
        self.agent = new_learner(settings, self._training)
        self._picker = None if settings.picker.frozen else PickerLearner(settings)
        self._start = load_model(Path(settings.train.start_from or SHIPPED))
        # A generator each, so that one network's settings do not change what the other learns.
        self._generators = np.random.default_rng(settings.train.seed).spawn(2)
        self._picker_scores: dict[str, float] = {}
        if settings.train.start_from:
            self._take_over(self._start)

    @property
    def model(self) -> Model:
        picker = self._picker.export() if self._picker else self._start.picker
        return Model(self.agent.export(), picker)

    def iterate(self, history: list[dict[str, float]]) -> dict[str, float]:
        """The iteration that follows `history`."""
        iteration, started, cpu = len(history) - 1, time.perf_counter(), time.process_time()
        metrics = self.agent.iterate(iteration, self._generators[0])
        spent = {"total/steps": metrics.pop("steps"), CPU_SECONDS: time.process_time() - cpu}
        metrics["speed/steps_per_second"] = spent["total/steps"] / (time.perf_counter() - started)
        if self._picker:
            metrics |= self._picker.iterate(iteration, self._training, self._generators[1])
        spent["total/seconds"] = time.perf_counter() - started
        return metrics | {key: history[-1].get(key, 0) + value for key, value in spent.items()}

    def validate(self, model: Model) -> dict[str, float]:
        trained_on = {network.name for network in self.agent.networks}
        own = [network for network in self._validation if network.name in trained_on]
        budgets = self._settings.picker.budgets
        if self._picker or not self._picker_scores:
            self._picker_scores = validate_picker(model.picker, self._validation, budgets)
        return validate_policy(model.policy, own) | self._picker_scores

    def store(self, checkpoint: Checkpoint) -> None:
        checkpoint.learners = self.agent.state() | (self._picker.state() if self._picker else {})
        checkpoint.random_states = [rng.bit_generator.state for rng in self._generators]

    def restore(self, checkpoint: Checkpoint) -> None:
        self.agent.restore(checkpoint.learners)
        if self._picker:
            self._picker.restore(checkpoint.learners)
        for rng, state in zip(self._generators, checkpoint.random_states, strict=True):
            rng.bit_generator.state = state

    def _take_over(self, start: Model) -> None:
        if _size(start) != _size(self.model):
            raise InputError(
                f"params.yaml, train.start_from: The weights of this {start.policy.agent} model do "
                "not fit. Give `agent` and `picker` the name, widths, rounds and layers that "
                "it had."
            )
        self.agent.start_from(start.policy.weights)
        if self._picker:
            self._picker.network.load(start.picker.weights)


def _size(model: Model) -> tuple[dict[str, tuple[int, ...]], int]:
    """The agent `enero` uses the same weights in every round, so it stores their number."""
    weights = model.weights
    return {name: array.shape for name, array in weights.items()}, int(weights.get("rounds", 0))
