"""Agents by name, and the file that holds a trained one."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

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


def new_learner(settings: "Settings") -> Learner:
    return _imported(_LEARNERS[settings.agent.name])(settings)


def describe(policy: Policy) -> dict[str, Any]:
    """With its weights, all that `rebuild` needs."""
    return {"agent": policy.agent, "episode": policy.rules._asdict()}


def rebuild(description: dict[str, Any], weights: Arrays) -> Policy:
    if description["agent"] not in _POLICIES:
        raise InputError(f"This enero has no agent {description['agent']!r}. Upgrade enero.")
    rules = EpisodeRules(**description["episode"])
    return _imported(_POLICIES[description["agent"]])(rules, weights)


def save_policy(path: Path, policy: Policy, **extra: Any) -> None:
    write_arrays(
        path, {"format": FORMAT, "kind": "model", **describe(policy), **extra}, policy.weights
    )


def load_policy(path: Path) -> Policy:
    """From a model file, a run's `models` folder or a registered model's folder."""
    inside = [path / name for name in ("policy.npz", "artifacts/policy.npz")]
    return read_policy(next((file for file in inside if file.is_file()), path))[0]


def read_policy(path: Path) -> tuple[Policy, dict[str, Any]]:
    """The policy, and the header that it was saved with."""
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
