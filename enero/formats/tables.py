"""What a table holds: a link list, a list of demands, or matrices."""

from dataclasses import replace

from enero.formats import limits
from enero.formats.columns import (
    CAPACITY,
    ENDS,
    NAMES,
    RATE,
    VOLUME,
    columns_named,
    require_column,
)
from enero.formats.lists import check_widths, demand_list, link_list
from enero.formats.quantities import is_blank, is_quantity
from enero.formats.records import Contents, Row, Table
from enero.network.errors import InputError

TOP_ROWS = 60  # a header is among them
UNKNOWN = (
    "It is in no format that enero reads. A table needs a header that names its source and "
    "destination columns, or must be a matrix of numbers. Other formats are GraphML, GML, "
    "REPETITA, SNDlib, node-link JSON, ROADEF and .npy."
)


def header_index(rows: list[Row]) -> int | None:
    bare = None
    for index, (_, cells) in enumerate(rows[:TOP_ROWS]):
        ends = [found[0] for end in ENDS if (found := columns_named(cells[:TOP_ROWS], NAMES[end]))]
        below = rows[min(index + 1, len(rows) - 1)][1]
        # A title such as "Traffic from A to B" has no cells below its words.
        if len(ends) < 2 or len(below) <= max(cells.index(end.header) for end in ends):
            continue
        if columns_named(cells, NAMES["capacity"] + NAMES["volume"] + NAMES["weight"]):
            return index
        # Columns called a and b may as well be a matrix's nodes.
        if bare is None and all(len(end.name) > 1 for end in ends):
            bare = index
    return bare


def is_numeric_row(cells: list[str]) -> bool:
    """The first cell may be a name, and a few may be wrong."""
    filled = [cell for cell in cells[1:TOP_ROWS] if not is_blank(cell)]
    return bool(filled) and 2 * sum(map(is_quantity, filled)) >= len(filled)


def read_table(table: Table) -> Contents:
    index = header_index(table.rows)
    if index is None:
        for _, cells in table.rows[:TOP_ROWS]:
            named = columns_named(cells[1:TOP_ROWS], CAPACITY + VOLUME)
            if named and columns_named(cells[:TOP_ROWS], ("source", "src", "destination", "dst")):
                for end in ENDS:
                    require_column(cells, end, table.place, [])
        numeric = any(is_numeric_row(cells) for _, cells in table.rows[:TOP_ROWS])
        return Contents(traffic=table) if numeric else Contents(otherwise=UNKNOWN)
    line, header = table.rows[index]
    body = replace(table, rows=table.rows[index + 1 :])
    if not body.rows:
        raise InputError(f"{table.at(line)}: No rows follow the header. Add them.")
    check_widths(body, header)
    has_capacity, has_weight, has_volume, has_time, has_amount = (
        bool(columns_named(header, names))
        for names in (CAPACITY, NAMES["weight"], VOLUME, NAMES["time"], NAMES["volume"])
    )
    # Beside a weight and a load, a bandwidth is the link's.
    has_capacity |= has_weight and has_volume and bool(columns_named(header, RATE))
    is_traffic = has_volume or (has_amount and not has_capacity and not has_weight)
    is_links = has_capacity or not (has_volume or (has_time and is_traffic))
    if is_links and is_traffic and len(body.rows) > limits.LINKS.most:
        is_links = False
    return Contents(
        link_list(body, header) if is_links else None,
        demand_list(body, header) if is_traffic else None,
        f"As traffic, it needs one column 'volume', and has {', '.join(header[:20])}."
        * (not is_traffic),
        undecided=is_links and is_traffic and not has_volume,
    )
