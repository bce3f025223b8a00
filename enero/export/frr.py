"""How an FRR head-end steers routes, so that they survive a failure.

Up to 10.7, zebra resolves a coloured route only when its owner sends it, and bgpd does not send it
again when the way to the first midpoint changes. staticd does, for a route that also lists that
midpoint as a next hop. So there the colour goes on a static route to a stand-in address, and the
BGP routes get that address as their next hop.

FRR 8.4 leaves a BGP route inactive for good if it arrives while its stand-in is being replaced,
which is just what a failure brings about (FRR's pull request 12169). No steering is safe there.
"""

from ipaddress import ip_network

from enero.export.inventory import Router
from enero.export.policies import HeadEnd, Policy
from enero.export.values import NO_POLICY, Address
from enero.support.errors import InputError

_FIRST_VERSION, _LAST_STALE_VERSION = (9, 0), (10, 7)
# Reserved for benchmarks, so no customer or peer has them.
_STAND_INS = {4: ip_network("198.19.0.0/16"), 6: ip_network("2001:2::/64")}


def needs_stand_ins(router: Router) -> bool:
    return router.frr_version is None or router.frr_version <= _LAST_STALE_VERSION


def stand_in(destination: Router) -> Address:
    assert destination.loopback is not None and destination.sid_index is not None
    block = _STAND_INS[destination.loopback.version]
    if destination.loopback in block or destination.sid_index >= block.num_addresses:
        raise InputError(
            f"{destination.place}: For FRR up to 10.7, enero takes an address from {block} by "
            "each SID index. Give a loopback outside that block, and an index that fits it."
        )
    return block[destination.sid_index]


def label_keepers(heads: list[HeadEnd]) -> list[list[Router]]:
    """The routers whose labels must reach them, each in the families that tunnels use.

    FRR's IS-IS decides for a prefix, and not for each next hop, whether it is the last hop but one.
    Popped too soon, a midpoint's label is skipped, and a destination's leaves a bare packet for the
    next head-end to steer. A destination counts even where an adjacency segment leads into it.
    """
    found: dict[str, dict[str, Router]] = {}
    for stop in (stop for head in heads for policy in head.policies for stop in policy.stops):
        if stop.igp is None or (stop.igp == "isis" and stop.igp_instance is None):
            raise InputError(
                f"{stop.place}: FRR's IS-IS can pop a tunnel's label too soon, unless enero sets a "
                "flag on this router's SID. Add 'igp: isis' and 'igp_instance', the name after "
                "`router isis`, or else 'igp: ospf', here or at the top for every node."
            )
        if stop.igp == "isis":
            stop.require("loopback")
            found.setdefault(stop.label, {})[stop.suffix] = stop
    return [[own[suffix] for suffix in sorted(own)] for own in found.values()]


def check_head_end(router: Router, policies: list[Policy]) -> None:
    router.require("import_policy")
    if router.import_policy == NO_POLICY:
        router.require("bgp_as", "bgp_neighbors")
    else:
        router.require("free_sequence")
        other = [router.ipv6.get(key) for key in ("import_policy", "free_sequence")]
        if not router.suffix and other == [router.import_policy, router.free_sequence]:
            raise InputError(
                f"{router.place}: IPv4 and IPv6 share a route-map. Give free_sequence6 a number of "
                "its own."
            )
    for policy in (x for x in policies if not x.first_stop):
        raise InputError(
            f"The tunnel from {router.label!r} to {policy.destination.label!r} starts with an "
            "adjacency segment. FRR keeps such a policy up when that link fails, and loses its "
            "traffic. Plan without --adjacency-segments."
        )
    if not (policies and needs_stand_ins(router)):
        return
    upgrade = "Upgrade it, or plan no tunnel from it."
    if router.frr_version is None:
        raise InputError(
            f"{router.place}: Safe steering depends on FRR's version and on the router's part in "
            "BGP. Add 'frr_version', such as 10.2.1, and 'route_reflector: false' if it reflects "
            "no routes, here or at the top for every node."
        )
    if router.frr_version < _FIRST_VERSION:
        raise InputError(
            f"{router.place}: FRR before 9.0 can lose a tunnel's traffic when a link on the way to "
            f"its midpoint fails. {upgrade}"
        )
    if router.route_reflector is not False:
        remedy = (
            upgrade
            if router.route_reflector
            else "If it reflects no routes, add 'route_reflector: false', here or at the top for "
            "every node."
        )
        raise InputError(
            f"{router.place}: On FRR up to 10.7, a tunnel survives a failure only if its head-end "
            f"rewrites BGP next hops, which a route reflector would pass on. {remedy}"
        )
    for stop in filter(None, (policy.first_stop for policy in policies)):
        stop.require("loopback")
