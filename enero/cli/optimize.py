"""`enero optimize`."""

from pathlib import Path
from typing import Annotated

from typer import Option, echo

from enero.cli import options
from enero.cli.options import TopologyArgument, TrafficArgument, with_reading
from enero.cli.output import save, show_notes
from enero.cli.startup import sharing_first_compilation, start_kernels
from enero.cli.waiting import showing_progress
from enero.inputs.options import AS_WRITTEN, Reading
from enero.network.plan import MetricChange, Plan, Protection, Tunnel
from enero.support.text import printable

_SHOWN = 10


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
    failure_target: options.FailureTarget = None,
    fail: options.Fail = None,
    scenarios: options.Scenarios = None,
    liveness: options.Liveness = False,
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
    max_metric_changes: options.MaxMetricChanges = 0,
    asymmetric_metrics: options.AsymmetricMetrics = False,
    adjacency_segments: options.AdjacencySegments = False,
    max_paths: options.MaxPaths = 1,
    balance: options.Balance = False,
    threads: options.Threads = None,
    reading: Reading = AS_WRITTEN,
) -> None:
    """Plan for a matrix, or make one plan for a series. Ctrl-C gives the best plan so far."""
    later = ["metrics"] * bool(max_metric_changes or protect or failure_target) + [
        "shortening",
        "large",
        "rarer",
    ]
    with showing_progress(), sharing_first_compilation(*later):
        start_kernels()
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
            failure_target=failure_target,
            fail=fail,
            scenarios=scenarios,
            liveness=liveness,
            constraints=constraints,
            time_limit=time_limit,
            gap=gap,
            max_midpoints=max_midpoints,
            seed=seed,
            max_metric_changes=max_metric_changes,
            asymmetric_metrics=asymmetric_metrics,
            adjacency_segments=adjacency_segments,
            max_paths=max_paths,
            balance=balance,
            threads=threads,
            **vars(reading),
        )
    show_notes(plan.warnings)
    echo(plan.to_json() if as_json else plan_summary(plan))
    if output:
        save(
            output,
            (plan.to_json() + "\n").encode(),
            (topology, traffic, constraints, scenarios, *reading.files),
        )


def plan_summary(plan: Plan) -> str:
    series = f" (the worst of {plan.matrices} matrices)" if plan.matrices > 1 else ""
    failed, before = plan.protection, plan.mlu_before
    if plan.mlu_deployed is not None:
        before, series = (
            plan.mlu_deployed,
            f"{series} (from what is deployed; IGP routing has {before:.4f})",
        )
    lines = [
        f"MLU      {before:.4f} -> {plan.mlu_after:.4f}{series}",
        *(
            [f"Failure  {failed.mlu_before:.4f} -> {failed.mlu_after:.4f} ({_worst(failed)})"]
            if failed
            else []
        ),
        *(
            [f"Range    {x.mlu_low:.4f} to {x.mlu_high:.4f}, since the traffic is an estimate"]
            if (x := plan.estimate) and plan.matrices > 1
            else []
        ),
        f"Bound    {plan.lower_bound:.4f} (gap {plan.gap:.2%})",
        f"Method   {plan.method}, {plan.routing} routing, {sum(plan.seconds.values()):.2f} s",
        *([f"Model    {plan.model}"] if plan.model else []),
        *_metrics(plan),
        f"Tunnels  {_count(plan.tunnels)}",
    ]
    lines += _listing(plan, plan.tunnels) if plan.changes is None else []
    for verb, tunnels in vars(plan.changes).items() if plan.changes else ():
        lines += [f"{verb.title():9}{_count(tunnels)}", *_listing(plan, tunnels)]
    return "\n".join(lines + [f"Advice   {printable(line)}" for line in plan.advice])


def _worst(protection: Protection) -> str:
    count = len(getattr(protection, "unsurvivable", ()))
    return "the worst" + f", but for {count} that no routing survives" * bool(count)


def _count(tunnels: tuple[Tunnel, ...]) -> int:
    return sum(bool(tunnel.via) for tunnel in tunnels)


def _metrics(plan: Plan) -> list[str]:
    if not (plan.rollout or plan.metric_changes):
        return []
    changed = {change.link for step in plan.rollout for change in step.metric_changes}
    count = sum(bool(step.metric_changes) for step in plan.rollout)
    lines = [f"Metrics  {count} to change" + ", in this order" * bool(count)]
    for number, step in enumerate(plan.rollout, start=1):
        lines.append(f"  {number}. {_described(plan, step.metric_changes)}  (MLU {step.mlu:.4f})")
    if kept := sum(change.link not in changed for change in plan.metric_changes):
        lines.append(f"  Deployed changes that stay, by direction: {kept}")
    return lines


def _described(plan: Plan, changes: tuple[MetricChange, ...]) -> str:
    if not changes:
        return "the tunnels"
    first, arrow = changes[0], " <-> " if len(changes) > 1 else " -> "
    before = " and ".join(dict.fromkeys(str(change.before) for change in changes))
    ends = arrow.join(map(printable, (first.source, first.destination)))
    alike = sum((x.source, x.destination) == (first.source, first.destination) for x in plan.links)
    ends += f" (link {first.link})" * (alike > 1)
    return f"{ends}: {before} to {first.after}"


def _listing(plan: Plan, tunnels: tuple[Tunnel, ...]) -> list[str]:
    lines = [f"  {_route(plan, tunnel)}  ({_figures(tunnel)})" for tunnel in tunnels[:_SHOWN]]
    if len(tunnels) > _SHOWN:
        lines.append(f"  and {len(tunnels) - _SHOWN} smaller; --json or -o gives them all")
    return lines


def _figures(tunnel: Tunnel) -> str:
    share = f"{100 * tunnel.share:g}%: " * (tunnel.share != 1)
    if tunnel.delay_after is None:
        return f"{share}{tunnel.volume:g}"
    return f"{share}{tunnel.volume:g}; {tunnel.delay_before:.1f} to {tunnel.delay_after:.1f} ms"


def _route(plan: Plan, tunnel: Tunnel) -> str:
    """An adjacency segment is an arrow with its link's number."""
    text = printable(here := tunnel.source)
    for stop in (*tunnel.via, tunnel.destination):
        link = None if isinstance(stop, str) else plan.links[stop.link]
        if (node := link.source if link else str(stop)) != here:
            text += f" -> {printable(here := node)}"
        if link and not isinstance(stop, str):
            text += f" =link {stop.link}=> {printable(here := link.destination)}"
    return text
