"""What an input tells of the routers and interfaces behind a topology. Any of it may be unknown."""

from typing import NamedTuple


class Router(NamedTuple):
    loopback: str = ""
    sid_index: int | None = None
    srgb: tuple[int, int] | None = None  # the first label and the last
    addresses: tuple[str, ...] = ()  # all by which monitoring may know it
    overloaded: bool = False  # IS-IS's bit: it carries only its own traffic
    igp: str = ""  # isis or ospf
    instance: str = ""
    area: str = ""  # or IS-IS level, where it has only one


class Port(NamedTuple):
    """The interface that a link leaves by."""

    name: str = ""
    address: str = ""
    adjacency_sid: int | None = None
    risks: tuple[str, ...] = ()  # its shared-risk groups
    lan: str = ""  # where more than two routers share it, so that it starts several links
    members: tuple[float, ...] = ()  # of a bundle: each one's share of its capacity
