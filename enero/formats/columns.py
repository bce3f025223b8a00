"""What a column or attribute holds, by the names that people give it."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from typing import Any, NamedTuple

from enero.formats.units import unit_of
from enero.network.errors import InputError


def _ends(*sides: str) -> tuple[str, ...]:
    forms = (
        "{}",
        "{}node",
        "{}router",
        "{}site",
        "{}device",
        "{}name",
        "{}id",
        "node{}",
        "router{}",
    )
    return tuple(form.format(side) for form in forms for side in sides)


ENDS = ("source", "destination")
# In order of preference. A header that is only a unit, such as `Mbps`, has the empty name.
RATE = ("bandwidth", "bw", "rate", "")
CAPACITY = (
    "capacity",
    "cap",
    "linkcapacity",
    "speed",
    "linkspeed",
    "linkbandwidth",
    "maxbandwidth",
)
VOLUME = ("volume", "demand", "traffic", "demandvalue", "trafficvolume", "vol", "load", "amount")
NAMES = {
    "source": _ends(
        "source", "src", "from", "origin", "ingress", "local", "a", "aend", "1", "u", "s"
    ),
    "destination": _ends(
        "destination",
        "dest",
        "dst",
        "target",
        "to",
        "egress",
        "remote",
        "b",
        "z",
        "bend",
        "zend",
        "2",
        "v",
        "t",
    ),
    "capacity": (*CAPACITY, *RATE),
    "weight": (
        *("weight", "igpweight", "igpmetric", "igpcost", "metric", "ospf", "ospfweight"),
        *("ospfcost", "ospfmetric", "isismetric", "isis", "igp", "linkweight", "linkcost", "cost"),
    ),
    "volume": (*VOLUME, *RATE, "value", "throughput"),
    "time": (
        "time",
        "timestamp",
        "datetime",
        "date",
        "timeslot",
        "slot",
        "interval",
        "period",
        "hour",
        "ts",
        "epoch",
        *("timeutc", "timestamputc", "starttime", "timestep", "step", "snapshot", "day"),
    ),
}

_BARE = re.compile(r"[\d.,][\d.,' eE+-]*")
_BRACKETED = re.compile(r"([^(\[]*)[(\[]([^)\]]*)[)\]]")
_SUFFIXED = re.compile(
    r"(.*?)(?:[ _]in[ _])?([kmgt]?(?:bps|b/s|bit/s|bits?)|(?<=[ _])[kmgt]b?)", re.I
)


class Column(NamedTuple):
    header: str
    name: str  # in small letters, with no spaces, punctuation or unit
    unit_text: str

    @property
    def unit(self) -> float | None:
        return unit_of(self.unit_text)


@lru_cache(maxsize=1024)
def column_of(header: str) -> Column:
    text = unicodedata.normalize("NFKC", header[:200]).strip()
    found = _BRACKETED.fullmatch(text) or _SUFFIXED.fullmatch(text)
    name, unit = found.groups() if found else (text, "")
    name = "".join(filter(str.isalnum, name.casefold()))
    return Column(header, name if name or unit_of(unit) else "?", unit)


def columns_named(headers: Iterable[str], names: tuple[str, ...]) -> list[Column]:
    """The best first."""
    found = [column for column in map(column_of, headers) if column.name in names]
    return sorted(found, key=lambda each: (names.index(each.name), each.header != each.name))


def find_column(headers: Iterable[str], role: str, place: str, notes: list[str]) -> Column | None:
    """Adds a note where it had to choose."""
    found = columns_named(headers, NAMES[role])
    if len(found) > 1:
        best, other = found[0].header, found[1].header
        if found[0].name == found[1].name and (best == other or best != found[0].name):
            raise InputError(f"{place}: Both {best!r} and {other!r} could be the {role}. Keep one.")
        notes.append(f"The {role} was read from {best!r}, not {other!r}.")
    return found[0] if found else None


def require_column(headers: list[str], role: str, place: str, notes: list[str]) -> Column:
    if column := find_column(headers, role, place, notes):
        return column
    raise InputError(
        f"{place}: It needs one column {role!r}, and has {', '.join(headers[:20]) or 'none'}. "
        "Add or rename it."
    )


def unit_column(headers: Iterable[str], of: Column) -> str | None:
    """The header of a column that gives each row's unit."""
    found = columns_named(headers, (f"{of.name}unit", f"{of.name}units", "unit", "units"))
    return found[0].header if found else None


def with_units(cells: list[Any], units: list[Any]) -> list[Any]:
    return [
        f"{cell} {unit}" if _BARE.fullmatch(str(cell)) and unit_of(str(unit)) else cell
        for cell, unit in zip(cells, units, strict=True)
    ]


def stated_unit(text: str, option: float | None, what: str, notes: list[str]) -> float | None:
    """A file's own unit wins over an option, which is for numbers that name none."""
    unit = unit_of(text)
    if text and unit is None and option is None:
        notes.append(
            f"The unit {text!r} of the {what} is not a rate such as Mbps, and was ignored."
        )
    if unit and option and unit != option:
        notes.append(f"The file gives its {what} in {text}, so the option's unit was not used.")
    return unit or option
