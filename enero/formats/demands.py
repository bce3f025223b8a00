"""From any format's list of demands to matrices."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from enero.formats import limits
from enero.formats.columns import stated_unit
from enero.formats.naming import nodes_named, numbers_mislead, order_note
from enero.formats.quantities import quantities
from enero.formats.reading import Reading
from enero.formats.records import Demands, Matrix
from enero.formats.times import ranks_in_time, ranks_of_names
from enero.formats.units import rate_of
from enero.network.errors import InputError
from enero.network.topology import Topology


def matrices_of_demands(
    demands: Demands, topology: Topology, reading: Reading, notes: list[str]
) -> list[Matrix]:
    notes += demands.notes
    sources, destinations = _ends(demands, topology, notes)
    pairs = sources * topology.node_count + destinations

    def demand(row: int) -> str:
        ends = topology.labels[sources[row]], topology.labels[destinations[row]]
        return f"{demands.where(row)}: The demand from {ends[0]!r} to {ends[1]!r}"

    volumes, unit = volumes_of(
        demands.volumes, demand, reading, notes, demands.unit, demands.semicolons
    )
    if demands.times is None or not len(pairs):
        return [Matrix(demands.time, pairs, volumes, unit, demands.place)]
    names, slots = time_slots(demands.times, demands.place, notes)
    order = np.argsort(slots, kind="stable")
    groups = np.split(order, np.cumsum(np.bincount(slots))[:-1])
    return [
        Matrix(name, pairs[rows], volumes[rows], unit, demands.where(rows[0]))
        for name, rows in zip(names, groups, strict=True)
    ]


def volumes_of(
    cells: Sequence[Any] | np.ndarray,
    demand: Callable[[int], str],
    reading: Reading,
    notes: list[str],
    unit_text: str = "",
    semicolons: bool = False,
) -> tuple[np.ndarray, float | None]:
    """`demand` gives the start of a complaint about one cell."""
    found = quantities(cells, demand, semicolons)
    for row in np.flatnonzero(~((found.values >= 0) & np.isfinite(found.values)))[:1]:
        shown = repr(cells[row]) if isinstance(cells[row], str) else str(cells[row])
        raise InputError(
            f"{demand(row)} has volume {shown:.60}. Give a finite number, zero or more."
        )
    unit = stated_unit(unit_text, rate_of(str(reading.traffic_unit)), "volumes", notes)
    if unit is None and found.mixes_bare_and_rated():
        notes.append(
            "Volumes that name no unit, beside some that do, were taken as bit/s (--traffic-unit)."
        )
    return found.in_unit(unit)


def time_slots(times: Sequence[str], place: str, notes: list[str]) -> tuple[list[str], np.ndarray]:
    """The distinct times, earliest first, and each row's place among them."""
    distinct = list(dict.fromkeys(times))
    limits.MATRICES.check(len(distinct), place)
    if (ranks := ranks_in_time(distinct, place)) is None:
        ranks = ranks_of_names(distinct)
        first = ", ".join(repr(text) for _, text in sorted(zip(ranks, distinct, strict=True))[:3])
        notes.append(f"The times are not all dates or numbers. Their order starts {first}.")
    slot = dict(zip(distinct, ranks, strict=True))
    name = {rank: text for text, rank in reversed(slot.items())}
    return [name[rank] for rank in range(len(name))], np.array([slot[time] for time in times])


def _ends(demands: Demands, topology: Topology, notes: list[str]) -> list[np.ndarray]:
    count = len(demands.sources)
    if demands.naming != "position":
        names = [*demands.sources, *demands.destinations]
        by_id = demands.naming == "id"
        nodes = nodes_named(names, topology, lambda at: demands.where(at % count), notes, by_id)
        return np.split(nodes, 2)
    nodes = np.concatenate([demands.sources, demands.destinations])
    for at in np.flatnonzero(nodes >= topology.node_count)[:1]:
        raise InputError(
            f"{demands.where(at % count)}: {('src', 'dest')[at // count]} is '{nodes[at]}'. "
            f"Give a node's position in the topology, 0 to {topology.node_count - 1}."
        )
    numbered = all(map(str.isdecimal, topology.ids)) and not numbers_mislead(topology.ids)
    if not numbered or numbers_mislead(topology.labels):
        notes.append(order_note(topology))
    return np.split(nodes, 2)
