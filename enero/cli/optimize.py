"""`enero optimize`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

from enero.cli.startup import start_kernels
from enero.network.errors import InputError


def optimize(
    topology: Annotated[str, Argument(help="A REPETITA .graph file.")],
    traffic: Annotated[str, Argument(help="A REPETITA .demands file.")],
    routing: Annotated[str, Option(help="ecmp or single.")] = "ecmp",
    method: Annotated[
        str, Option(help="full, policy, search, greedy, steepest, annealing, exact or igp.")
    ] = "full",
    model: Annotated[
        str | None,
        Option(help="A file or an MLflow URI. By default the champion, or the shipped model."),
    ] = None,
    max_tunnels: Annotated[int | None, Option(help="The lowest MLU with at most so many.")] = None,
    target_mlu: Annotated[float | None, Option(help="The fewest tunnels that reach it.")] = None,
    from_plan: Annotated[
        str | None, Option("--from", help="The plan that is deployed now.")
    ] = None,
    max_changes: Annotated[
        int | None, Option(help="With --from: tunnels added, changed or removed, at most.")
    ] = None,
    time_limit: Annotated[float | None, Option(help="Seconds to spend, at most.")] = None,
    gap: Annotated[
        float | None,
        Option(
            help="Stop this close to the bound. By default 0.005, or 0.0001 with --max-tunnels."
        ),
    ] = None,
    max_midpoints: Annotated[int, Option(help="In one tunnel: 1 or 2.")] = 2,
    seed: Annotated[int, Option(help="Of the search's random choices.")] = 0,
    as_json: Annotated[bool, Option("--json", help="Print the plan as JSON.")] = False,
    output: Annotated[Path | None, Option("--output", "-o", help="Save the plan here.")] = None,
) -> None:
    """Plan tunnels for a topology and its traffic. Ctrl-C gives the best plan so far."""
    start_kernels()
    from enero.cli.summary import plan_summary
    from enero.formats.stored import write_bytes
    from enero.planning import planner

    plan = planner.optimize(
        topology,
        traffic,
        routing=routing,
        model=model,
        method=method,
        max_tunnels=max_tunnels,
        target_mlu=target_mlu,
        from_plan=from_plan,
        max_changes=max_changes,
        time_limit=time_limit,
        gap=gap,
        max_midpoints=max_midpoints,
        seed=seed,
    )
    for warning in plan.warnings:
        echo(f"Note: {warning}", err=True)
    echo(plan.to_json() if as_json else plan_summary(plan))
    if output:
        try:
            write_bytes(output, (plan.to_json() + "\n").encode())
        except OSError as error:
            raise InputError(f"{output}: {error.strerror}. Give -o a file to write.") from None
