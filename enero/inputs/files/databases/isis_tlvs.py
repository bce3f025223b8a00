"""What one router's LSPs say, from the fields of their lines."""

import re
from collections import Counter
from dataclasses import dataclass, field
from ipaddress import IPv4Network

from enero.inputs.files.databases.reports import Adjacency, Prefix, Speaker, bandwidth_of
from enero.inputs.files.databases.spellings import Fields, has_flag

_OF_THE_ROUTER = {"host", "router_id", "address", "srgb", "loopback6", "locator"}
_OF_A_PREFIX = {"metric", "length", "down"}


@dataclass
class _Entry:
    """A TLV's link, prefix or shared risks, with its sub-TLVs."""

    line: int
    fields: Fields
    sids: list[Fields] = field(default_factory=list)
    risks: list[str] = field(default_factory=list)
    is_bare: bool = True


class Body:
    """The TLVs of one LSP."""

    def __init__(self) -> None:
        self.router: Fields = {}
        self.addresses: list[str] = []
        self.locators: list[Fields] = []
        self.entries: list[_Entry] = []
        self.size = 0  # in lines
        self._open: _Entry | None = None
        self._list: Fields = {}  # NX-OS and Nokia name the topology once for a list of links
        self._waiting: Fields = {}  # Nokia gives a prefix's metric before the prefix

    def add(self, line: int, fields: Fields) -> None:
        self.size += 1
        entry = self._open
        # Arista spells a link's address as FRR does the router's.
        if (
            "address" in fields
            and entry
            and "remote" in entry.fields
            and "local" not in entry.fields
        ):
            fields = {"local": fields["address"]}
        if "neighbour" in fields:
            if "continued" not in fields:
                self._list = {x: fields[x] for x in ("topology", "ipv6", "narrow") if x in fields}
            self._begin(line, self._list | fields)
        elif "network" in fields:
            self._begin(line, self._waiting | fields)
        elif "risks_of" in fields:
            self._begin(line, dict(fields))
        elif fields.keys() & _OF_THE_ROUTER or "other" in fields:
            self.router = fields | self.router
            self.addresses += [fields["address"]] if "address" in fields else []
            self.locators += [fields] * ("locator" in fields)
            self._list = fields if "list" in fields else self._list
            self.close()
        elif fields.keys() & _OF_A_PREFIX and not (entry and "metric" not in entry.fields):
            self._waiting = self._waiting | fields
        elif entry:
            entry.is_bare = False
            if "sid" in fields or "adjacency_sid" in fields:
                entry.sids.append(fields)
            entry.risks += re.findall(r"(?<![\[\d])\d+", fields.get("risks", ""))
            entry.fields = fields | entry.fields

    def close(self) -> None:
        """What follows belongs to no link or prefix."""
        self._open = None

    def _begin(self, line: int, fields: Fields) -> None:
        self._open, self._waiting = _Entry(line, fields), {}
        self.entries.append(self._open)

    @property
    def identity(self) -> tuple[str, str]:
        """The host name and an address."""
        address = self.router.get("router_id", "0.0.0.0")
        return self.router.get("host", ""), (address, *self.addresses, "")[address == "0.0.0.0"]

    def links(self, family: str) -> list[_Entry]:
        return [x for x in self.entries if "neighbour" in x.fields and _family(x.fields) == family]


def _family(fields: Fields) -> str:
    """Empty for a topology that is neither, such as multicast."""
    topology = fields.get("topology", "0").lower()
    if "ipv6" in fields or topology in ("2", "mt-ipv6", "ipv6 unicast", "ipv6-unicast"):
        return "ipv6"
    return "ipv4" if topology in ("0", "ipv4 unicast", "ipv4-unicast", "standard") else ""


def speaker_of(label: str, bodies: list[Body], family: str) -> Speaker:
    router = {name: x for body in reversed(bodies) for name, x in body.router.items()}
    speaker = Speaker(label)
    speaker.router_id = "" if router.get("router_id") == "0.0.0.0" else router.get("router_id", "")
    speaker.addresses = [address for body in bodies for address in body.addresses]
    if "srgb" in router:
        speaker.srgb = int(router["srgb"]), int(router["srgb"]) + int(router["srgb_size"]) - 1
    speaker.loopback6 = router.get("loopback6", "").lower()
    for fields in (x for body in bodies for x in body.locators):
        said = dict(re.findall(r"(\w+): ?(\w+)", fields.get("about", "")))
        if said.get("Algorithm", "0") == said.get("D", "0") == "0":
            prefix, cost = (
                f"{fields['locator'].lower()}/{fields['locator_bits']}",
                said.get("Metric", ""),
            )
            speaker.locators[prefix] = int(cost) if cost.isdecimal() else 0
    entries = [entry for body in bodies for entry in body.entries]
    for entry in (x for x in entries if "network" in x.fields):
        _add_prefix(speaker, entry)
    links = [x for body in bodies for x in body.links(family) if "metric" in x.fields]
    # A router that is changing over to wide metrics lists each link both ways.
    links = _without_repeats([x for x in links if "narrow" not in x.fields] or links)
    parallel = Counter(link.fields["neighbour"] for link in links)
    groups = [x for x in entries if "risks_of" in x.fields]
    for link in links:
        far = link.fields["neighbour"]
        own = (x for x in groups if x.fields["risks_of"] == far)
        own = (x for x in own if parallel[far] == 1 or _may_be_one(x.fields, link.fields))
        risks = [*link.risks, *(name for group in own for name in group.risks)]
        speaker.adjacencies.append(_adjacency(link, tuple(dict.fromkeys(risks))))
    return speaker


def _add_prefix(speaker: Speaker, entry: _Entry) -> None:
    fields, address = entry.fields, entry.fields["network"]
    try:
        length = fields.get("length") or IPv4Network(f"0.0.0.0/{fields['mask']}").prefixlen
    except (KeyError, ValueError):
        return
    sids = [x for x in entry.sids if x.get("algorithm") in ("0", "SPF")]
    cost = int(fields["metric"]) if "metric" in fields else None
    is_far = any(has_flag(x["flags"], "R") for x in sids)
    prefix = Prefix(cost, bool(sids), "down" in fields, is_far)
    speaker.prefixes.setdefault(f"{address}/{length}", prefix)
    if int(length) == 32:
        for sid in (x for x in sids if has_flag(x["flags"], "N") and not has_flag(x["flags"], "R")):
            speaker.node_sids[address] = int(sid["sid"])
        if address in speaker.addresses and not speaker.router_id:
            speaker.router_id = address


def _without_repeats(links: list[_Entry]) -> list[_Entry]:
    """Huawei lists a link once by itself, and once more with its SIDs."""

    def key(link: _Entry) -> tuple[str, str]:
        return link.fields["neighbour"], link.fields["metric"]

    repeated, kept = Counter(key(x) for x in links if "repeats" in x.fields and not x.is_bare), []
    for link in links:
        if link.is_bare and repeated[key(link)]:
            repeated[key(link)] -= 1
        else:
            kept.append(link)
    return kept


def _may_be_one(ours: Fields, theirs: Fields) -> bool:
    """By the surest thing that tells a link from those parallel to it."""
    both = (x for x in ("index", "local", "local6") if x in ours and x in theirs)
    return next((ours[x] == theirs[x] for x in both), True)


def _adjacency(link: _Entry, risks: tuple[str, ...]) -> Adjacency:
    fields, get = link.fields, link.fields.get
    sids = [x for x in link.sids if "adjacency_sid" in x]
    sids = [x for x in sids if not has_flag(x["flags"], "F") and "v6" not in x["flags"]]
    # A label that was configured is best, and then one that takes no detour.
    sids.sort(key=lambda x: (has_flag(x["flags"], "P"), not has_flag(x["flags"], "B")))
    delay = get("delay") or get("least_delay")
    return Adjacency(
        fields["neighbour"],
        int(fields["metric"]),
        link.line,
        get("local", ""),
        get("remote", ""),
        bandwidth_of(fields),
        int(delay) if delay else None,
        int(sids[-1]["adjacency_sid"]) if sids else None,
        risks,
        (get("index", ""), get("far_index", "")),
        (get("local6", ""), get("remote6", "")),
    )
