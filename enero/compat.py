"""Keeps alive the modules that the first release's flows and registered models import.

A workspace has its own copy of those flows. Nothing in enero itself uses these names.
"""

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

# Each old module, and the module that now has its contents.
MOVED = {
    "enero.credentials": "enero.support.errors",
    "enero.extras": "enero.support.errors",
    "enero.formats": "enero.inputs",
    "enero.formats.inputs": "enero.inputs.sources",
    "enero.formats.stored": "enero.support.stored",
    "enero.lifeline": "enero.support.processes",
    "enero.network.errors": "enero.support.errors",
    "enero.report": "enero.review",
    "enero.report.comparison_plot": "enero.evaluation.plots",
    "enero.tracking.comparison": "enero.pipeline.comparison",
    "enero.tracking.promotion": "enero.evaluation.promotion",
    "enero.tracking.training": "enero.pipeline.training",
    "enero.tracking.versions": "enero.tracking.registry.versions",
    "enero.workspace": "enero.support.workspace",
}
_RENAMED = {"tethered": "child_process"}


class _MovedModules:
    """Python's import system asks this for a module that it finds nowhere else."""

    def find_spec(self, name: str, *_: Any) -> ModuleSpec | None:
        loader: Any = self
        return ModuleSpec(name, loader, is_package=True) if name in MOVED else None

    def create_module(self, _: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        new = import_module(MOVED[module.__name__])
        vars(module)["__getattr__"] = lambda name: getattr(new, _RENAMED.get(name) or name)


def install() -> None:
    sys.meta_path.append(_MovedModules())
