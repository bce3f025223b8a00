"""An inventory to fill in. It invents no value, so it cannot be deployed as it is."""

import re
from io import StringIO
from itertools import compress
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from enero.export.inventory import FORMAT
from enero.export.known_values import fill_in
from enero.export.metrics import interface_keys, may_need_wide_metrics
from enero.export.policies import adjacency_keys, needed_nodes
from enero.export.vendors import Vendor
from enero.model.plan import Plan
from enero.model.topology import Topology
from enero.support.errors import InputError

TOP = """\
# For `enero export --inventory`. Copy each value from the routers.
format: {format}

# These hold for every node. A node may repeat any of them with its own value.
"""
_FOR_STEERING = """\
color:          # a number that no route or SR policy uses yet
bgp_as:         # the AS number
bgp_neighbors:  # where iBGP routes arrive: a list of group names or addresses (Junos: groups)
import_policy:  # the inbound policy attached there now (Junos: the first), or none
"""
FOR_SRV6 = f"""\
# IPv4 and IPv6 routes are each steered if their import policy is given.
{_FOR_STEERING}\
bgp_neighbors6: # likewise for IPv6 routes
import_policy6:
locator_name:   # IOS XR only: what the head-end calls its locator
"""
ABOVE_SRV6_NODES = """
# A locator is a /48, and loopback6 is the next hop of the node's BGP routes. For Linux, each
# destination needs its prefixes, and its service_sid for IPv4 or its service_sid6 for IPv6.
# The nodes that this plan needs come first ({} of them). The others may stay blank.
"""
FOR_TUNNELS = f"""\
srgb:           # the first label and the last, such as [16000, 23999]
{_FOR_STEERING}\
free_sequence:  # FRR only: an unused number below the first entry of that route-map
frr_version:    # FRR only: such as 10.2.1; tunnels need 9.0 or later
route_reflector:  # FRR up to 10.7 only: true if the router reflects iBGP routes, or false
"""
ABOVE_NODES = """
# A tunnel carries every BGP route whose next hop is its destination's loopback.
# For IPv6 beside IPv4, add loopback6, sid_index6, and the BGP keys above with a 6 at their end.
# The nodes that this plan needs come first ({} of them). The others may stay blank.
"""
FOR_THE_IGP = """\
igp:            # isis or ospf; for metric changes, and for tunnels on FRR
igp_instance:   # not for Junos: the name after `router isis`, or IOS XR's `router ospf`
"""
FOR_METRICS = """
# For metric changes. Under `interfaces`, each node names the interface that leads to a neighbour.
isis_level:     # for IS-IS: 1 or 2
metric_family:  # for IS-IS: ipv4, or ipv6 if the plan's metrics are those of its IPv6 topology
ospf_area:      # for OSPF on IOS XR and Junos, as the routers write it
"""
FOR_WIDE_METRICS = "wide_metrics:   # for IS-IS: true if it takes metrics above 63\n"
FOR_ADJACENCIES = """
# Under `adjacency_sids`, a node gives the configured label of its link to a neighbour.
# A label that the router chose for itself will not do, since a restart can change it.
"""


def write_inventory(
    path: Path, plan: Plan, topology: Topology | None, vendor: Vendor | None
) -> None:
    """Whatever the topology knows is filled in. By default it also decides on SRv6."""
    is_srv6 = vendor.is_srv6 if vendor else bool(topology and topology.is_srv6)
    is_static = vendor is not None and vendor.has_static_routes
    if path.exists():
        raise InputError(f"{path}: It exists, and enero will not overwrite it. Give a new name.")
    changed, adjacencies = interface_keys(plan), adjacency_keys(plan)
    needed = {*needed_nodes(plan), *(change.source for change in changed)}
    has_only_metrics = bool(changed) and not needed_nodes(plan)
    keys = ["loopback6", "locator"] if is_srv6 else ["loopback", "sid_index"]
    keys = ["locator"] if is_static else keys
    others = sorted(end for ends in plan.link_ends for end in ends)
    keys, others = ([], []) if has_only_metrics else (keys, others)
    nodes: dict[str, dict[str, Any]] = {
        label: dict.fromkeys(keys) for label in sorted(needed) + others
    }
    for tunnel in (x for x in plan.tunnels if is_static and not x.foreign):
        nodes[tunnel.destination] |= dict.fromkeys(("prefixes", "service_sid", "service_sid6"))
    for change, key in changed.items():
        nodes[change.source].setdefault("interfaces", {})[key] = None
    for label, key in adjacencies:
        nodes[label].setdefault("adjacency_sids", {})[key] = None
    parts = {
        FOR_SRV6 if is_srv6 else FOR_TUNNELS: not (has_only_metrics or is_static),
        FOR_THE_IGP: True,
        FOR_ADJACENCIES: adjacencies,
        FOR_METRICS: changed,
        FOR_WIDE_METRICS: may_need_wide_metrics(plan),
        (ABOVE_SRV6_NODES if is_srv6 else ABOVE_NODES).format(len(needed)): not has_only_metrics,
    }
    top = "".join(part for part, is_needed in parts.items() if is_needed)
    if topology:
        for lan in compress(topology.labels, topology.lans):
            nodes.pop(lan, None)
        shared = fill_in(nodes, re.findall(r"^(\w+):", top, re.MULTILINE), plan, topology)
        top = re.sub(r"^(\w+):.*\n", lambda line: _line(line, shared), top, flags=re.MULTILINE)
    top = TOP.format(format=FORMAT) + top
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("x", encoding="utf-8") as file:
        file.write(top + _yaml({"nodes": nodes}))


def _line(blank: re.Match[str], shared: dict[str, Any]) -> str:
    """A key that the nodes have each for themselves, or that does not apply, is left out."""
    if blank[1] not in shared:
        return blank[0]
    return "" if shared[blank[1]] is None else _yaml({blank[1]: shared[blank[1]]})


def _yaml(document: dict[str, Any]) -> str:
    writer, text = YAML(), StringIO()
    writer.representer.add_representer(
        tuple, lambda dumper, x: dumper.represent_sequence("tag:yaml.org,2002:seq", x, True)
    )
    writer.dump(document, text)
    return text.getvalue()
