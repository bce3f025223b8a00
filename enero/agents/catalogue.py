"""Agents by name, and the file that holds a trained one."""

from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from enero.agents.picker.policy import Picker
from enero.agents.protocol import Learner, Policy
from enero.episode.batch import EpisodeRules
from enero.formats.stored import Arrays, DamagedFileError, read_arrays, write_arrays
from enero.network.errors import InputError

if TYPE_CHECKING:
    from enero.settings import Settings

FORMAT = 1

# Imported on use: a learner brings TensorFlow, which planning must not load.
_POLICIES = {"price": "enero.agents.price.policy:PricePolicy"}
_LEARNERS = {"price": "enero.agents.price.learner:PriceLearner"}


@dataclass(frozen=True)
class Model:
    """Two networks, trained side by side: an agent's policy for the episode, and the picker."""

    policy: Policy
    picker: Picker

    @property
    def weights(self) -> Arrays:
        return self.policy.weights | self.picker.weights

    @property
    def description(self) -> dict[str, Any]:
        """With the weights, all that `rebuild` needs."""
        return {"agent": self.policy.agent, "episode": self.policy.rules._asdict()}


def new_learner(settings: "Settings") -> Learner:
    return _imported(_LEARNERS[settings.agent.name])(settings)


def rebuild(description: dict[str, Any], weights: Arrays) -> Model:
    if description["agent"] not in _POLICIES:
        raise InputError(f"This enero has no agent {description['agent']!r}. Upgrade enero.")
    picker, rules = Picker(weights), EpisodeRules(**description["episode"])
    own = {name: array for name, array in weights.items() if name not in picker.weights}
    return Model(_imported(_POLICIES[description["agent"]])(rules, own), picker)


def save_model(path: Path, model: Model, **extra: Any) -> None:
    write_arrays(
        path, {"format": FORMAT, "kind": "model", **model.description, **extra}, model.weights
    )


def load_model(path: Path) -> Model:
    """From a model file, a run's `models` folder or a registered model's folder."""
    inside = [path / name for name in ("policy.npz", "artifacts/policy.npz")]
    return read_model(next((file for file in inside if file.is_file()), path))[0]


def read_model(path: Path) -> tuple[Model, dict[str, Any]]:
    """The model, and the header that it was saved with."""
    header, weights = read_arrays(path, "model", FORMAT)
    try:
        if not all(np.isfinite(array).all() for array in weights.values()):
            raise ValueError("weights that are not finite")
        return rebuild(header, weights), header
    except (KeyError, TypeError, ValueError) as error:
        raise DamagedFileError(f"{path}: The model is unusable ({error}). Give another.") from None


def _imported(name: str) -> Any:
    module, attribute = name.split(":")
    return getattr(import_module(module), attribute)
