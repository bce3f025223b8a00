"""`enero models` and `enero rollback`."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option, echo

from enero.cli import options
from enero.extras import require_pipeline
from enero.network.errors import InputError
from enero.workspace import STATE, find_workspace, has_store

if TYPE_CHECKING:
    from enero.tracking.registry import Registry

Name = Annotated[str | None, Option(help="In the registry. By default, the general model.")]


def models(name: Name = None, as_json: options.Json = False) -> None:
    """List a registered model's versions, with their scores and decisions."""
    with _open(name, "enero models") as registry:
        from enero.tracking.versions import list_versions, other_names

        versions, others = list_versions(registry), other_names(registry)
    if as_json:
        echo(json.dumps({"name": registry.name, "versions": versions, "others": others}, indent=2))
        return
    echo(f"{'Version':8}{'Alias':10}{'Created (UTC)':18}{'Agent':9}{'Gap':>7} {'':8}Decision")
    for row in versions:
        gap = "" if row["gap"] is None else f"{row['gap']:7.2%} {row['scored_on']}"
        echo(
            f"{row['version']:<8}{','.join(row['aliases']):10}{row['created']:18}"
            f"{row['agent'] or '':9}{gap:16}{row['decision'] or ''}"
        )
    if not versions:
        echo(f"The model {registry.name!r} has no version yet.")
    if others:
        echo(f"Other models, for --name: {', '.join(others)}")


def rollback(name: Name = None) -> None:
    """Make the previous champion champion again. Doing it twice undoes it."""
    with _open(name, "enero rollback") as registry:
        from enero.tracking.versions import roll_back

        echo("The champion is now {}. It was {}.".format(*roll_back(registry)))


@contextmanager
def _open(name: str | None, purpose: str) -> Iterator["Registry"]:
    require_pipeline(purpose)
    workspace = find_workspace() or Path.cwd()
    if not has_store(workspace):
        raise InputError(
            "There is no MLflow store here. Run in a workspace, or set MLFLOW_TRACKING_URI."
        )
    from enero.settings import load_settings
    from enero.tracking.registry import Registry
    from enero.tracking.store import explaining_failures

    if name is None:
        parameters = workspace / "params.yaml"
        name = load_settings(parameters).tracking.model if parameters.exists() else "enero"
    with explaining_failures():
        yield Registry(workspace / STATE, name)
