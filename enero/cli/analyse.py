"""The commands that ask about a network or a plan. Each is the Python call of the same name."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option, echo

import enero
from enero.cli.filling import project_here, router_options
from enero.cli.options import (
    Json,
    PlanArgument,
    Ticket,
    TopologyArgument,
    TrafficArgument,
    Window,
    with_options,
)
from enero.cli.output import MISSED, show
from enero.cli.startup import start_kernels
from enero.cli.waiting import showing_progress
from enero.model.request import OPTIONS, REVIEW_OPTIONS
from enero.support.text import printable

InventoryFile = Annotated[
    Path | None, Option(help="Loopbacks, SIDs, colours and interfaces, as YAML.")
]
_NO_TRADE_OFF = "failure_target", "intact_only"
Folder = Annotated[Path | None, Option("--output", "-o", help="The folder to fill.")]


@contextmanager
def routing_traffic() -> Iterator[None]:
    with showing_progress():
        start_kernels()
        yield


@with_options("routing", "from_plan")
def inspect(
    topology: TopologyArgument,
    traffic: Annotated[str | None, Argument(help="A file, a folder of them, or gravity.")] = None,
    as_json: Json = False,
    measured: Annotated[
        str | None, Option(help="The links' measured loads, to set beside the model's.")
    ] = None,
    measured_unit: Annotated[
        str | None, Option(help="Of measured loads that name none, such as Mbps or B/s.")
    ] = None,
    **options: Any,
) -> None:
    """Show what was read, and every assumption made."""
    options |= {"measured": measured, "measured_unit": measured_unit}
    answer = enero.inspect(topology, traffic, **options)
    echo(answer.to_json() if as_json else str(answer))


@with_options(*REVIEW_OPTIONS)
def failures(
    topology: TopologyArgument,
    traffic: TrafficArgument,
    plan: PlanArgument,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Show the MLU after each failure, with a plan and without."""
    with routing_traffic():
        answer = enero.failures(topology, traffic, plan, **options)
    show(answer, as_json)


@with_options(*REVIEW_OPTIONS)
def report(
    topology: TopologyArgument,
    traffic: TrafficArgument,
    plan: PlanArgument,
    output: Annotated[Path, Option("--output", "-o", help="The page.")] = Path("report.html"),
    csv: Annotated[Path | None, Option(help="A folder for the page's tables as CSV.")] = None,
    title: Annotated[
        str | None, Option(help="By default, the plan's and the topology's names.")
    ] = None,
    ticket: Ticket = None,
    window: Window = None,
    lab: Annotated[Path | None, Option(help="The folder that `enero lab -o` filled.")] = None,
    **options: Any,
) -> None:
    """Write a plan as a change paper in HTML: a verdict, the rollout, maps, links and failures."""
    options |= {"title": title, "ticket": ticket, "window": window, "lab": lab}
    options["sites"] = (project := project_here()) and project.groups.sites
    with routing_traffic():
        answer = enero.report(topology, traffic, plan, output=output, csv=csv, **options)
    show(answer)


@with_options(*(x for x in OPTIONS if OPTIONS[x].group != "Goal" and x not in _NO_TRADE_OFF))
def trade_off(
    topology: TopologyArgument,
    traffic: TrafficArgument,
    output: Annotated[Path, Option("--output", "-o", help="The plot: .png, .svg or .pdf.")] = Path(
        "trade-off.png"
    ),
    as_json: Json = False,
    **options: Any,
) -> None:
    """Show the lowest MLU, intact and in the worst failure, for 0, 1, 2 … changes, and plot it."""
    with routing_traffic():
        answer = enero.trade_off(topology, traffic, output=output, **options)
    show(answer, as_json)
    echo(f"Wrote {output}", err=True)


def _repeated(text: str) -> Any:
    return Option(help=f"{text} Repeat it for each.")


@with_options(*OPTIONS)
def what_if(
    topology: TopologyArgument,
    traffic: TrafficArgument,
    add_link: Annotated[
        list[str] | None, _repeated("Its capacity and any metric: 'Paris - Lyon=100G,20'.")
    ] = None,
    capacity: Annotated[list[str] | None, _repeated("A new one: 'Paris - Lyon=400G'.")] = None,
    metric: Annotated[
        list[str] | None, _repeated("A new one: 'Paris - Lyon=20', or with -> one way.")
    ] = None,
    growth: Annotated[
        list[str] | None, _repeated("Of all traffic, as 30% or 2x, or of a site's, as 'ams*=50%'.")
    ] = None,
    yearly_growth: Annotated[
        list[str] | None, _repeated("Likewise, for a capacity plan by quarter.")
    ] = None,
    quarters: Annotated[int | None, Option(help="Of that plan. By default 4.")] = None,
    prices: Annotated[
        str | None, Option(help="A YAML file of what upgrades cost, and of links to build.")
    ] = None,
    target_mlu: Annotated[
        float | None, Option(help="Above this, you would buy capacity. By default 1.")
    ] = None,
    failure_target: Annotated[
        float | None, Option(help="The same in any single failure. By default 1.")
    ] = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Try changes to the network or its traffic; show the room for growth, and what to upgrade."""
    options |= {"add_link": add_link, "capacity": capacity, "metric": metric}
    options |= {"growth": growth, "yearly_growth": yearly_growth}
    options |= {"quarters": quarters, "prices": prices}
    options |= {"target_mlu": target_mlu, "failure_target": failure_target}
    with routing_traffic():
        answer = enero.what_if(topology, traffic, **options)
    show(answer, as_json)


@with_options(*OPTIONS)
def replay(
    topology: TopologyArgument,
    traffic: TrafficArgument,
    window: Annotated[int, Option(help="Plan for so many of the latest matrices.")] = 1,
    output: Annotated[Path, Option("--output", "-o", help="The plot: .png, .svg or .pdf.")] = Path(
        "replay.png"
    ),
    as_json: Json = False,
    **options: Any,
) -> None:
    """Plan a series matrix by matrix, apply each plan to the next matrix, and plot the result."""
    with routing_traffic():
        answer = enero.replay(topology, traffic, window=window, output=output, **options)
    show(answer, as_json)
    echo(f"Wrote {output}", err=True)


@with_options("liveness")
def rollout(
    topology: TopologyArgument,
    traffic: TrafficArgument,
    plan: PlanArgument,
    to: Annotated[
        str | None, Option(help="frr, iosxr, junos, iosxr-srv6, junos-srv6 or linux.")
    ] = None,
    inventory: InventoryFile = None,
    output: Folder = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Order a plan's changes safely, with each step's loads, check commands and way back."""
    options |= {"to": to, "inventory": inventory, "output": output}
    options |= router_options(options, topology) if to or inventory or output else {}
    with routing_traffic():
        answer = enero.rollout(topology, traffic, plan, **options)
    if answer.is_safe:
        show(answer, as_json)
        return
    echo(f"Error: {printable(str(answer))}{' Nothing was written.' if output else ''}", err=True)
    if as_json:
        echo(answer.to_json())
    raise Exit(MISSED)


@with_options("liveness")
def export(
    plan: PlanArgument,
    to: Annotated[
        str | None, Option(help="frr, iosxr, junos, iosxr-srv6, junos-srv6, linux or containerlab.")
    ] = None,
    inventory: InventoryFile = None,
    output: Folder = None,
    template: Annotated[
        Path | None, Option(help="Only write an inventory to fill in, to this new file.")
    ] = None,
    topology: Annotated[
        str | None,
        Option(help="For containerlab, the network. For --template, a router's database."),
    ] = None,
    **options: Any,
) -> None:
    """Write a plan's tunnels and metric changes as router configuration, and their removal."""
    options |= {"to": to, "inventory": inventory, "output": output}
    options |= {} if template or topology or to == "containerlab" else router_options(options, None)
    if (template or to == "containerlab") and (project := project_here()):
        topology = topology or project.topology
    show(enero.export_plan(plan, template=template, topology=topology, **options))
