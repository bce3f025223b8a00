"""The tunnels that are on the routers before a plan's first step."""

from dataclasses import replace

from enero.export.lab_network import LabNetwork, Node
from enero.export.vendors import TEMPLATES, Vendor, is_removal
from enero.model.plan import Plan
from enero.support.errors import InputError


def deployed_files(plan: Plan, network: LabNetwork, vendor: Vendor) -> list[tuple[Node, str]]:
    """enero's own come from an export. Others' are static routes, which no export touches."""
    nodes, start = {node.router.label: node for node in network.nodes}, plan.start
    theirs = tuple(replace(x, foreign=False, name=None) for x in start.tunnels if x.foreign)
    if theirs and vendor.is_srv6:
        raise InputError("An SRv6 lab has only enero's own tunnels. Rehearse this plan --to frr.")
    plans, files = (start, replace(start, tunnels=theirs)), []
    own, others = (vendor.head_ends(x, network.inventory) for x in plans)
    for head in own:
        texts = vendor.files([head])
        files += [(nodes[head.router.label], texts[x]) for x in texts if not is_removal(x)]
    for head in others:
        text = TEMPLATES.get_template("lab.foreign.j2").render(policies=head.policies, nodes=nodes)
        files.append((nodes[head.router.label], text))
    groundwork = vendor.groundwork([*own, *others])
    files += [(nodes[router.label], text) for router, x, text in groundwork if not is_removal(x)]
    return files
