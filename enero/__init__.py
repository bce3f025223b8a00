"""Segment-routing traffic engineering. The names in `__all__` are the whole public interface."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from enero.episode.environment import EpisodeEnv
    from enero.network.errors import InputError
    from enero.network.plan import Plan
    from enero.planning.planner import Planner, optimize

__all__ = ["EpisodeEnv", "InputError", "Plan", "Planner", "optimize"]

# Imported on first use, so that `enero --help` loads no compiler.
_HOMES = {
    "EpisodeEnv": "enero.episode.environment",
    "InputError": "enero.network.errors",
    "Plan": "enero.network.plan",
    "Planner": "enero.planning.planner",
    "optimize": "enero.planning.planner",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'enero' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
