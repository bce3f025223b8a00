"""An inventory to fill in. It invents no value, so it cannot be deployed as it is."""

from io import StringIO
from pathlib import Path

from ruamel.yaml import YAML

from enero.export.inventory import FORMAT
from enero.export.policies import needed_nodes
from enero.inputs.plans import StoredPlan
from enero.support.errors import InputError

TOP = f"""\
# For `enero export --inventory`. Copy each value from the routers.
format: {FORMAT}

# These hold for every node. A node may repeat any of them with its own value.
srgb:           # the first label and the last, such as [16000, 23999]
color:          # a number that no route or SR policy uses yet
bgp_as:         # the AS number
bgp_neighbors:  # where iBGP routes arrive: a list of group names or addresses (Junos: groups)
import_policy:  # the inbound policy attached there now (Junos: the first), or none
free_sequence:  # FRR only: an unused number below the first entry of that route-map

# Without prefixes, a tunnel carries every BGP route whose next hop is its destination's loopback.
# The nodes that this plan needs come first ({{needed}} of them). The others may stay blank.
"""


def write_blank_inventory(path: Path, plan: StoredPlan) -> None:
    if path.exists():
        raise InputError(f"{path}: It exists, and enero will not overwrite it. Give a new name.")
    labels = sorted(needed_nodes(plan)) + sorted(plan.linked_nodes)
    nodes = {label: dict.fromkeys(["loopback", "sid_index", "prefixes"]) for label in labels}
    listing = StringIO()
    YAML().dump({"nodes": nodes}, listing)
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("x", encoding="utf-8") as file:
        file.write(TOP.format(needed=len(needed_nodes(plan))) + listing.getvalue())
