"""A lab's inventory: the user's own values, and made-up ones for all that it leaves blank."""

from collections.abc import Iterator
from ipaddress import IPv4Address, IPv6Address, IPv6Network, ip_network
from itertools import count, islice
from pathlib import Path
from typing import Any

from enero.export.inventory import Inventory, inventory_of, router_of
from enero.export.metrics import HIGHEST_COST
from enero.export.values import NO_POLICY, Prefix
from enero.model.topology import Topology
from enero.support.errors import InputError

_Keys = dict[str, Any]
_SHARED: _Keys = {"srgb": range(16000, 24000), "color": 100, "bgp_as": 64512, "wide_metrics": True}
_SHARED |= {"igp_instance": "CORE", "isis_level": 2, "ospf_area": "0"}
_LOOPBACKS = {4: IPv4Address("10.255.0.0"), 6: IPv6Address("fd00:ff::")}
_LOCATOR = IPv6Network("fcbb:bb00:1::/48")
_FIRST_ADJACENCY_SID = 14000  # below the blocks that FRR takes for itself


def completed_inventory(
    topology: Topology,
    keys: list[str],
    frr_version: tuple[int, int],
    given: Inventory | None,
    is_srv6: bool,
) -> Inventory:
    """`keys` has what an inventory calls each link."""
    theirs = given.spelt_as([*topology.labels, *keys]).routers if given else {}
    nodes = {x: theirs[x].stated() if x in theirs else {} for x in topology.labels}
    # A router that the inventory leaves out is like the first that it has.
    usual = _SHARED | {"frr_version": frr_version}
    usual["igp"] = (topology.routers and topology.routers[0].igp) or "isis"
    first = {key: value for own in reversed(nodes.values()) for key, value in own.items()}
    usual = {key: first.get(key, usual[key]) for key in usual} | {"route_reflector": False}
    versions = {"": first["loopback"].version if "loopback" in first else 4}
    versions |= {"6": 6} if "loopback6" in first or is_srv6 else {}
    if usual["igp"] == "ospf" and 6 in versions.values():
        raise InputError("FRR has no segment routing for OSPFv3. Give a lab IS-IS, or only IPv4.")
    if usual["igp"] == "ospf" and topology.weights.max() > HIGHEST_COST:
        raise InputError(f"OSPF has no cost above {HIGHEST_COST}. Correct the inventory's 'igp'.")
    for suffix, version in versions.items():
        _number(
            list(nodes.values()), "loopback", suffix, (_LOOPBACKS[version] + x for x in count(1))
        )
        _number(list(nodes.values()), "sid_index", suffix, count(1))
        bgp = {"bgp_neighbors": (f"IBGP{suffix}",), "import_policy": NO_POLICY, "free_sequence": 1}
        usual |= {key + suffix: value for key, value in bgp.items()}
    for label, own in nodes.items():
        links = [key for link, key in enumerate(keys) if topology.ends(link)[0] == label]
        _name(own, "interfaces", "", links, (f"eth{x}" for x in count(1)))
        for suffix in versions:
            _name(own, "adjacency_sids", suffix, links, count(_FIRST_ADJACENCY_SID))
    if is_srv6:
        _add_srv6(list(nodes.values()), first.get("locator", _LOCATOR).supernet(new_prefix=32))
    places = {x: theirs[x].place if x in theirs else f"The lab's router {x!r}" for x in nodes}
    routers = [router_of(label, places[label], usual | own) for label, own in nodes.items()]
    return inventory_of(given.path if given else Path("lab"), routers)


def made_up_prefix(number: int, version: int) -> Prefix:
    return ip_network(f"198.18.{number}.0/24" if version == 4 else f"fd00:18:{number}::/48")


def _add_srv6(nodes: list[_Keys], block: IPv6Network) -> None:
    _number(nodes, "locator", "", islice(block.subnets(new_prefix=48), 1, None))
    for number, own in enumerate(nodes, start=1):
        own.setdefault("prefixes", (made_up_prefix(number, 4), made_up_prefix(number, 6)))
        for key, function in (("service_sid", 0xFE04), ("service_sid6", 0xFE06)):
            own.setdefault(key, own["locator"][function << 64])


def _number(nodes: list[_Keys], key: str, suffix: str, values: Iterator[Any]) -> None:
    """Gives each node that lacks that key a value that no other has."""
    taken = {own.get(key + each) for own in nodes for each in ("", "6")}
    for own in (own for own in nodes if key + suffix not in own):
        own[key + suffix] = next(value for value in values if value not in taken)


def _name(node: _Keys, key: str, suffix: str, links: list[str], values: Iterator[Any]) -> None:
    """Likewise for each of a node's links."""
    taken = {value for each in ("", "6") for value in node.get(key + each, {}).values()}
    own = node.get(key + suffix, {})
    node[key + suffix] = {
        link: own.get(link) or next(value for value in values if value not in taken)
        for link in links
    }
