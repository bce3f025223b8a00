"""The training loop: from a run's last checkpoint to a given iteration."""

import math
from bisect import bisect
from collections.abc import Callable
from pathlib import Path

import numpy as np

from enero.agents.catalogue import Model
from enero.network.errors import InputError
from enero.settings import Settings, TrainSettings
from enero.training.checkpoints import (
    CPU_SECONDS,
    VALIDATION_GAPS,
    Checkpoint,
    latest_checkpoint,
    save_checkpoint,
)
from enero.training.trainee import Trainee

OnIteration = Callable[[int, dict[str, float]], None]
_MILESTONES = (1 / 16, 1 / 8, 1 / 4, 1 / 2, 3 / 4, 1)  # of a budget of CPU time


def train_until(
    stop: int, folder: Path, settings: Settings, data: Path, on_iteration: OnIteration
) -> None:
    trainee, checkpoint = Trainee(settings, data), latest_checkpoint(folder)
    if checkpoint:
        trainee.restore(checkpoint)
    else:
        models = dict.fromkeys(("untrained", "best", "latest"), trainee.model)
        history = [trainee.validate(models["latest"])]
        checkpoint = Checkpoint({}, [], history, dict.fromkeys(VALIDATION_GAPS, 0), models)

    while checkpoint.iteration < stop and not checkpoint.is_final(settings.train):
        metrics = trainee.iterate(checkpoint.history)
        checkpoint.history.append(metrics)
        model = checkpoint.models["latest"] = trainee.model
        _require_finite(checkpoint.iteration, metrics, model)

        on_grid = _is_on_grid(checkpoint, settings.train)
        if on_grid or checkpoint.is_final(settings.train):
            metrics |= trainee.validate(model)
            for gap in VALIDATION_GAPS.values():
                metrics[f"{gap}_best"] = min(row.get(gap, math.inf) for row in checkpoint.history)
        if on_grid:
            checkpoint.best_iterations, checkpoint.models["best"] = checkpoint.winner()
        if on_grid or checkpoint.iteration == stop:
            trainee.store(checkpoint)
            save_checkpoint(folder, checkpoint)
        on_iteration(checkpoint.iteration, metrics)


def _is_on_grid(checkpoint: Checkpoint, train: TrainSettings) -> bool:
    """Whether a regular validation is due."""
    if train.cpu_seconds is None:
        return checkpoint.iteration % train.validate_every == 0
    before, now = (row.get(CPU_SECONDS, 0) / train.cpu_seconds for row in checkpoint.history[-2:])
    return bisect(_MILESTONES, before) < bisect(_MILESTONES, now)


def _require_finite(iteration: int, metrics: dict[str, float], model: Model) -> None:
    broken = [name for name, value in metrics.items() if not math.isfinite(value)]
    broken += [name for name, array in model.weights.items() if not np.isfinite(array).all()]
    if broken:
        raise InputError(
            f"Training diverged at iteration {iteration}: {broken[0]} is not finite, and that "
            "iteration was not saved. Lower the learning rate in params.yaml."
        )
