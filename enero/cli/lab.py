"""`enero lab`"""

from pathlib import Path
from typing import Annotated, Any

from typer import Exit, Option

import enero
from enero.cli.analyse import routing_traffic
from enero.cli.filling import project_here, router_options
from enero.cli.options import Json, PlanArgument, TopologyArgument, TrafficArgument, with_options
from enero.cli.output import MISSED, show
from enero.model.request import REVIEW_OPTIONS


@with_options(*REVIEW_OPTIONS)
def lab(
    topology: TopologyArgument,
    traffic: TrafficArgument,
    plan: PlanArgument,
    to: Annotated[
        str | None,
        Option(help="frr for MPLS, or linux for SRv6. By default, as the inputs have it."),
    ] = None,
    inventory: Annotated[
        Path | None, Option(help="The routers' own values. The lab makes up all others.")
    ] = None,
    config: Annotated[
        Path | None, Option(help="Load the files of this rollout, and not newly written ones.")
    ] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", help="A folder for the result and what it came from.")
    ] = None,
    every_failure: Annotated[
        bool, Option("--every-failure", help="And not only the few that test the most.")
    ] = False,
    debian: Annotated[
        str | None, Option(help="The release whose FRR and Linux to run. By default trixie.")
    ] = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Rehearse a plan's rollout, failures and way back with packets, on virtual FRR routers."""
    options |= {"inventory": inventory, "config": config, "output": output, "debian": debian}
    options |= {"to": to, "every_failure": every_failure}
    project = project_here()
    if project and project.vendor in ("frr", "linux") and to in (None, project.vendor):
        own = router_options(options, topology)
        options |= {"to": own["to"], "inventory": own["inventory"]}
    elif project and project.is_srv6:
        options["to"] = to or "linux"
    with routing_traffic():
        answer = enero.rehearse(topology, traffic, plan, **options)
    show(answer, as_json)
    if not answer.agrees:
        raise Exit(MISSED)
