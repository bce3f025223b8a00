"""`enero optimize`."""

from pathlib import Path
from typing import Annotated

from typer import Option, echo

from enero.cli import options
from enero.cli.output import save, show_notes
from enero.cli.reading import TopologyArgument, TrafficArgument, with_reading
from enero.cli.startup import start_kernels
from enero.formats.reading import AS_WRITTEN, Reading


@with_reading
def optimize(
    topology: TopologyArgument,
    traffic: TrafficArgument,
    routing: options.Routing = "ecmp",
    method: Annotated[
        str, Option(help="full, policy, search, greedy, steepest, annealing, exact or igp.")
    ] = "full",
    model: options.Model = None,
    max_tunnels: options.MaxTunnels = None,
    target_mlu: options.TargetMlu = None,
    from_plan: options.FromPlan = None,
    max_changes: Annotated[
        int | None, Option(help="With --from: tunnels added, changed or removed, at most.")
    ] = None,
    protect: options.Protect = False,
    constraints: options.Constraints = None,
    time_limit: Annotated[float | None, Option(help="Seconds to spend, at most.")] = None,
    gap: Annotated[
        float | None,
        Option(
            help="Stop this close to the bound. By default 0.005, or 0.0001 with --max-tunnels."
        ),
    ] = None,
    max_midpoints: options.MaxMidpoints = 2,
    seed: options.Seed = 0,
    as_json: options.Json = False,
    output: Annotated[Path | None, Option("--output", "-o", help="Save the plan here.")] = None,
    reading: Reading = AS_WRITTEN,
) -> None:
    """Plan tunnels for a matrix, or one set for a series. Ctrl-C gives the best plan so far."""
    start_kernels()
    from enero.cli.summary import plan_summary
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
        protect=protect,
        constraints=constraints,
        time_limit=time_limit,
        gap=gap,
        max_midpoints=max_midpoints,
        seed=seed,
        **vars(reading),
    )
    show_notes(plan.warnings)
    echo(plan.to_json() if as_json else plan_summary(plan))
    if output:
        save(output, (plan.to_json() + "\n").encode(), (topology, traffic, constraints))
