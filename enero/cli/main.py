"""The command line. Each command imports what it needs when it runs, so that help is instant."""

import os
import sys
from typing import Annotated

import typer

from enero.cli.adapt import adapt
from enero.cli.analyse import export, failures, inspect, replay, report, rollout, trade_off, what_if
from enero.cli.estimate import estimate
from enero.cli.evaluate import evaluate
from enero.cli.import_model import import_model
from enero.cli.init import init
from enero.cli.lab import lab
from enero.cli.optimize import optimize
from enero.cli.options import GroupedCommand
from enero.cli.project import accept, check, maintain, plan, start
from enero.cli.registry import models, remake, rollback
from enero.cli.servers import schedule, ui
from enero.cli.sweep import sweep
from enero.cli.warm_up import warm_up
from enero.support.errors import InputError, without_secrets

app = typer.Typer(
    help="Plan segment-routing tunnels that unload a network's busiest links.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    start,
    check,
    plan,
    accept,
    maintain,
    optimize,
    inspect,
    estimate,
    failures,
    trade_off,
    what_if,
    replay,
    report,
    export,
    rollout,
    lab,
    evaluate,
    adapt,
    import_model,
    init,
    sweep,
    ui,
    schedule,
    models,
    remake,
    rollback,
    warm_up,
):
    app.command(cls=GroupedCommand)(command)


def _show_version(wanted: bool) -> None:
    if wanted:
        from enero.support.version import full_version

        typer.echo(full_version())
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show enero's version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("MLFLOW_LOGGING_LEVEL", "WARNING")
    try:
        app(prog_name="enero")
    except InputError as error:
        print(without_secrets(f"Error: {error}"), file=sys.stderr)
        sys.exit(2)
