"""The rows under a header, as links or as demands."""

import re
import unicodedata

from enero.formats import limits
from enero.formats.columns import (
    ENDS,
    NAMES,
    column_of,
    columns_named,
    find_column,
    require_column,
    unit_column,
    with_units,
)
from enero.formats.records import Demands, Edge, Network, Node, Table
from enero.formats.text import as_name, natural_key
from enero.network.errors import InputError

_ALTERS_A_LINK = re.compile(r"^rev|(reverse|rev)$|^(\w*status|state|enabled|count|members)$")


def check_widths(body: Table, header: list[str]) -> None:
    width = max(index for index, name in enumerate(header) if name) + 1
    # Cells are left off a row's end for an empty remark, but not for a value that is read.
    known = {name for names in NAMES.values() for name in names}
    needed = max(index for index, name in enumerate(header) if column_of(name).name in known) + 1
    for line, cells in body.rows:
        if len(cells) < needed or any(cells[width:]):
            raise InputError(
                f"{body.at(line)}: The row has {len(cells)} cells, and the header {width}. Give a "
                "cell for each column, with quotes round any that holds the separator."
            )


def _cells(body: Table, header: list[str], name: str) -> list[str]:
    position = header.index(name)
    return [cells[position] if position < len(cells) else "" for _, cells in body.rows]


def _filled(body: Table, header: list[str], name: str) -> list[str]:
    cells = _cells(body, header, name)
    if "" in cells:
        raise InputError(
            f"{body.at(body.rows[cells.index('')][0])}: {name!r} is empty. Fill it in, or remove "
            "the row if it holds totals, units or a remark."
        )
    return cells


def _ends(body: Table, header: list[str], notes: list[str]) -> list[list[str]]:
    columns = [require_column(header, end, body.place, notes) for end in ENDS]
    ends = [_filled(body, header, column.header) for column in columns]
    names = {text: as_name(text) for text in {*ends[0], *ends[1]}}
    if all(re.fullmatch(r"\d+(\.0)?", name) for name in names):  # as a column of floats is saved
        names = {text: text.removesuffix(".0") for text in names}
    return [[names[text] for text in end] for end in ends]


def link_list(body: Table, header: list[str]) -> Network:
    limits.LINKS.check(len(body.rows), body.place)
    network = Network(body.place, [], [], body.numbering, semicolons=body.semicolons)
    for role in ("capacity", "weight"):  # a repeated header would be lost in the attributes
        find_column(header, role, body.place, [])
    if unread := [name for name in header if _ALTERS_A_LINK.search(column_of(name).name)]:
        network.notes.append(
            f"Each row is one working link. Not read: {', '.join(map(repr, unread[:20]))}."
        )
    for source, target, (line, cells) in zip(
        *_ends(body, header, network.notes), body.rows, strict=True
    ):
        attributes = {name: cell for name, cell in zip(header, cells, strict=False) if name}
        network.edges.append(Edge(source, target, attributes, None, line))
    names = {name: edge.number for edge in network.edges[::-1] for name in edge[:2]}
    limits.NODES.check(len(names), body.place)
    network.nodes = [Node(name) for name in sorted(names, key=natural_key)]
    spellings: dict[str, str] = {}
    for name in sorted(names, key=names.__getitem__):
        folded = " ".join(unicodedata.normalize("NFKC", name).casefold().rstrip(".").split())
        if (other := spellings.setdefault(folded, name)) != name:
            raise InputError(
                f"{body.at(names[name])}: {name!r} and {other!r} look like one node. Spell them "
                "the same, or name them further apart."
            )
    return network


def demand_list(body: Table, header: list[str]) -> Demands:
    notes: list[str] = []
    sources, destinations = _ends(body, header, notes)
    volume = require_column(header, "volume", body.place, notes)
    times = None
    if time := find_column(header, "time", body.place, []):
        times = _filled(body, header, time.header)
        dates = columns_named(header, ("date", "day"))
        clock = columns_named(header, ("time", "hour"))
        if dates and clock:
            days, hours = (_filled(body, header, each[0].header) for each in (dates, clock))
            times = [
                f"{day.removesuffix(' 00:00:00')} {hour:0>2}{':00' * hour.isdecimal()}"
                for day, hour in zip(days, hours, strict=True)
            ]
    volumes = _cells(body, header, volume.header)
    if units := unit_column(header, volume):
        volumes = with_units(volumes, _cells(body, header, units))
    if times is None and (other := _parts_repeats(body, header, sources, destinations)):
        notes.append(
            f"Rows that repeat a pair differ in {other!r}. If that is a time, name it 'time'."
        )
    return Demands(
        body.place,
        lambda row: body.at(body.rows[row][0]),
        sources,
        destinations,
        volumes,
        times,
        unit=volume.unit_text,
        semicolons=body.semicolons,
        notes=notes,
    )


def _parts_repeats(body: Table, header: list[str], *ends: list[str]) -> str | None:
    """An unread column whose values tell apart all the rows that have the same ends."""
    if len(set(zip(*ends, strict=True))) == len(body.rows):
        return None
    for name in filter(None, header[:20]):
        rows = zip(*ends, _cells(body, header, name), strict=True)
        if column_of(name).name not in NAMES["volume"] and len(set(rows)) == len(body.rows):
            return name
    return None
