"""A network as a containerlab of FRR routers, with addresses of its own and a plan's files."""

from dataclasses import replace
from pathlib import Path

from enero.export.inventory import Inventory
from enero.export.lab_network import lab_network
from enero.export.metrics import metric_settings, order_lines
from enero.export.policies import adjacency_keys, head_ends
from enero.export.vendors import TEMPLATES, VENDORS
from enero.inputs.placed_metrics import placed_metrics
from enero.inputs.plans import steps_as_listed
from enero.model.plan import Plan
from enero.model.topology import Topology
from enero.support.errors import InputError, Limit, errors_at

_ROUTERS = Limit(250, "routers in a lab", "Give a part of the network")
_FRR_VERSION = 10, 2  # of the image


def lab_files(topology: Topology, plan: Plan) -> dict[Path, str]:
    """The routers start with IGP routing. Each has the plan's files under /plan."""
    _ROUTERS.check(topology.node_count, "--topology")
    if adjacency_keys(plan):
        raise InputError(
            f"{plan.place}: FRR chooses its own adjacency SIDs. Plan without --adjacency-segments."
        )
    if plan.deployed:  # the lab has none of that, so every change gets a file
        plan = replace(plan, changes=None, deployed=None)
        plan = replace(plan, rollout=steps_as_listed(plan))
    plan = replace(plan, changes=None)
    placed_metrics(plan, topology)  # refuses a plan for other metrics
    with errors_at("--topology"):
        network = lab_network(topology, plan, _FRR_VERSION, keeps_labels=True)

    def render(template: str) -> str:
        return TEMPLATES.get_template(f"containerlab.{template}.j2").render(network=network)

    files = {Path("enero.clab.yml"): render("topology"), Path("daemons"): render("daemons")}
    files[Path("vtysh.conf")] = "service integrated-vtysh-config\n"
    files |= {Path("routers", f"{x.name}.conf"): x.configuration for x in network.nodes}
    return files | {Path("plan", x): y for x, y in _plan_files(plan, network.inventory).items()}


def _plan_files(plan: Plan, inventory: Inventory) -> dict[Path, str]:
    frr, settings = VENDORS["frr"], metric_settings(plan, inventory)
    files = frr.files(head_ends(plan, inventory))  # the lab's SIDs have their flag already
    files |= frr.metric_files(settings, order_lines(plan, settings, frr.suffix), "")
    return files or {Path("empty.txt"): "The plan changes nothing.\n"}
