"""The inventory: what routers need that a plan does not know."""

from collections.abc import Callable
from dataclasses import dataclass, field
from ipaddress import IPv4Address, IPv4Network
from itertools import pairwise
from pathlib import Path
from typing import Any

from enero.export import values
from enero.inputs.files.yaml_tree import Located, read_yaml
from enero.support.errors import InputError
from enero.support.stored import check_format

FORMAT = 3  # 2 adds the keys for metric changes, and 3 adjacency_sids and addresses
LAST_LABEL = 2**20 - 1


@dataclass(frozen=True)
class Router:
    """Anything may be blank until a change needs it."""

    label: str
    place: str
    loopback: IPv4Address | None = None
    sid_index: int | None = None
    prefixes: tuple[IPv4Network, ...] = ()
    srgb: range | None = None
    color: int | None = None
    bgp_as: int | None = None
    bgp_neighbors: tuple[IPv4Address | str, ...] | None = None
    import_policy: str | None = None
    free_sequence: int | None = None
    igp: str | None = None
    igp_instance: str | None = None
    isis_level: int | None = None
    ospf_area: str | None = None
    interfaces: dict[str, str] = field(default_factory=dict)  # by where each leads
    adjacency_sids: dict[str, int] = field(default_factory=dict)  # labels, likewise
    addresses: dict[str, IPv4Address] = field(default_factory=dict)  # of those interfaces

    def require(self, *keys: str) -> None:
        if blank := [key for key in keys if getattr(self, key) is None]:
            where = ", here or at the top for every node" if SHARED_KEYS.keys() & blank else ""
            raise InputError(f"{self.place}: Nothing gives {', '.join(blank)}. Fill it in{where}.")

    def adjacency_sid(self, link: str) -> int:
        if link not in self.adjacency_sids:
            raise InputError(
                f"{self.place}: Its 'adjacency_sids' lacks {link!r}. Give that link's label."
            )
        if self.srgb and self.adjacency_sids[link] in self.srgb:
            raise InputError(
                f"{self.place}: The adjacency SID for {link!r} lies in the SRGB, so it is a "
                "node's. Give the link's own label."
            )
        return self.adjacency_sids[link]

    def sid_label(self, node: "Router") -> int:
        """The label by which this router knows that node."""
        self.require("srgb")
        node.require("sid_index")
        assert self.srgb is not None and node.sid_index is not None
        if node.sid_index >= len(self.srgb):
            raise InputError(
                f"{node.place}: sid_index {node.sid_index} is outside the SRGB of {self.label!r}. "
                f"Give an index from 0 to {len(self.srgb) - 1}, not a label."
            )
        return self.srgb[node.sid_index]


@dataclass(frozen=True)
class Inventory:
    path: Path
    routers: dict[str, Router]


def _srgb(entry: Located) -> range:
    labels = entry.values(values.number(16, LAST_LABEL)) if entry.is_list else ()
    if len(labels) != 2 or labels[0] >= labels[1]:
        raise entry.error("Give the first label and the last, such as [16000, 23999].")
    return range(labels[0], labels[1] + 1)


def _by_link(entry: Located, parse: Callable[[str], Any], kind: str) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, each in entry.entries().items():
        if not each.is_blank:
            if (value := each.value(parse)) in found.values():
                raise each.error(f"{value} leads elsewhere too. Give each link its own {kind}.")
            found[key] = value
    return found


SHARED_KEYS: dict[str, Callable[[Located], Any]] = {
    "srgb": _srgb,
    "color": lambda entry: entry.value(values.number(1, 2**32 - 1)),
    "bgp_as": lambda entry: entry.value(values.number(1, 2**32 - 1)),
    "bgp_neighbors": lambda entry: entry.values(values.neighbor),
    "import_policy": lambda entry: entry.value(values.policy_name),
    "free_sequence": lambda entry: entry.value(values.number(1, 65534)),
    "igp": lambda entry: entry.value(values.igp),
    "igp_instance": lambda entry: entry.value(values.name),
    "isis_level": lambda entry: entry.value(values.number(1, 2)),
    "ospf_area": lambda entry: entry.value(values.area),
}
NODE_KEYS: dict[str, Callable[[Located], Any]] = {
    "loopback": lambda entry: entry.value(values.address),
    "sid_index": lambda entry: entry.value(values.number(0, LAST_LABEL)),
    "prefixes": lambda entry: entry.values(values.prefix),
    "interfaces": lambda entry: _by_link(entry, values.interface_name, "interface"),
    "adjacency_sids": lambda entry: _by_link(entry, values.number(16, LAST_LABEL), "label"),
    "addresses": lambda entry: {
        key: each.value(values.address)
        for key, each in entry.entries().items()
        if not each.is_blank
    },
    **SHARED_KEYS,
}


def read_inventory(path: Path) -> Inventory:
    document = read_yaml(path)
    # The format comes first, since a later one may have keys that this one does not know.
    stated = document.entries().get("format")
    number = stated.value(values.number(1, 10**9)) if stated else None
    check_format({"format": number}, path, "inventory", FORMAT)
    top = document.entries(["format", *SHARED_KEYS, "nodes"])
    shared = _filled(top)
    routers = {
        label: Router(label, entry.place, **shared | _filled(entry.entries(NODE_KEYS)))
        for label, entry in (top["nodes"].entries() if "nodes" in top else {}).items()
    }
    _refuse_clashes(list(routers.values()))
    return Inventory(path, routers)


def _filled(entries: dict[str, Located]) -> dict[str, Any]:
    return {
        key: NODE_KEYS[key](entry)
        for key, entry in entries.items()
        if key in NODE_KEYS and not entry.is_blank
    }


def _refuse_clashes(routers: list[Router]) -> None:
    owners: dict[tuple[str, object], Router] = {}
    for router in routers:
        if router.srgb and router.sid_index:
            router.sid_label(router)
        for key, value in (("loopback", router.loopback), ("sid_index", router.sid_index)):
            if value is not None and owners.setdefault((key, value), router) is not router:
                raise InputError(
                    f"{router.place}: {key} {value} is also that of {owners[key, value].label!r}. "
                    "Give each node its own."
                )
    prefixes = [(prefix, router) for router in routers for prefix in router.prefixes]
    for (wide, owner), (narrow, router) in pairwise(sorted(prefixes, key=lambda pair: pair[0])):
        if wide.overlaps(narrow):
            raise InputError(
                f"{router.place}: The prefix {narrow} overlaps {wide} of {owner.label!r}. "
                "Keep one, or leave 'prefixes' out to steer by BGP next hop alone."
            )
