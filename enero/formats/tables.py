"""What a table holds: a link list, a list of demands, or matrices."""

import re
import unicodedata
from dataclasses import replace

from enero.formats import limits
from enero.formats.columns import (
    CAPACITY,
    NAMES,
    VOLUME,
    column_of,
    columns_named,
    find_column,
    require_column,
)
from enero.formats.quantities import is_blank, is_quantity
from enero.formats.records import Contents, Demands, Edge, Network, Node, Row, Table
from enero.formats.text import as_name, natural_key
from enero.network.errors import InputError

TOP_ROWS = 60  # a header is among them
UNKNOWN = (
    "It is in no format that enero reads. A table needs a header that names its source and "
    "destination columns, or must be a matrix of numbers. Other formats are GraphML, GML, "
    "REPETITA, SNDlib, node-link JSON, ROADEF and .npy."
)
_ENDS = ("source", "destination")


def header_index(rows: list[Row]) -> int | None:
    for index, (_, cells) in enumerate(rows[:TOP_ROWS]):
        sources, destinations = (columns_named(cells[:TOP_ROWS], NAMES[end]) for end in _ENDS)
        if not sources or not destinations:
            continue
        # Columns called a and b may as well be a matrix's nodes.
        measured = columns_named(cells, NAMES["capacity"] + NAMES["volume"] + NAMES["weight"])
        if measured or min(len(sources[0].name), len(destinations[0].name)) > 1:
            return index
    return None


def is_numeric_row(cells: list[str]) -> bool:
    """The first cell may be a name, and a few may be wrong."""
    filled = [cell for cell in cells[1:TOP_ROWS] if not is_blank(cell)]
    return bool(filled) and 2 * sum(map(is_quantity, filled)) >= len(filled)


def read_table(table: Table) -> Contents:
    index = header_index(table.rows)
    if index is None:
        numeric = any(is_numeric_row(cells) for _, cells in table.rows[:TOP_ROWS])
        return Contents(traffic=table) if numeric else Contents(otherwise=UNKNOWN)
    line, header = table.rows[index]
    body = replace(table, rows=table.rows[index + 1 :])
    if not body.rows:
        raise InputError(f"{table.at(line)}: No rows follow the header. Add them.")
    _even_out(body, header)
    has_capacity, has_weight, has_volume, has_time, has_amount = (
        bool(columns_named(header, names))
        for names in (CAPACITY, NAMES["weight"], VOLUME, NAMES["time"], NAMES["volume"])
    )
    is_traffic = has_volume or (has_amount and not has_capacity and not has_weight)
    is_links = has_capacity or not (has_volume or (has_time and is_traffic))
    if is_links and is_traffic and len(body.rows) > limits.LINKS.most:
        is_links = False
    return Contents(
        _link_list(body, header) if is_links else None,
        _demand_list(body, header) if is_traffic else None,
        f"As traffic, it needs one column 'volume', and has {', '.join(header[:20])}."
        * (not is_traffic),
        undecided=is_links and is_traffic and not has_volume,
    )


def _even_out(body: Table, header: list[str]) -> None:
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
    return [cells[position] for _, cells in body.rows]


def _filled(body: Table, header: list[str], name: str) -> list[str]:
    cells = _cells(body, header, name)
    if "" in cells:
        raise InputError(
            f"{body.at(body.rows[cells.index('')][0])}: {name!r} is empty. Fill it in, or remove "
            "the row if it holds totals, units or a remark."
        )
    return cells


def _ends(body: Table, header: list[str], notes: list[str]) -> list[list[str]]:
    columns = [require_column(header, end, body.place, notes) for end in _ENDS]
    ends = [_filled(body, header, column.header) for column in columns]
    names = {text: as_name(text) for text in {*ends[0], *ends[1]}}
    if all(re.fullmatch(r"\d+(\.0)?", name) for name in names):  # as a column of floats is saved
        names = {text: text.removesuffix(".0") for text in names}
    return [[names[text] for text in end] for end in ends]


def _link_list(body: Table, header: list[str]) -> Network:
    limits.LINKS.check(len(body.rows), body.place)
    network = Network(body.place, [], [], body.numbering, semicolons=body.semicolons)
    for role in ("capacity", "weight"):  # a repeated header would be lost in the attributes
        find_column(header, role, body.place, [])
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


def _demand_list(body: Table, header: list[str]) -> Demands:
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
                f"{day} {hour:0>2}{':00' * hour.isdecimal()}"
                for day, hour in zip(days, hours, strict=True)
            ]
    return Demands(
        body.place,
        lambda row: body.at(body.rows[row][0]),
        sources,
        destinations,
        _cells(body, header, volume.header),
        times,
        unit=volume.unit_text,
        semicolons=body.semicolons,
        notes=notes,
    )
