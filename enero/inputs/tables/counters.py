"""The columns of a table of interfaces' loads."""

import re

from enero.inputs.options import Reading
from enero.inputs.tables.columns import CAPACITY, NAMES, NEXT_HOP, Column, Header
from enero.support.errors import InputError


def _amounts(*ways: str) -> tuple[str, ...]:
    kinds = "", "load", "rate", "traffic", "bound", "put", "octets", "bytes"
    return tuple(name for way in ways for kind in kinds for name in (way + kind, kind + way))


ROUTER = (*NAMES["source"], "router", "hostname", "host", "node", "instance", "device", "sysname")
FAR_END = (*NAMES["destination"], "neighbor", "neighbour", "peer")
DESCRIPTION = ("ifalias", "description", "alias", "descr")
OUT, IN = _amounts("out", "tx", "outgoing"), _amounts("in", "rx", "incoming")
_INBOUND = re.compile("in(bound|put|gress|coming)?|rx|recv|received?", re.IGNORECASE)
_OUTBOUND = re.compile("(out(bound|put|going)?|egress|tx|sen[dt]|transmit(ted)?)?", re.IGNORECASE)
_NO_RATE = re.compile(r"%|percent|pps|packets|pkts", re.IGNORECASE)


def is_inbound(direction: str, place: str) -> bool:
    if _OUTBOUND.fullmatch(direction):
        return False
    if _INBOUND.fullmatch(direction):
        return True
    raise InputError(f"{place}: The direction is {direction!r:.60}. Write in or out.")


def amounts_of(header: Header, reading: Reading, notes: list[str]) -> list[tuple[Column, bool]]:
    """The columns of loads, and whether each is what the router receives."""
    found = [
        (min(columns, key=lambda x: (bool(_NO_RATE.search(x.unit_text)), not x.unit)), is_in)
        for is_in in (False, True)
        if (columns := header.named(IN if is_in else OUT))
    ]
    for column, _ in (found := found or [(header.require("volume", notes), False)]):
        is_speed = column.name in ("bandwidth", "bw") and any(
            x.name.startswith("util") or x == interface_of(header) for x in header.columns
        )
        if is_speed or (_NO_RATE.search(column.unit_text) and not reading.traffic_unit):
            raise InputError(
                f"{header.place}: {column.header!r} does not look like a load in bits or bytes. "
                "Export the rates, or name their column with --column NAME=out."
            )
    return found


def interface_of(header: Header) -> Column | None:
    own = [x for x in header.named(NAMES["interface"]) if x.direction != "reverse"]
    # Beside a host, node_exporter calls the interface a device.
    has_host = any(x.name != "device" for x in header.named(ROUTER))
    return next(iter(own or header.named(("device",) * has_host)), None)


def is_counters(header: Header) -> bool:
    """Whether it can only be loads: it has them by interface or by direction, and no capacities."""
    if not header.named(ROUTER) or header.named(NEXT_HOP):
        return False
    has_ways = bool(header.named(OUT) and header.named(IN))
    if header.named(NAMES["source"]) and header.named(NAMES["destination"]):
        return has_ways and not header.named(CAPACITY + NAMES["weight"] + NAMES["volume"])
    has_link = interface_of(header) or header.named(FAR_END + NAMES["address"] + DESCRIPTION)
    has_router = any(len(x.name) > 1 for x in header.named(ROUTER))
    is_by_end = not (interface_of(header) or has_ways) and header.named(NAMES["destination"])
    return bool(
        has_router and has_link and not is_by_end and header.named(OUT + IN + NAMES["volume"])
    )
