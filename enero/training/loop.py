"""The training loop: from a run's last checkpoint to a given iteration."""

import math
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from enero.agents.catalogue import new_learner
from enero.agents.protocol import Policy, play_policy
from enero.datasets.store import Network, read_split
from enero.network.errors import InputError
from enero.settings import Settings
from enero.training.checkpoints import (
    VALIDATION_GAP,
    Checkpoint,
    latest_checkpoint,
    save_checkpoint,
)

OnIteration = Callable[[int, dict[str, float]], None]


def train_until(
    stop: int, folder: Path, settings: Settings, data: Path, on_iteration: OnIteration
) -> None:
    training, validation = read_split(data / "train"), read_split(data / "validation")
    learner, rng = new_learner(settings), np.random.default_rng(settings.train.seed)
    checkpoint = latest_checkpoint(folder)
    if checkpoint:
        learner.restore(checkpoint.learner)
        rng.bit_generator.state = checkpoint.random_state
    else:
        untrained = learner.export()
        policies = dict.fromkeys(("untrained", "best", "latest"), untrained)
        checkpoint = Checkpoint({}, {}, [validate(untrained, validation)], 0, policies)

    for iteration in range(checkpoint.iteration + 1, stop + 1):
        started = time.perf_counter()
        metrics = learner.iterate(iteration - 1, training, rng)
        seconds = time.perf_counter() - started
        policy = learner.export()
        _require_finite(iteration, metrics, policy)
        steps, before = metrics.pop("steps"), checkpoint.history[-1]
        metrics["speed/steps_per_second"] = steps / seconds
        metrics["total/steps"] = before.get("total/steps", 0) + steps
        metrics["total/seconds"] = before.get("total/seconds", 0) + seconds

        on_grid = iteration % settings.train.validate_every == 0
        if on_grid or iteration == settings.train.iterations:
            metrics |= validate(policy, validation)
        best_gap = checkpoint.history[checkpoint.best_iteration][VALIDATION_GAP]
        if on_grid and metrics[VALIDATION_GAP] < best_gap:
            checkpoint.best_iteration, checkpoint.policies["best"] = iteration, policy
        if VALIDATION_GAP in metrics:
            metrics["validation/best_gap"] = min(best_gap, metrics[VALIDATION_GAP])
        checkpoint.history.append(metrics)
        if on_grid or iteration == stop:
            checkpoint.policies["latest"] = policy
            checkpoint.learner, checkpoint.random_state = (
                learner.state(),
                dict(rng.bit_generator.state),
            )
            save_checkpoint(folder, checkpoint)
        on_iteration(iteration, metrics)


def validate(policy: Policy, networks: list[Network]) -> dict[str, float]:
    gaps = [
        play_policy(policy, net.table, net.volumes).best_mlu / net.bounds - 1 for net in networks
    ]
    return {VALIDATION_GAP: float(np.concatenate(gaps).mean())}


def _require_finite(iteration: int, metrics: dict[str, float], policy: Policy) -> None:
    broken = [name for name, value in metrics.items() if not math.isfinite(value)]
    broken += [name for name, array in policy.weights.items() if not np.isfinite(array).all()]
    if broken:
        raise InputError(
            f"Training diverged at iteration {iteration}: {broken[0]} is not finite, and that "
            "iteration was not saved. Lower train.learning_rate in params.yaml."
        )
