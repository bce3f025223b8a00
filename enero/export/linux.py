"""How a Linux head-end sends prefixes into SRv6 tunnels.

Linux keeps one next hop for each route that encapsulates, so a container starts with the head-end's
own SID. The lookup after it is made for each flow, and shares the traffic among equal paths.
"""

from ipaddress import IPv6Address
from typing import NamedTuple

from enero.export import srv6
from enero.export.inventory import Router
from enero.export.policies import Policy
from enero.export.values import Prefix
from enero.support.errors import InputError


class Service(NamedTuple):
    """A destination's prefixes of one IP version."""

    prefixes: list[Prefix]
    container: IPv6Address
    towards_midpoint: IPv6Address  # once the head-end's own SID is off


def services(policy: Policy, head: Router) -> list[Service]:
    end, stop, found = policy.destination, policy.first_stop, []
    assert head.locator and stop and stop.locator
    for version, sid in ((4, end.service_sid), (6, end.service_sid6)):
        if sid and (prefixes := [x for x in end.prefixes if x.version == version]):
            onward = srv6.container([stop.locator[0], sid])
            found.append(Service(prefixes, srv6.container([head.locator[0], onward]), onward))
    return found


def check_head_end(router: Router, policies: list[Policy]) -> None:
    # One head-end's fallback would also catch another's packets on their way to a second midpoint.
    for policy in (x for x in policies if x.depth != 2):
        raise InputError(
            f"The tunnel from {router.label!r} to {policy.destination.label!r} must have one "
            "midpoint for Linux. Plan with neither --liveness nor --intact-only."
        )
    for end in (policy.destination for policy in policies):
        if not end.prefixes:
            raise InputError(
                f"{end.place}: Linux steers by prefix. Give 'prefixes' all that lie behind it."
            )
        for prefix in end.prefixes:
            end.require("service_sid6" if prefix.version == 6 else "service_sid")
            if prefix.version == 6 and prefix.overlaps(block := srv6.block_of(end)):
                raise InputError(
                    f"{end.place}: Its prefix {prefix} overlaps the locators' block {block}, so "
                    "packets would loop. Give narrower prefixes."
                )
