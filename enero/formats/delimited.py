"""Text tables, whatever parts their cells."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from enero.formats import limits
from enero.formats.records import Contents, Row, Table
from enero.formats.tables import TOP_ROWS, UNKNOWN, header_index, is_numeric_row, read_table
from enero.formats.text import decode
from enero.network.errors import InputError

_DELIMITERS = "\t;,| "  # a comma or a space may also be inside a cell, so they come late


def read_delimited(data: bytes, head: str, path: Path) -> Contents:
    samples = {delimiter: _sample(head, delimiter) for delimiter in _DELIMITERS}
    delimiter = max(samples, key=lambda each: _merit(samples[each]))
    if not any(_merit(samples[delimiter])):
        return Contents(otherwise=UNKNOWN)
    text = decode(data, path)
    limits.ITEMS.check(text.count(delimiter) + text.count("\n"), path)
    return read_table(Table(str(path), list(_rows(text, delimiter, path)), delimiter == ";"))


def _sample(head: str, delimiter: str) -> list[Row]:
    rows: list[Row] = []
    with suppress(InputError):  # the head may end inside a quoted cell
        for line, cells in islice(_rows(head, delimiter, None), TOP_ROWS):
            rows.append((line, cells[:TOP_ROWS]))
    return rows


def _merit(rows: list[Row]) -> tuple[bool, int]:
    return header_index(rows) is not None, sum(is_numeric_row(cells) for _, cells in rows[-8:])


def _rows(text: str, delimiter: str, path: Path | None) -> Iterator[Row]:
    if delimiter == " ":
        text = re.sub(r"(?<![ \t]) +(?=[\r\n]|\Z)", "", text.replace("\t", " "))
    lines = io.StringIO(text, newline=None)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = 1
    try:
        for written in reader:
            cells = [cell.strip() for cell in written]
            comment = cells and cells[0].startswith("#") and (delimiter == " " or len(cells) == 1)
            if any(cells) and not comment:
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{path}, line {line}: The row cannot be split into cells ({error}). Check its quotes."
        ) from None
