"""`enero optimize`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

from enero.network.errors import InputError


def optimize(
    topology: Annotated[str, Argument(help="A REPETITA .graph file.")],
    traffic: Annotated[str, Argument(help="A REPETITA .demands file.")],
    routing: Annotated[str, Option(help="ecmp or single.")] = "ecmp",
    method: Annotated[str, Option(help="policy.")] = "policy",
    model: Annotated[str | None, Option(help="A model file or an MLflow URI.")] = None,
    as_json: Annotated[bool, Option("--json", help="Print the plan as JSON.")] = False,
    output: Annotated[Path | None, Option("--output", "-o", help="Save the plan here.")] = None,
) -> None:
    """Plan tunnels for a topology and its traffic."""
    from enero.cli.summary import plan_summary
    from enero.formats.stored import write_bytes
    from enero.planning import planner

    plan = planner.optimize(topology, traffic, routing=routing, method=method, model=model)
    for warning in plan.warnings:
        echo(f"Note: {warning}", err=True)
    echo(plan.to_json() if as_json else plan_summary(plan))
    if output:
        try:
            write_bytes(output, (plan.to_json() + "\n").encode())
        except OSError as error:
            raise InputError(f"{output}: {error.strerror}. Give -o a file to write.") from None
