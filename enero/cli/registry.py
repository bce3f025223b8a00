"""`enero models` and `enero rollback`."""

import json
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option, echo

from enero.cli import options
from enero.support.errors import InputError, require_pipeline
from enero.support.workspace import STATE, find_workspace, has_store

if TYPE_CHECKING:
    from enero.tracking.registry import Registry

Name = Annotated[str | None, Option(help="In the registry. By default, the general model.")]


def models(name: Name = None, as_json: options.Json = False) -> None:
    """List a registered model's versions, with their scores and decisions.

    It also makes every version safe from `mlflow gc`.
    """
    with _open(name, "enero models") as registry:
        from enero.tracking.registry.versions import list_versions, other_names

        versions, others = list_versions(registry), other_names(registry)
    if as_json:
        echo(json.dumps({"name": registry.name, "versions": versions, "others": others}, indent=2))
        return
    echo(f"{'Version':8}{'Alias':10}{'Created (UTC)':18}{'Agent':9}{'Gap':>7} {'':8}Decision")
    shown = next((row["dataset"] for row in versions if row["comparable"]), None)
    for row in versions:
        gap = "" if row["gap"] is None else "     other data"
        if shown in row["gaps"]:
            gap = f"{row['gaps'][shown]:7.2%} {row['scored_on']}"
        echo(
            f"{row['version']:<8}{','.join(row['aliases']):10}{row['created']:18}"
            f"{row['agent'] or '':9}{gap:16}{row['decision'] or ''}"
        )
    for line in _remarks(versions, shown):
        echo(line)
    if not versions:
        echo(f"The model {registry.name!r} has no version yet.")
    if others:
        echo(f"Other models, for --name: {', '.join(others)}")


def _remarks(versions: list[dict[str, Any]], shown: str | None) -> Iterator[str]:
    """The scores that the column of gaps leaves out, a line for each dataset; then lost files."""
    elsewhere = defaultdict(list)
    for row in versions:
        unnamed = {f"of version {row['version']}": row["gap"]} if row["gap"] is not None else {}
        for dataset, gap in (row["gaps"] or unnamed).items():
            if dataset != shown:
                elsewhere[row["scored_on"], dataset].append(f"version {row['version']} {gap:.2%}")
    for (split, dataset), gaps in elsewhere.items():
        yield f"On the {split} data {dataset}, not comparable with other gaps: {', '.join(gaps)}."
    for row in versions:
        if row["files"] == "lost":
            yield (
                f"The files of version {row['version']} are gone, so it cannot plan or be "
                "compared. Restore them from a backup, or promote the same weights again."
            )


def rollback(name: Name = None) -> None:
    """Make the previous champion champion again. Doing it twice undoes it."""
    with _open(name, "enero rollback") as registry:
        from enero.tracking.registry.versions import roll_back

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
