"""Finds the policy to plan with, and says where it came from."""

import os
import re
from pathlib import Path

from enero.agents.catalogue import load_policy
from enero.agents.mirror import read_mirror
from enero.agents.protocol import Policy
from enero.extras import require_pipeline
from enero.network.errors import InputError
from enero.workspace import STATE, find_workspace

_URI = re.compile(r"[a-z][a-z0-9+.-]+:/")


def find_policy(model: str | os.PathLike[str] | None) -> tuple[Policy, str]:
    """A file, an MLflow URI or, by default, the workspace's champion."""
    if model is None:
        if found := _champion():
            return found
        raise InputError("There is no champion here. Run `make run` first, or give --model.")
    if isinstance(model, str) and _URI.match(model):
        return _from_mlflow(model)
    return load_policy(Path(model)), str(model)


def _champion() -> tuple[Policy, str] | None:
    workspace = find_workspace()
    if workspace is None or not _has_store(workspace):
        return None
    found = read_mirror(workspace / STATE)
    if found is None:
        require_pipeline("Finding this workspace's champion")
        from enero.settings import load_settings
        from enero.tracking.registry import Registry

        name = load_settings(workspace / "params.yaml").tracking.model
        found = Registry(workspace / STATE, name).mirror_champion()
    return found and (found[0], f"{found[1]} (champion)")


def _from_mlflow(uri: str) -> tuple[Policy, str]:
    require_pipeline("A model URI")
    workspace = find_workspace() or Path.cwd()
    if uri.startswith(("models:", "runs:")) and not _has_store(workspace):
        raise InputError(
            f"{uri}: There is no MLflow store here. Run in a workspace, or set MLFLOW_TRACKING_URI."
        )
    from enero.tracking.registry import fetch_policy

    return fetch_policy(workspace / STATE, uri)


def _has_store(workspace: Path) -> bool:
    return bool(os.environ.get("MLFLOW_TRACKING_URI")) or (workspace / STATE / "mlflow.db").exists()
