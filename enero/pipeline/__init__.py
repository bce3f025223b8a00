"""All that `flows/` may import. Workspaces keep their own copy of the flows, so these names stay.

Each stage is a function of the settings and a `Runner`, and works on the files of the current
folder. The flows add only what Prefect does: tasks, retries, logs and schedules.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from enero.support.errors import InputError, suggestion, without_secrets
from enero.support.workspace import configure_pipeline as configure

if TYPE_CHECKING:
    from enero.pipeline.comparison import compare
    from enero.pipeline.evaluation import evaluate
    from enero.pipeline.preparation import prepare
    from enero.pipeline.promotion import promote
    from enero.pipeline.reproduction import reproduce
    from enero.pipeline.runner import Runner, run_command, run_stage
    from enero.pipeline.scheduling import run_scheduled
    from enero.pipeline.sweeping import sweep
    from enero.pipeline.training import train
    from enero.pipeline.validation import validate
    from enero.settings import Settings, load_settings

__all__ = [
    "InputError",
    "Runner",
    "Settings",
    "compare",
    "configure",
    "evaluate",
    "load_settings",
    "prepare",
    "promote",
    "reproduce",
    "run_command",
    "run_scheduled",
    "run_stage",
    "suggestion",
    "sweep",
    "train",
    "validate",
    "without_secrets",
]

# Imported on first use: `configure` must come before any tool, and a stage loads only its own.
_MODULES = {
    "Runner": "enero.pipeline.runner",
    "Settings": "enero.settings",
    "compare": "enero.pipeline.comparison",
    "evaluate": "enero.pipeline.evaluation",
    "load_settings": "enero.settings",
    "prepare": "enero.pipeline.preparation",
    "promote": "enero.pipeline.promotion",
    "reproduce": "enero.pipeline.reproduction",
    "run_command": "enero.pipeline.runner",
    "run_scheduled": "enero.pipeline.scheduling",
    "run_stage": "enero.pipeline.runner",
    "sweep": "enero.pipeline.sweeping",
    "train": "enero.pipeline.training",
    "validate": "enero.pipeline.validation",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)
