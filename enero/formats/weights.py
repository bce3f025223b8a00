"""Each link's IGP weight: from a column, by hops, or by inverse capacity."""

import numpy as np

from enero.formats.columns import column_of, find_column
from enero.formats.quantities import is_blank, quantities
from enero.formats.reading import Reading
from enero.formats.records import Network
from enero.network.errors import InputError, suggestion


def weights_of(
    network: Network, capacities: np.ndarray, reading: Reading, notes: list[str]
) -> np.ndarray:
    rule = (reading.weights or "").lower().replace("_", "-")
    if rule in ("inverse", "inverse-capacity"):
        notes.append("Each link weighs the highest capacity divided by its own.")
        return capacities.max() / capacities
    if rule == "hops":
        notes.append("Every link weighs 1, as --weights hops asks.")
        return np.ones(len(capacities))
    header = _chosen(network, reading.weights) if reading.weights else _usual(network, notes)
    if header is None:
        notes.append("There are no weights, so every link weighs 1.")
        return np.ones(len(capacities))
    cells = network.cells(header)
    weights, rated = quantities(cells, network.where, network.semicolons)
    for edge in np.flatnonzero(rated | ~((weights > 0) & np.isfinite(weights)))[:1]:
        raise InputError(
            f"{network.link(edge)} has weight {cells[edge]!r:.60}. {header!r} must hold numbers "
            "above zero. Correct it, or give --weights hops or inverse-capacity."
        )
    return weights


def _usual(network: Network, notes: list[str]) -> str | None:
    headers = [each for each in network.headers() if each == "weight" or not network.from_python]
    column = find_column(headers, "weight", network.place, notes)
    if column is None or all(map(is_blank, network.cells(column.header))):
        return None
    if column.name != "weight":
        notes.append(f"The IGP weights were read from {column.header!r} (--weights).")
    return column.header


def _chosen(network: Network, name: str) -> str:
    headers = network.headers()
    alike = [header for header in headers if column_of(header).name == column_of(name).name]
    if name in headers or len(alike) == 1:
        return name if name in headers else alike[0]
    raise InputError(
        f"{network.place}: The links have no column {name!r} for --weights."
        f"{suggestion(name, [*headers, 'hops', 'inverse-capacity'])} "
        f"Use one of {', '.join([*headers[:20], 'hops'])} or inverse-capacity."
    )
