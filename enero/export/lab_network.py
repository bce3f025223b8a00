"""A network as the FRR routers of a lab, before any plan is deployed."""

import re
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv4Network, IPv6Address
from typing import NamedTuple

from enero.export.inventory import Inventory, Router
from enero.export.known_values import link_keys
from enero.export.lab_inventory import completed_inventory, made_up_prefix
from enero.export.metrics import interface_keys
from enero.export.policies import ascii_words
from enero.export.values import NO_POLICY, Address, Prefix
from enero.export.vendors import TEMPLATES
from enero.inputs.placed_metrics import links_of
from enero.model.plan import Plan
from enero.model.topology import Topology, require_router_metrics
from enero.support.errors import InputError

_LINK_BLOCK, _LINK_BLOCK6 = IPv4Network("100.64.0.0/16"), IPv6Address("fd00:11::")
_OWN_INTERFACES = "lo", "hosts", "senders", "sr0", "enero"
_NO_UNIT = 1e6


class Interface(NamedTuple):
    name: str
    link: int
    metric: int
    bandwidth: float  # in bit/s
    addresses: dict[int, Address]  # by IP version
    far_addresses: dict[int, Address]
    adjacency_sids: dict[int, int]


class Family(NamedTuple):
    """One IP version on a router."""

    version: int
    router: Router  # whose usual keys are this family's
    prefix: Prefix | None  # that it announces, and that its traffic goes to
    peers: list[Address]


@dataclass(frozen=True)
class Node:
    name: str
    number: int  # from 1
    router: Router
    interfaces: list[Interface]
    families: list[Family]
    is_overloaded: bool
    keeps_label: bool  # its neighbours do not pop it; see `frr.label_keepers`
    is_srv6: bool

    @property
    def hostname(self) -> str:
        """Its label, if FRR takes that, so that the lab's database fits the user's traffic."""
        is_plain = re.fullmatch(r"[^\W_][\w.-]{0,62}", self.router.label, re.ASCII)
        return self.router.label if is_plain else f"r-{self.name}"

    @property
    def router_id(self) -> Address:
        own = (x.router.loopback for x in self.families if x.version == 4)
        return next(own, None) or IPv4Address("10.255.0.0") + self.number

    @property
    def configuration(self) -> str:
        return TEMPLATES.get_template("lab.router.j2").render(node=self)

    @property
    def adjacency_sids(self) -> str:
        """FRR installs such a label only if its link has an address already."""
        return "".join(
            f"mpls lsp {label} {each.far_addresses[version]} implicit-null\n"
            for each in self.interfaces
            for version, label in each.adjacency_sids.items()
        )


@dataclass(frozen=True)
class LabNetwork:
    topology: Topology
    nodes: list[Node]
    inventory: Inventory

    @property
    def wires(self) -> list[list[tuple[Node, Interface]]]:
        ends = {each.link: (node, each) for node in self.nodes for each in node.interfaces}
        return [[ends[link] for link in circuit] for circuit in self.topology.circuits]

    @property
    def is_srv6(self) -> bool:
        return self.nodes[0].is_srv6

    @property
    def unit(self) -> float:
        """The bit/s of a capacity of 1."""
        return self.topology.unit or _NO_UNIT


def lab_network(
    topology: Topology,
    plan: Plan,
    frr_version: tuple[int, int],
    given: Inventory | None = None,
    speakers: set[int] | None = None,
    keeps_labels: bool = False,
    is_srv6: bool = False,
) -> LabNetwork:
    """The `speakers` run BGP, and so do reflectors. By default every router does.

    Under SRv6 none does, and static routes stand for the services that BGP would bring.
    """
    _require_buildable(topology)
    keys, changes = link_keys(topology), interface_keys(plan)
    for change, link in links_of(plan, tuple(changes), topology).items():
        keys[link] = changes[change]
    inventory = completed_inventory(topology, keys, frr_version, given, is_srv6)
    routers = [inventory.routers[label] for label in topology.labels]
    linked = set(topology.tails.tolist())  # which a router that is down is not
    reflectors = {at for at in linked if routers[at].route_reflector}
    speakers = linked if speakers is None else (speakers & linked) | reflectors
    # A router without BGP would drop a packet that lost its label too soon.
    keeps_labels |= speakers < linked
    interfaces, nodes = _interfaces(topology, keys, routers), []
    for at, router in enumerate(routers):
        peers = reflectors if reflectors and at not in reflectors else speakers
        own = [routers[x] for x in sorted(peers - {at})] if at in speakers and not is_srv6 else []
        name = f"{ascii_words(router.label)[:40]}-{at + 1}".replace("_", "-")
        families = [_family(router, x, at + 1, own, is_srv6) for x in _suffixes(router)]
        traits = bool(topology.overloaded[at]), keeps_labels, is_srv6
        nodes.append(Node(name, at + 1, router, interfaces[at], families, *traits))
    return LabNetwork(topology, nodes, inventory)


def _require_buildable(topology: Topology) -> None:
    if not topology.is_flat:
        raise InputError("A lab has one level or area, and no LAN. Give a network like that.")
    require_router_metrics(topology, "ecmp")
    for link, *_ in (circuit for circuit in topology.circuits if len(circuit) != 2):
        raise InputError(
            "The link from {!r} to {!r} has no way back, which an IGP needs. Add it.".format(
                *topology.ends(link)
            )
        )


def _suffixes(router: Router) -> list[str]:
    return ["", "6"] if "loopback" in router.ipv6 else [""]


def _family(router: Router, suffix: str, number: int, peers: list[Router], is_srv6: bool) -> Family:
    own = router.in_family(suffix)
    assert own.loopback and own.bgp_neighbors
    version = own.loopback.version
    addresses = [x for peer in peers if (x := peer.in_family(suffix).loopback)]
    if peers and own.import_policy == NO_POLICY:
        for other in (
            x for x in own.bgp_neighbors if not isinstance(x, str) and x not in addresses
        ):
            raise InputError(
                f"{router.place}: In the lab, it has no BGP session with {other}. If that is a "
                "reflector in the topology, give it 'route_reflector: true'. If not, name a group."
            )
    prefixes = router.prefixes or [made_up_prefix(number, version)]
    prefix = next((x for x in prefixes if x.version == version), None)
    return Family(version, own, prefix if peers or is_srv6 else None, addresses)


def _interfaces(
    topology: Topology, keys: list[str], routers: list[Router]
) -> list[list[Interface]]:
    """[node]"""
    taken = [x.loopback for x in routers if x.loopback]
    subnets = (x for x in _LINK_BLOCK.subnets(new_prefix=31) if not any(y in x for y in taken))
    found: list[list[Interface]] = [[] for _ in routers]
    for number, (circuit, subnet) in enumerate(zip(topology.circuits, subnets, strict=False)):
        ends: list[dict[int, Address]] = [
            {4: subnet[side], 6: _LINK_BLOCK6 + (number << 64) + 1 + side} for side in (0, 1)
        ]
        for side, link in enumerate(circuit):
            name = (router := routers[topology.tails[link]]).interfaces[keys[link]]
            if not re.fullmatch(r"[\w.-]{1,15}", name) or name in _OWN_INTERFACES:
                raise InputError(
                    f"{router.place}: A lab's routers run Linux, and cannot have the interface "
                    f"{name!r}. Leave out --inventory, and the lab makes up its own names."
                )
            own = (router.in_family(suffix) for suffix in _suffixes(router))
            sids = {x.loopback.version: x.adjacency_sid(keys[link]) for x in own if x.loopback}
            speed = topology.capacities[link] * (topology.unit or _NO_UNIT)
            values = int(topology.weights[link]), speed, ends[side], ends[1 - side], sids
            found[topology.tails[link]].append(Interface(name, link, *values))
    return found
