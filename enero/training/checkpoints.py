"""Everything that a run needs to go on exactly where it stopped."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from enero.agents.catalogue import describe, rebuild
from enero.agents.protocol import Policy
from enero.formats.stored import Arrays, DamagedFileError, read_arrays, write_arrays

FORMAT = 1
KEPT = 3
VALIDATION_GAP = "validation/gap"

_log = logging.getLogger(__name__)


@dataclass
class Checkpoint:
    learner: Arrays  # weights and optimiser
    random_state: dict[str, Any]
    history: list[dict[str, float]]  # metrics by iteration; row 0 is the untrained network's
    best_iteration: int
    policies: dict[str, Policy]  # untrained, best, latest

    @property
    def iteration(self) -> int:
        return len(self.history) - 1

    def winner(self) -> tuple[int, Policy]:
        """The best validated policy and its iteration.

        A run's last iteration is always validated, but becomes `best` only on the regular grid:
        otherwise where a run once stopped would change what it later picks.
        """
        last_gap = self.history[-1].get(VALIDATION_GAP, float("inf"))
        if last_gap < self.history[self.best_iteration][VALIDATION_GAP]:
            return self.iteration, self.policies["latest"]
        return self.best_iteration, self.policies["best"]


def save_checkpoint(folder: Path, checkpoint: Checkpoint) -> None:
    header = {
        "format": FORMAT,
        "kind": "checkpoint",
        "random_state": checkpoint.random_state,
        "history": checkpoint.history,
        "best_iteration": checkpoint.best_iteration,
        "policies": {name: describe(policy) for name, policy in checkpoint.policies.items()},
    }
    groups = {name: policy.weights for name, policy in checkpoint.policies.items()}
    arrays = {
        f"{group}/{name}": array
        for group, members in {"learner": checkpoint.learner, **groups}.items()
        for name, array in members.items()
    }
    write_arrays(folder / f"iteration-{checkpoint.iteration:07d}.npz", header, arrays)
    for stale in _newest_first(folder)[KEPT:]:
        stale.unlink()


def load_checkpoint(path: Path) -> Checkpoint:
    header, arrays = read_arrays(path, "checkpoint", FORMAT)

    def group(prefix: str) -> Arrays:
        named = ((name.partition("/"), array) for name, array in arrays.items())
        return {name: array for (owner, _, name), array in named if owner == prefix}

    policies = {name: rebuild(about, group(name)) for name, about in header["policies"].items()}
    progress = header["random_state"], header["history"], header["best_iteration"]
    return Checkpoint(group("learner"), *progress, policies)


def latest_checkpoint(folder: Path) -> Checkpoint | None:
    """The newest that is intact. A damaged one is renamed, not deleted."""
    for path in _newest_first(folder):
        try:
            return load_checkpoint(path)
        except DamagedFileError:
            _log.warning("%s is damaged. Going back to the checkpoint before it.", path)
            path.replace(path.with_suffix(".damaged"))
    return None


def _newest_first(folder: Path) -> list[Path]:
    return sorted(folder.glob("iteration-*.npz"), reverse=True)
