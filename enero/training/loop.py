"""The training loop: from a run's last checkpoint to a given iteration."""

import math
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from enero.agents.catalogue import Model, new_learner
from enero.agents.picker.learner import PickerLearner
from enero.agents.protocol import play_policy
from enero.datasets.store import Network, read_split
from enero.moves.state import Demands, State
from enero.network.errors import InputError
from enero.settings import Settings
from enero.training.checkpoints import (
    VALIDATION_GAPS,
    Checkpoint,
    latest_checkpoint,
    save_checkpoint,
)

OnIteration = Callable[[int, dict[str, float]], None]


def train_until(
    stop: int, folder: Path, settings: Settings, data: Path, on_iteration: OnIteration
) -> None:
    level, validation = settings.data.lower_bound, read_split(data / "validation")
    # Rewards are in units of the MLU, so a lightly loaded network would teach next to nothing.
    training = [network.scaled_to(level) for network in read_split(data / "train")]
    agent, picker = new_learner(settings), PickerLearner(settings)
    # A generator each, so that one network's settings do not change what the other learns.
    generators = np.random.default_rng(settings.train.seed).spawn(2)
    checkpoint = latest_checkpoint(folder)
    if checkpoint:
        agent.restore(checkpoint.learners)
        picker.restore(checkpoint.learners)
        for rng, state in zip(generators, checkpoint.random_states, strict=True):
            rng.bit_generator.state = state
    else:
        model = Model(agent.export(), picker.export())
        history = [validate(model, validation, settings.picker.budgets)]
        models = dict.fromkeys(("untrained", "best", "latest"), model)
        checkpoint = Checkpoint({}, [], history, dict.fromkeys(VALIDATION_GAPS, 0), models)

    for iteration in range(checkpoint.iteration + 1, stop + 1):
        started = time.perf_counter()
        metrics = agent.iterate(iteration - 1, training, generators[0])
        steps, before = metrics.pop("steps"), checkpoint.history[-1]
        metrics["speed/steps_per_second"] = steps / (time.perf_counter() - started)
        metrics |= picker.iterate(iteration - 1, training, generators[1])
        metrics["total/steps"] = before.get("total/steps", 0) + steps
        metrics["total/seconds"] = before.get("total/seconds", 0) + time.perf_counter() - started
        model = checkpoint.models["latest"] = Model(agent.export(), picker.export())
        _require_finite(iteration, metrics, model)

        checkpoint.history.append(metrics)
        on_grid = iteration % settings.train.validate_every == 0
        if on_grid or iteration == settings.train.iterations:
            metrics |= validate(model, validation, settings.picker.budgets)
            for gap in VALIDATION_GAPS.values():
                metrics[f"{gap}_best"] = min(row.get(gap, math.inf) for row in checkpoint.history)
        if on_grid:
            checkpoint.best_iterations, checkpoint.models["best"] = checkpoint.winner()
        if on_grid or iteration == stop:
            checkpoint.learners = agent.state() | picker.state()
            checkpoint.random_states = [rng.bit_generator.state for rng in generators]
            save_checkpoint(folder, checkpoint)
        on_iteration(iteration, metrics)


def validate(model: Model, networks: list[Network], budgets: list[int]) -> dict[str, float]:
    gaps: dict[str, list[float]] = {"policy": [], "picker": []}
    for network in networks:
        table = network.table
        gaps["policy"] += list(
            play_policy(model.policy, table, network.volumes).best_mlu / network.bounds - 1
        )
        for volumes, bound in zip(network.volumes, network.bounds, strict=True):
            demands = Demands.of(table, volumes)
            for budget in budgets:
                mlu = model.picker.play(table, demands, State.of(demands), budget, bound, budget)
                gaps["picker"].append(mlu / bound - 1)
    return {VALIDATION_GAPS[part]: float(np.mean(values)) for part, values in gaps.items()}


def _require_finite(iteration: int, metrics: dict[str, float], model: Model) -> None:
    broken = [name for name, value in metrics.items() if not math.isfinite(value)]
    broken += [name for name, array in model.weights.items() if not np.isfinite(array).all()]
    if broken:
        raise InputError(
            f"Training diverged at iteration {iteration}: {broken[0]} is not finite, and that "
            "iteration was not saved. Lower the learning rate in params.yaml."
        )
