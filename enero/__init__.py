"""Segment-routing traffic engineering. docs/interface.md lists what is public."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from enero import compat

if TYPE_CHECKING:
    from enero.agents.episode.environment import EpisodeEnv
    from enero.estimation.call import estimate
    from enero.network.plan import Plan
    from enero.planning.planner import Planner, optimize
    from enero.support.errors import InputError

__all__ = ["EpisodeEnv", "InputError", "Plan", "Planner", "estimate", "optimize"]

# Imported on first use, so that `enero --help` loads no compiler.
_HOMES = {
    "EpisodeEnv": "enero.agents.episode.environment",
    "InputError": "enero.support.errors",
    "Plan": "enero.network.plan",
    "Planner": "enero.planning.planner",
    "estimate": "enero.estimation.call",
    "optimize": "enero.planning.planner",
}
compat.install()


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'enero' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
