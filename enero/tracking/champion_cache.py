"""A copy of the workspace's champion, because importing MLflow takes longer than planning.

The copy counts only while the store is as it was when the copy was made, so an alias that was
moved by hand is never missed.
"""

import os
from pathlib import Path

from enero.agents.catalogue import Model, read_model, save_model
from enero.support.errors import InputError

_FILE = "champion.npz"


def cache_model(state: Path, model: Model, uri: str) -> None:
    if stamp := _store_stamp(state):
        save_model(state / _FILE, model, uri=uri, store=stamp)


def cached_champion(state: Path) -> tuple[Model, str] | None:
    try:
        model, header = read_model(state / _FILE)
    except InputError:
        return None
    return (model, header["uri"]) if header["store"] == _store_stamp(state) else None


def _store_stamp(state: Path) -> list[list[int]]:
    """Empty where the store is elsewhere, and so cannot be watched."""
    files = [] if os.environ.get("MLFLOW_TRACKING_URI") else sorted(state.glob("mlflow.db*"))
    return [[status.st_mtime_ns, status.st_size] for status in map(Path.stat, files)]
