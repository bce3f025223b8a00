"""REPETITA's `.graph` and `.demands` files: counted sections of rows, nodes by position."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from enero.formats.text import blaming, read_text
from enero.network.errors import InputError
from enero.network.topology import Topology
from enero.network.traffic import Traffic

_COLUMNS = {
    "NODES": ("label", "x", "y"),
    "EDGES": ("label", "src", "dest", "weight", "bw", "delay"),
    "DEMANDS": ("label", "src", "dest", "bw"),
}
_UNUSED_COLUMNS = {"delay"}

Row = tuple[int, list[str]]  # line number, fields


def read_topology(path: Path) -> Topology:
    nodes, edges = _read_sections(path, "NODES", "EDGES")
    labels = nodes.texts("label")
    coordinates = np.column_stack([nodes.numbers("x"), nodes.numbers("y")])
    ends = edges.nodes("src", len(labels)), edges.nodes("dest", len(labels))
    values = edges.numbers("bw"), edges.numbers("weight")
    for column, numbers in zip(("bw", "weight"), values, strict=True):
        edges.require(column, np.isfinite(numbers) & (numbers > 0), "a number above zero")
    with blaming(path):
        return Topology.from_links(labels, zip(*ends, *values, strict=True), coordinates)


def read_traffic(path: Path, topology: Topology) -> Traffic:
    (demands,) = _read_sections(path, "DEMANDS")
    volumes = demands.numbers("bw")
    demands.require("bw", np.isfinite(volumes) & (volumes >= 0), "a number, zero or more")
    sources, destinations = (demands.nodes(end, topology.node_count) for end in ("src", "dest"))
    return Traffic.from_demands(topology, sources, destinations, volumes)


@dataclass
class _Section:
    path: Path
    header: list[str]
    rows: list[Row]

    def texts(self, column: str) -> list[str]:
        position = self.header.index(column)
        return [fields[position] for _, fields in self.rows]

    def numbers(self, column: str) -> np.ndarray:
        """NaN stands for anything that is not a number."""
        return np.array([_number(text) for text in self.texts(column)], float)

    def nodes(self, column: str, count: int) -> np.ndarray:
        numbers = self.numbers(column)
        known = (numbers >= 0) & (numbers < count) & (numbers == np.floor(numbers))
        self.require(column, known, f"a node's position in the topology, 0 to {count - 1}")
        return numbers.astype(np.int64)

    def require(self, column: str, good: np.ndarray, wanted: str) -> None:
        for row in np.flatnonzero(~good)[:1]:
            line, text = self.rows[row][0], self.texts(column)[row]
            raise InputError(f"{self.path}, line {line}: {column} is {text!r}. Give {wanted}.")


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan


def _read_sections(path: Path, *names: str) -> list[_Section]:
    lines = enumerate(map(str.split, read_text(path).splitlines()), start=1)
    rows = [row for row in lines if row[1]]
    starts = [i for i, (_, row) in enumerate(rows) if len(row) == 2 and row[0].upper() in _COLUMNS]
    found = tuple(rows[start][1][0].upper() for start in starts)
    if found != names or starts[0]:
        raise InputError(
            f"{path}: Expected a REPETITA file that starts with '{names[0]} <count>' and has the "
            f"sections {', '.join(names)}; found {', '.join(found) or 'no section'}. "
            "Give the topology (.graph) first and the traffic (.demands) second."
        )
    ends = [*starts[1:], len(rows)]
    return [_section(path, rows[start:end]) for start, end in zip(starts, ends, strict=True)]


def _section(path: Path, rows: list[Row]) -> _Section:
    line, (name, count) = rows[0]
    columns = _COLUMNS[name.upper()]
    header = [field.lower() for field in rows[1][1]] if len(rows) > 1 else []
    if not set(columns) - _UNUSED_COLUMNS <= set(header) or len(set(header)) < len(header):
        raise InputError(
            f"{path}, line {line}: The header is missing after '{name} {count}'. "
            f"Make the next line '{' '.join(columns)}'."
        )
    if _number(count) != len(rows) - 2:
        raise InputError(
            f"{path}, line {line}: It says '{name} {count}', but {len(rows) - 2} rows follow. "
            "Restore the missing rows, or correct the count."
        )
    for line, fields in rows[2:]:
        if len(fields) != len(header):
            raise InputError(
                f"{path}, line {line}: The row has {len(fields)} fields, and the header "
                f"{len(header)}. Write '{' '.join(header)}', with no spaces inside a field."
            )
    return _Section(path, header, rows[2:])
