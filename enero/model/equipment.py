"""What an input tells of the routers and interfaces behind a topology. Any of it may be unknown."""

import math
from collections.abc import Collection, Mapping
from typing import NamedTuple

FOLLOWS = -math.inf  # in place of a fixed cost: that of the border router's own route


def is_backbone(area: str) -> bool:
    """An OSPF area is named as `area 0` or `area 0.0.0.0`, and an IS-IS level as `level 2`."""
    return area in ("area 0", "area 0.0.0.0", "level 2")


class Border(NamedTuple):
    """What a border router advertises in one of its areas. Routers go by their labels."""

    area: str
    costs: Mapping[str, float]
    without_sid: frozenset[str] = frozenset()  # summarised, or passed on with no SID
    default: float = math.inf  # the cost of its default route, which is 0 for IS-IS's attached bit


class Router(NamedTuple):
    loopback: str = ""
    sid_index: int | None = None
    srgb: tuple[int, int] | None = None  # the first label and the last
    addresses: tuple[str, ...] = ()  # all by which monitoring may know it
    overloaded: bool = False  # IS-IS's bit: it carries only its own traffic
    igp: str = ""  # isis or ospf
    instance: str = ""
    area: str = ""  # or IS-IS level, where it has only one
    metric_family: str = "ipv4"  # or ipv6, where its metrics are those of IS-IS's IPv6 topology
    is_lan: bool = False  # it is no router, but the segment that three or more share
    home: str = ""  # in a network of several areas, the one that has its loopback
    borders: tuple[Border, ...] = ()
    overloaded_in: tuple[str, ...] = ()  # the levels that have the bit, if not all do
    locator: str = ""  # for SRv6
    loopback6: str = ""


def is_srv6(routers: Collection[Router]) -> bool:
    """Whether they have locators, and no SIDs for MPLS."""
    return all(x.sid_index is None for x in routers) and any(x.locator for x in routers)


def lacking_sids(routers: Collection[Router]) -> list[bool]:
    """An input that gives no SID at all tells nothing of its routers'. A LAN never has one."""
    has_locators = is_srv6(routers)
    lacking = [not x.locator if has_locators else x.sid_index is None for x in routers]
    return [x.is_lan for x in routers] if all(lacking) else lacking


class Port(NamedTuple):
    """The interface that a link leaves by."""

    name: str = ""
    address: str = ""
    adjacency_sid: int | None = None
    risks: tuple[str, ...] = ()  # its shared-risk groups
    lan: str = ""  # at either end of the link
    members: tuple[float, ...] = ()  # of a bundle: each one's share of its capacity
    member_risks: tuple[tuple[str, ...], ...] = ()  # each one's groups, where they differ
    # In a network of several areas: each that it is in, and how much higher its metric is there.
    areas: tuple[tuple[str, float], ...] = ()

    def without(self, groups: Collection[str]) -> tuple["Port", float]:
        """What is left once these groups have failed, and its share of the capacity."""
        if not self.member_risks:
            return self, float(not any(name in groups for name in self.groups))
        both = zip(self.members, self.member_risks, strict=True)
        left = [(size, own) for size, own in both if not any(name in groups for name in own)]
        whole = self._replace(members=(), member_risks=())
        if not left or not whole.without(groups)[1]:
            return self, 0.0
        sizes, risks = zip(*left, strict=True)
        share = sum(sizes) / sum(self.members)
        if not left[1:]:
            return whole._replace(risks=(*self.risks, *risks[0])), share
        return self._replace(members=tuple(x / share for x in sizes), member_risks=risks), share

    @property
    def groups(self) -> tuple[str, ...]:
        return (*self.risks, *(name for names in self.member_risks for name in names))
