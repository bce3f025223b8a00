"""An inventory to fill in. It invents no value, so it cannot be deployed as it is."""

from io import StringIO
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from enero.export.inventory import FORMAT
from enero.export.metrics import interface_keys
from enero.export.policies import adjacency_keys, needed_nodes
from enero.inputs.plans import StoredPlan
from enero.support.errors import InputError

TOP = """\
# For `enero export --inventory`. Copy each value from the routers.
format: {format}

# These hold for every node. A node may repeat any of them with its own value.
"""
FOR_TUNNELS = """\
srgb:           # the first label and the last, such as [16000, 23999]
color:          # a number that no route or SR policy uses yet
bgp_as:         # the AS number
bgp_neighbors:  # where iBGP routes arrive: a list of group names or addresses (Junos: groups)
import_policy:  # the inbound policy attached there now (Junos: the first), or none
free_sequence:  # FRR only: an unused number below the first entry of that route-map
"""
ABOVE_NODES = """
# Without prefixes, a tunnel carries every BGP route whose next hop is its destination's loopback.
# The nodes that this plan needs come first ({} of them). The others may stay blank.
"""
FOR_METRICS = """
# For metric changes. Under `interfaces`, each node names the interface that leads to a neighbour.
igp:            # isis or ospf
igp_instance:   # IOS XR only: the name after `router isis` or `router ospf`
isis_level:     # for IS-IS: 1 or 2
ospf_area:      # for OSPF on IOS XR and Junos, as the routers write it
"""
FOR_ADJACENCIES = """
# Under `adjacency_sids`, a node gives the configured label of its link to a neighbour.
"""
_SR_KEYS = ["loopback", "sid_index", "prefixes"]


def write_blank_inventory(path: Path, plan: StoredPlan) -> None:
    if path.exists():
        raise InputError(f"{path}: It exists, and enero will not overwrite it. Give a new name.")
    changed = interface_keys(plan)
    needed = {*needed_nodes(plan), *(change.source for change in changed)}
    has_only_metrics = bool(changed) and not needed_nodes(plan)
    keys, others = ([], []) if has_only_metrics else (_SR_KEYS, sorted(plan.linked_nodes))
    nodes: dict[str, dict[str, Any]] = {
        label: dict.fromkeys(keys) for label in sorted(needed) + others
    }
    for change, key in changed.items():
        nodes[change.source].setdefault("interfaces", {})[key] = None
    for label, key in (adjacencies := adjacency_keys(plan)):
        nodes[label].setdefault("adjacency_sids", {})[key] = None
    # The oldest format that will do, so that an older enero reads the file too.
    top = TOP.format(format=FORMAT if adjacencies else 1 + bool(changed))
    top += FOR_TUNNELS * (not has_only_metrics) + FOR_ADJACENCIES * bool(adjacencies)
    top += FOR_METRICS * bool(changed) + ABOVE_NODES.format(len(needed)) * (not has_only_metrics)
    listing = StringIO()
    YAML().dump({"nodes": nodes}, listing)
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("x", encoding="utf-8") as file:
        file.write(top + listing.getvalue())
