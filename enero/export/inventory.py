"""The inventory: what routers need that a plan does not know."""

import os
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from ipaddress import IPv6Address, IPv6Network
from itertools import pairwise
from pathlib import Path
from typing import Any

from enero.export import values
from enero.inputs.files.yaml_tree import Located, read_yaml
from enero.support.errors import InputError
from enero.support.stored import check_format

FORMAT = 4  # each format only adds keys
LAST_LABEL = 2**20 - 1
# With a 6 at its end, each of these is for IPv6 beside IPv4.
_BY_FAMILY = (
    *("loopback", "sid_index", "adjacency_sids"),
    *("bgp_neighbors", "import_policy", "free_sequence"),
)
_IN_SRV6 = {"sid_index": "locator", "loopback": "loopback6"}
_FIRST_DISCRIMINATOR = 1_000_000


@dataclass(frozen=True)
class Router:
    """Anything may be blank until a change needs it."""

    label: str
    place: str
    loopback: values.Address | None = None
    sid_index: int | None = None
    prefixes: tuple[values.Prefix, ...] = ()
    srgb: range | None = None
    color: int | None = None
    bgp_as: int | None = None
    bgp_neighbors: tuple[values.Address | str, ...] | None = None
    import_policy: str | None = None
    free_sequence: int | None = None
    frr_version: tuple[int, int] | None = None
    route_reflector: bool | None = None
    igp: str | None = None
    igp_instance: str | None = None
    isis_level: int | None = None
    metric_family: str | None = None
    wide_metrics: bool | None = None
    ospf_area: str | None = None
    interfaces: dict[str, str] = field(default_factory=dict)  # by where each leads
    adjacency_sids: dict[str, int] = field(default_factory=dict)  # labels, likewise
    addresses: dict[str, values.Address] = field(default_factory=dict)  # of those interfaces
    sbfd_interval: int = 100  # ms
    locator: IPv6Network | None = None
    locator_name: str | None = None
    service_sid: IPv6Address | None = None  # that uncovers IPv4
    service_sid6: IPv6Address | None = None
    ipv6: dict[str, Any] = field(default_factory=dict)  # the keys that end in 6, without it
    suffix: str = ""  # 6, where those stand in for the usual ones
    discriminator: int = 0  # by which it answers S-BFD
    is_srv6: bool = False  # see `srv6.for_srv6`

    @property
    def has_wide_metrics(self) -> bool:
        """SIDs and a topology for IPv6 exist only with them."""
        has_sid = self.sid_index is not None or self.locator is not None
        is_shown = has_sid or self.metric_family == "ipv6"
        return is_shown if self.wide_metrics is None else self.wide_metrics

    def stated(self) -> dict[str, Any]:
        """Its keys that are not blank, as an inventory names them."""
        own = {key: getattr(self, key) for key in NODE_KEYS if hasattr(self, key)}
        own |= {f"{key}6": value for key, value in self.ipv6.items()}
        return {key: value for key, value in own.items() if value not in (None, (), {})}

    def in_family(self, suffix: str) -> "Router":
        if not suffix:
            return self
        own: dict[str, Any] = dict.fromkeys(_BY_FAMILY) | {"adjacency_sids": {}} | self.ipv6
        return replace(self, suffix=suffix, **own)

    def endpoints(self) -> list["Router"]:
        """One for each of its loopbacks, with the prefixes of that family."""
        if self.is_srv6:  # one policy carries both families
            return [self]
        found = []
        for each in (self, *([self.in_family("6")] if "loopback" in self.ipv6 else [])):
            each.require("loopback", "sid_index", "color")
            assert each.loopback is not None
            own = tuple(x for x in self.prefixes if x.version == each.loopback.version)
            found += [replace(each, prefixes=own)] if own or not self.prefixes else []
        if sum(len(each.prefixes) for each in found) < len(self.prefixes):
            raise InputError(
                f"{self.place}: A prefix has no loopback of its family. Give 'loopback6' too."
            )
        return found

    def require(self, *keys: str) -> None:
        if blank := [key for key in keys if getattr(self, key) is None]:
            where = ", here or at the top for every node" if SHARED_KEYS.keys() & blank else ""
            blank = [_IN_SRV6.get(key, key) if self.is_srv6 else key for key in blank]
            blank = [key + self.suffix * (key in _BY_FAMILY) for key in blank]
            if self.locator and "sid_index" in blank:
                where += ", or export for SRv6: --to iosxr-srv6, junos-srv6 or linux"
            raise InputError(f"{self.place}: Nothing gives {', '.join(blank)}. Fill it in{where}.")

    def adjacency_sid(self, link: str) -> int:
        if link not in self.adjacency_sids:
            raise InputError(
                f"{self.place}: Its 'adjacency_sids{self.suffix}' lacks {link!r}. Configure a "
                "fixed label for that link, and give it here."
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

    def spelt_as(self, names: Iterable[str]) -> "Inventory":
        """With a plan's names of nodes and links, where only their Unicode form differs."""
        theirs = {unicodedata.normalize("NFC", name): name for name in names}

        def respelt(entries: dict[str, Any]) -> dict[str, Any]:
            return {theirs.get(unicodedata.normalize("NFC", x), x): entries[x] for x in entries}

        routers = {
            label: replace(
                router,
                label=label,
                interfaces=respelt(router.interfaces),
                addresses=respelt(router.addresses),
                adjacency_sids=respelt(router.adjacency_sids),
                ipv6={
                    key: respelt(x) if isinstance(x, dict) else x for key, x in router.ipv6.items()
                },
            )
            for label, router in respelt(self.routers).items()
        }
        return replace(self, routers=routers)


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
    "frr_version": lambda entry: entry.value(values.version),
    "route_reflector": lambda entry: entry.value(values.flag),
    "igp": lambda entry: entry.value(values.igp),
    "igp_instance": lambda entry: entry.value(values.name),
    "isis_level": lambda entry: entry.value(values.number(1, 2)),
    "metric_family": lambda entry: entry.value(values.family),
    "wide_metrics": lambda entry: entry.value(values.flag),
    "ospf_area": lambda entry: entry.value(values.area),
    "sbfd_interval": lambda entry: entry.value(values.number(50, 30_000)),
    "locator_name": lambda entry: entry.value(values.name),
}
SHARED_KEYS |= {f"{key}6": SHARED_KEYS[key] for key in _BY_FAMILY if key in SHARED_KEYS}
NODE_KEYS: dict[str, Callable[[Located], Any]] = {
    "loopback": lambda entry: entry.value(values.address),
    "sid_index": lambda entry: entry.value(values.number(0, LAST_LABEL)),
    "loopback6": lambda entry: entry.value(values.address6),
    "sid_index6": lambda entry: entry.value(values.number(0, LAST_LABEL)),
    "locator": lambda entry: entry.value(values.locator),
    "service_sid": lambda entry: entry.value(values.sid),
    "service_sid6": lambda entry: entry.value(values.sid),
    "prefixes": lambda entry: entry.values(values.prefix),
    "interfaces": lambda entry: _by_link(entry, values.interface_name, "interface"),
    "adjacency_sids": lambda entry: _by_link(entry, values.number(16, LAST_LABEL), "label"),
    "adjacency_sids6": lambda entry: _by_link(entry, values.number(16, LAST_LABEL), "label"),
    "addresses": lambda entry: {
        key: each.value(values.address)
        for key, each in entry.entries().items()
        if not each.is_blank
    },
    **SHARED_KEYS,
}


def read_inventory(source: "Inventory | str | os.PathLike[str]") -> Inventory:
    return source if isinstance(source, Inventory) else inventory_in(read_yaml(Path(source)))


def inventory_in(
    document: Located, known: dict[str, dict[str, Any]] | None = None, is_file: bool = True
) -> Inventory:
    """What is `known` of each router fills its blanks."""
    # The format comes first, since a later one may have keys that this one does not know.
    if (stated := document.entries().get("format")) or is_file:
        number = stated.value(values.number(1, 10**9)) if stated else None
        check_format({"format": number}, document.path, "inventory", FORMAT)
    top = document.entries(["format", *SHARED_KEYS, "nodes"])
    nodes, shared, routers = top["nodes"].entries() if "nodes" in top else {}, _filled(top), []
    for label in (*nodes, *(x for x in known or () if x not in nodes)):
        theirs, entry = (known or {}).get(label, {}), nodes.get(label)
        own = _filled(entry.entries(NODE_KEYS)) if entry else {}
        own |= {x: theirs[x] | own[x] for x in ("interfaces", "addresses") if x in own and theirs}
        place = entry.place if entry else f"{document.place}, node {label!r}"
        routers.append(router_of(label, place, theirs | shared | own))
    return inventory_of(Path(document.path), routers)


def inventory_of(path: Path, routers: list[Router]) -> Inventory:
    _refuse_clashes(routers)
    return Inventory(path, {router.label: router for router in routers})


def router_of(label: str, place: str, keys: dict[str, Any]) -> Router:
    ipv6 = {key: keys.pop(f"{key}6") for key in _BY_FAMILY if f"{key}6" in keys}
    discriminator = _FIRST_DISCRIMINATOR + keys.get("sid_index", 0)
    return Router(label, place, **keys, ipv6=ipv6, discriminator=discriminator)


def _filled(entries: dict[str, Located]) -> dict[str, Any]:
    return {
        key: NODE_KEYS[key](entry)
        for key, entry in entries.items()
        if key in NODE_KEYS and not entry.is_blank
    }


def _refuse_clashes(routers: list[Router]) -> None:
    owners: dict[tuple[str, object], Router] = {}
    versions = {x.loopback.version: x for x in routers if x.loopback}
    if 6 in versions and (4 in versions or any(x.ipv6 for x in routers)):
        raise InputError(
            f"{versions[6].place}: Its loopback is IPv6, and the network has IPv4 too. Give the "
            "IPv4 address as 'loopback', and this one as 'loopback6'."
        )
    for router in (each.in_family(suffix) for each in routers for suffix in ("", "6")):
        if router.srgb and router.sid_index:
            router.sid_label(router)
        for key in ("loopback", "sid_index", *["locator"] * (not router.suffix)):
            value = getattr(router, key)
            if value is not None and owners.setdefault((key, value), router) is not router:
                raise InputError(
                    f"{router.place}: {key} {value} is also that of {owners[key, value].label!r}. "
                    "Give each node its own."
                )
        for sid in filter(None, (router.service_sid, router.service_sid6)):
            has_function = any(sid.packed[6:10]) and not any(sid.packed[10:])
            if router.locator and not (sid in router.locator and has_function):
                raise InputError(
                    f"{router.place}: {sid} is no service SID of its locator {router.locator}. "
                    "Give the whole SID, which is the locator and a function of 16 or 32 bits."
                )
    prefixes = [(prefix, router) for router in routers for prefix in router.prefixes]
    for (wide, owner), (narrow, router) in pairwise(
        sorted(prefixes, key=lambda pair: (pair[0].version, pair[0]))
    ):
        if wide.version == narrow.version and wide.overlaps(narrow):
            raise InputError(
                f"{router.place}: The prefix {narrow} overlaps {wide} of {owner.label!r}. "
                "Keep one, or leave 'prefixes' out to steer by BGP next hop alone."
            )
