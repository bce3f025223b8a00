"""A link-state database as it was printed: what each router reports, before any check."""

from dataclasses import dataclass, field
from typing import NamedTuple

from enero.inputs.values.units import rate_of
from enero.model.notes import Note, Notes
from enero.model.topology import Finding

ONLY_IPV6 = Note(
    "only-ipv6", "info", "The database has links only in its IPv6 topology, so those were read."
)
_NOT_MEASURED = 2**24 - 1  # as a delay
# Where nothing sets a bandwidth, FRR advertises 10 Mbit/s. In 8.4 its default overflows 32 bits.
_FRR_UNSET, _FRR_OVERFLOWED = 1e7, 1.41006e9


class Dump(NamedTuple):
    """The output of one kind in a file. Its lines have the numbers that they have there."""

    place: str
    text: str
    findings: list[Finding]

    def note_unread(self, number: int, line: str) -> None:
        if line:
            self.findings.append(Finding("unread", f"{self.place}, line {number}", line[:300]))


class Prefix(NamedTuple):
    cost: int | None
    has_sid: bool = False
    is_passed_on: bool = False  # it is marked as another area's
    has_far_sid: bool = False  # its SID is marked as another router's


@dataclass
class Adjacency:
    neighbour: str  # a key of `Area.speakers`, unless the database lacks it
    metric: int
    number: int  # of its line, or in its list
    local: str = ""
    remote: str = ""
    bandwidth: float | None = None  # bit/s
    delay: float | None = None  # µs
    sid: int | None = None
    risks: tuple[str, ...] = ()
    indexes: tuple[str, str] = ("", "")  # of the local and remote interface
    ipv6: tuple[str, str] = ("", "")  # the local and remote address

    def __post_init__(self) -> None:
        self.tidy()

    def complete_from(self, same: "Adjacency") -> None:
        for name in ("local", "remote", "bandwidth", "delay", "sid", "risks"):
            if getattr(self, name) in (None, "", ()):
                setattr(self, name, getattr(same, name))

    def tidy(self) -> None:
        # Routers hold it as a float of 32 bits, so that 100G comes out as 99.999998G.
        rounded = float(f"{self.bandwidth or 0:.6g}")
        self.bandwidth = None if rounded == 0 or abs(rounded - _FRR_OVERFLOWED) < 2e4 else rounded
        self.delay = None if self.delay == _NOT_MEASURED else self.delay
        self.local, self.remote = (x * (x != "0.0.0.0") for x in (self.local, self.remote))
        self.indexes = self.indexes[0].lstrip("0"), self.indexes[1].lstrip("0")


@dataclass
class Speaker:
    """A router, or the pseudonode that stands for a LAN."""

    label: str
    is_lan: bool = False
    adjacencies: list[Adjacency] = field(default_factory=list)
    router_id: str = ""
    addresses: list[str] = field(default_factory=list)
    node_sids: dict[str, int] = field(default_factory=dict)  # indexes, by address
    srgb: tuple[int, int] | None = None
    locators: dict[str, int] = field(default_factory=dict)  # of algorithm 0, with their costs
    loopback6: str = ""
    overloaded: bool = False
    attached: bool | None = None  # to other areas, where the output says
    prefixes: dict[str, Prefix] = field(default_factory=dict)
    name: str = ""  # where the database knows it by something else
    sequence: int = 0


@dataclass
class Area:
    """One OSPF area or IS-IS level."""

    igp: str
    instance: str
    name: str
    place: str
    source: str = ""  # what tells its dump from the others in that file
    speakers: dict[str, Speaker] = field(default_factory=dict)
    lacks: list[str] = field(default_factory=list)  # what the router itself may lack
    cuts: list[str] = field(default_factory=list)  # signs that the output is not whole
    notes: Notes = field(default_factory=Notes)
    metric_family: str = "ipv4"
    has_te_metrics: bool = False  # in place of some IGP metrics, which it does not show
    is_te: bool = False  # it has only the links that run traffic engineering
    is_frr: bool = False
    has_own_instance: bool = True  # as the routers name it
    two_versions: list[str] = field(default_factory=list)
    unmodelled: list[str] = field(default_factory=list)
    unmodelled_between: list[str] = field(default_factory=list)  # only between areas

    @property
    def number(self) -> int:
        """The same for area 1 and area 0.0.0.1."""
        parts = (int(part) for part in reversed(self.name.split(".")) if part.isdecimal())
        return sum(part << 8 * at for at, part in enumerate(parts))

    @property
    def routers(self) -> list[str]:
        return [key for key, speaker in self.speakers.items() if not speaker.is_lan]

    @property
    def title(self) -> str:
        return f"{'level' if self.igp == 'isis' else 'area'} {self.name}"


def frr_bandwidth(octets: float) -> float | None:
    """In bit/s. Another vendor's 10 Mbit/s is real."""
    return None if 8 * octets == _FRR_UNSET else 8 * octets


def bandwidth_of(fields: dict[str, str]) -> float | None:
    """In bit/s, from the field that a vendor's unit gives."""
    if "frr_octets" in fields:
        return frr_bandwidth(float(fields["frr_octets"]))
    if "rate" in fields:
        return rate_of(fields["rate"])
    return 1e3 * float(fields.get("kilobits", 0)) or 8 * float(fields.get("octets", 0))


def listed(names: list[str], most: int = 8) -> str:
    shown = ", ".join(f"{name!r:.80}" for name in names[:most])
    return shown + (f" and {len(names) - most} more" if len(names) > most else "")
