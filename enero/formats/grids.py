"""Tables that are matrices: square, with or without labels, or flattened to one a line."""

import numpy as np

from enero.formats import limits
from enero.formats.demands import time_slots, volumes_of
from enero.formats.naming import nodes_named, order_note
from enero.formats.quantities import is_quantity
from enero.formats.reading import Reading
from enero.formats.records import Matrix, Row, Table
from enero.formats.tables import is_numeric_row
from enero.formats.text import as_name
from enero.network.errors import InputError
from enero.network.topology import Topology

_NO_TRAFFIC = ("", "-")


def matrices_of_grid(
    table: Table, topology: Topology, reading: Reading, notes: list[str]
) -> list[Matrix]:
    notes += table.notes
    size, known = topology.node_count, {*topology.labels, *topology.ids}
    header, body = _header_and_body(table, size, known)
    width = len(body[0][1])
    if header:
        top = header[1]
        corner = len(top) == width and (as_name(top[0]) not in known or top[0] in top[1:])
        first_is_name = len(top) < width or corner
        columns = top[corner:]
    else:
        first_is_name = width == size * size + 1 or (len(body), width) == (size, size + 1)
        columns = [cells[0] for _, cells in body] if first_is_name and width == size + 1 else []
    firsts = [cells[0] for _, cells in body] if first_is_name else []
    width -= first_is_name
    if columns:
        if len(columns) != width or not (firsts or len(body) == width):
            raise _wrong_shape(table, body, width, size)
        lines = [(header or body[0])[0]] * width + [line for line, _ in body]
        names = columns + (firsts or columns)
        nodes = nodes_named(names, topology, lambda at: table.at(lines[at]), notes)
        pairs = (nodes[width:, None] * size + nodes[:width]).ravel()
    elif width == size * size or (width == size and len(body) % size == 0):
        pairs = np.arange(size * size)
        notes.append(order_note(topology))
    else:
        raise _wrong_shape(table, body, width, size)
    notes.append("The matrix's rows were taken as sources, and its columns as destinations.")

    def demand(cell: int) -> str:
        source, target = (topology.labels[node] for node in divmod(pairs[cell % len(pairs)], size))
        return f"{table.at(body[cell // width][0])}: The demand from {source!r} to {target!r}"

    cells = [cell for _, row in body for cell in row[first_is_name:]]
    blanks = np.array([at for at, cell in enumerate(cells) if cell in _NO_TRAFFIC], np.int64)
    for at in blanks:
        cells[at] = "0"
    if count := np.count_nonzero(pairs[blanks % len(pairs)] % (size + 1)):
        notes.append(f"Empty cells were taken as no traffic: {count}.")
    limits.MATRICES.check(len(cells) // len(pairs), table.place)
    volumes, unit = volumes_of(cells, demand, reading, notes, semicolons=table.semicolons)
    rows = volumes.reshape(-1, len(pairs))
    if columns or not firsts:
        return [Matrix("", pairs, row, unit) for row in rows]
    order = np.argsort(time_slots(firsts, table.place, notes)[1], kind="stable")
    return [Matrix(firsts[row], pairs, rows[row], unit) for row in order]


def _header_and_body(table: Table, size: int, known: set[str]) -> tuple[Row | None, list[Row]]:
    """Without titles or empty margins. The body's rows are equally long."""
    rows = table.rows
    start = next(index for index, (_, cells) in enumerate(rows) if is_numeric_row(cells))
    # Rows with nothing but a name may lie between a header and the first numbers.
    above = [index for index in range(start) if sum(map(bool, rows[index][1])) > 1][-1:]
    used = sum(map(bool, rows[start][1]))
    titled = bool(above) and sum(map(bool, rows[above[0]][1])) >= used - 1
    if not titled:
        while start and rows[start - 1][1][0] in known and len(rows[start - 1][1]) > 1:
            start -= 1
    rows = rows[above[0] if titled else start :]
    left = min(next(at for at, cell in enumerate(cells) if cell) for _, cells in rows)
    right = (
        max(
            max(at for at, cell in enumerate(cells) if cell) if not cells[-1] else len(cells) - 1
            for _, cells in rows
        )
        + 1
    )
    for line, cells in rows[titled:]:
        if len(cells) < right:
            longest = next(line for line, cells in rows if len(cells) >= right)
            raise InputError(
                f"{table.at(line)}: The row has {len(cells)} cells, and {table.numbering} "
                f"{longest} has {right}. Give every row of the matrix the same number."
            )
    if left or any(len(cells) > right for _, cells in rows):
        rows = [(line, cells[left:right]) for line, cells in rows]
    if titled or (len(rows) > 1 and _starts_with_names(rows, size, known)):
        line, top = rows[0]
        while not top[-1]:
            top = top[:-1]
        return (line, top), rows[1:]
    return None, rows


def _starts_with_names(rows: list[Row], size: int, known: set[str]) -> bool:
    """Whether a first row that looks like numbers holds the nodes' names."""
    top, shape = rows[0][1], (len(rows), len(rows[0][1]))
    if shape == (size + 1, size):
        return len(set(top) & known) == size
    numeric_corner = is_quantity(top[0])
    if sorted(top[1:]) == sorted({cells[0] for _, cells in rows[1:]} & known):
        return not numeric_corner or shape == (size + 1, size + 1)
    unlabelled = shape[1] in (size, size * size, size * size + 1)
    return not unlabelled and not numeric_corner and top[0] not in known


def _wrong_shape(table: Table, body: list[Row], width: int, size: int) -> InputError:
    return InputError(
        f"{table.at(body[0][0])}: The traffic has {len(body)} rows of {width} numbers, and the "
        f"topology {size} nodes. Give {size} rows of {size}, or {size * size} numbers a line, or "
        "a header with source, destination and volume."
    )
