"""Lets a workspace move. MLflow stores absolute paths, and has no call that changes them."""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from enero.support.workspace import STATE

_PATHS = {
    "experiments": ("artifact_location",),
    "runs": ("artifact_uri",),
    "logged_models": ("artifact_location",),
    "model_versions": ("source", "storage_location"),
    "model_version_tags": ("value",),
}
_SECONDS_TO_WAIT = 60


def follow_move(state: Path) -> None:
    """A copy is pointed at its own files too, so that `mlflow gc` there spares the original's."""
    here = str(state.resolve() / "artifacts")
    # One who may only read the store uses it as it is.
    with (
        suppress(sqlite3.OperationalError),
        closing(sqlite3.connect(state / "mlflow.db", _SECONDS_TO_WAIT)) as database,
        database,
    ):
        stored = {row[0] for row in database.execute("SELECT artifact_location FROM experiments")}
        for old in (x for x in stored - {here} if x.endswith(f"/{STATE}/artifacts")):
            for table, columns in _PATHS.items():
                for column in columns:
                    database.execute(
                        f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
                        f"WHERE substr({column} || '/', 1, length(:old) + 1) = :old || '/'",
                        {"old": old, "new": here},
                    )
