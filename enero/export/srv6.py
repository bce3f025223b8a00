"""SRv6 with compressed SIDs (RFC 9800), in the usual format: a block of 32 bits, and 16 a router.

A whole path, and the service SID at its end, fit into the outer header's destination address. So a
tunnel adds nothing to the 40 bytes that every packet of such a network carries.
"""

from dataclasses import replace
from ipaddress import IPv6Address, IPv6Network

from enero.export.inventory import Inventory, Router
from enero.support.errors import InputError

BLOCK_BITS, SID_BITS = 32, 16
SIDS_IN_A_CONTAINER = (128 - BLOCK_BITS) // SID_BITS


def for_srv6(inventory: Inventory) -> Inventory:
    """Each router has one endpoint, its IPv6 loopback, and its compressed SID as its index."""

    def converted(router: Router) -> Router:
        index = compressed(router.locator[0])[0] if router.locator else None
        own = {key: x for key, x in router.ipv6.items() if key not in ("loopback", "sid_index")}
        loopback = router.ipv6.get("loopback")
        return replace(router, loopback=loopback, sid_index=index, ipv6=own, is_srv6=True)

    return replace(inventory, routers={x: converted(y) for x, y in inventory.routers.items()})


def block_of(router: Router) -> IPv6Network:
    assert router.locator
    return router.locator.supernet(new_prefix=BLOCK_BITS)


def compressed(sid: IPv6Address) -> list[int]:
    """The compressed SIDs in it."""
    found = [int(group, 16) for group in sid.exploded.split(":")[BLOCK_BITS // SID_BITS :]]
    return found[: max((at + 1 for at, x in enumerate(found) if x), default=1)]


def container(sids: list[IPv6Address]) -> IPv6Address:
    """One address that leads by each of them in turn. They share a block."""
    parts = [f"{part:x}" for sid in sids for part in compressed(sid)]
    if len(parts) > SIDS_IN_A_CONTAINER:
        raise InputError(
            f"The tunnel to {sids[-1]} does not fit into one SRv6 header of 40 bytes. Plan with a "
            "lower --max-midpoints."
        )
    block = sids[0].exploded.split(":")[: BLOCK_BITS // SID_BITS]
    return IPv6Address(":".join([*block, *parts, *"0" * (SIDS_IN_A_CONTAINER - len(parts))]))


def node_sids(head: Router, stops: list[Router]) -> tuple[IPv6Address, ...]:
    for stop in (x for x in stops if block_of(x) != block_of(head)):
        raise InputError(
            f"{stop.place}: Its locator is outside {block_of(head)}, the block of {head.label!r}. "
            "The routers of a tunnel must share a block."
        )
    sids = [stop.locator.network_address for stop in stops if stop.locator]
    container([*sids[:-1], sids[-1] + (1 << 128 - BLOCK_BITS - 2 * SID_BITS)])  # with a service
    return tuple(sids)
