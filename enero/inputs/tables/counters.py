"""The columns of a table of interfaces' loads."""

from enero.inputs.tables.columns import CAPACITY, NAMES, NEXT_HOP, Column, Header


def _amounts(*ways: str) -> tuple[str, ...]:
    kinds = "", "load", "rate", "traffic", "bound", "put", "octets", "bytes"
    return tuple(name for way in ways for kind in kinds for name in (way + kind, kind + way))


ROUTER = (*NAMES["source"], "router", "hostname", "host", "node", "instance", "device", "sysname")
FAR_END = (*NAMES["destination"], "neighbor", "neighbour", "peer")
DESCRIPTION = ("ifalias", "description", "alias", "descr")
OUT, IN = _amounts("out", "tx"), _amounts("in", "rx")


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
