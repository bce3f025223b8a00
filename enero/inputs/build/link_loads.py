"""Counters as the loads of a topology's links, and of its edge."""

import re
from collections import defaultdict
from dataclasses import replace
from pathlib import PurePath

import numpy as np

from enero.inputs.build.counted_links import EDGE, Counted, CountedLinks
from enero.inputs.build.demands import time_slots, volumes_of
from enero.inputs.build.flows import period_unit
from enero.inputs.build.series import matrices_in, stacked
from enero.inputs.options import Reading
from enero.inputs.records import Contents, Matrix, Table
from enero.inputs.tables import counters
from enero.inputs.tables.columns import BYTES, NAMES, Column, Header, folded
from enero.inputs.tables.detect import UNKNOWN
from enero.inputs.tables.lists import cells_of, check_widths, times_of
from enero.inputs.values.quantities import is_blank
from enero.network.topology import Topology
from enero.network.traffic import LinkLoads
from enero.support.errors import InputError

_INBOUND = re.compile("in(bound|put|gress)?|rx|received?", re.IGNORECASE)


def build_link_loads(
    files: list[tuple[str, Contents]], topology: Topology, reading: Reading, place: str
) -> LinkLoads:
    """Each counter has two slots: what its links' near end sent, and what the far end got."""
    links, notes = CountedLinks(topology, reading), list[str]()
    found = [
        matrix._replace(time=matrix.time or PurePath(name).stem * bool(files[1:]))
        for name, contents in files
        for matrix in _matrices(name, contents, links, topology, reading, notes)
    ]
    notes += links.notes()
    if not any(x.kind and x.kind != EDGE for x in links.counted):
        remedy = "Give each row its link's far end, or name the interfaces in the list of links."
        raise InputError(" ".join([f"{place}: No load in it is a link's.", *links.notes(), remedy]))
    matrices = _by_time(found, place, notes)
    values, times, origins = stacked(
        matrices, 2 * len(links.counted), np.nan, topology, reading, place, notes
    )
    sent, got = values[:, ::2], values[:, 1::2]
    values = np.where(np.isnan(sent), got, sent)
    edges = np.full((len(times), 2, topology.node_count), np.nan)
    groups, unknown = [], []
    for at, (ends, kind) in enumerate(links.counted):
        if kind == EDGE:
            edges[:, int(ends[0] >= 0), max(ends)] = values[:, at]
        elif kind:
            groups.append(at)
        elif (values[:, at] > 0).any():
            unknown.append(ends)
    covered = tuple(tuple(links.counted[at].kind) for at in groups)
    if unmeasured := topology.link_count - len({link for group in covered for link in group}):
        notes.append(f"Links with no measured load: {unmeasured} of {topology.link_count}.")
    said = tuple(dict.fromkeys(notes))
    headers = tuple(name for _, x in files if x.listing for name in x.listing.rows[0][1])
    loads = values[:, groups]
    return LinkLoads(covered, loads, edges, times, tuple(unknown), said, origins, headers)


def _by_time(matrices: list[Matrix], place: str, notes: list[str]) -> list[Matrix]:
    """Files may divide the counters of one time among them, or repeat them."""
    names, slots = time_slots([x.time for x in matrices], place, notes if matrices[1:] else [])
    together = defaultdict(list)
    for slot, matrix in zip(slots.tolist(), matrices, strict=True):
        together[slot].append(matrix)
    merged = []
    for slot, name in enumerate(names):
        first, *others = together[slot]
        for other in others:
            new = ~np.isin(other.pairs, first.pairs)
            scale = other.unit / first.unit if other.unit and first.unit else 1.0
            first = first._replace(
                pairs=np.append(first.pairs, other.pairs[new]),
                volumes=np.append(first.volumes, other.volumes[new] * scale),
            )
        merged.append(first._replace(time=name))
    return merged


def _matrices(
    place: str,
    contents: Contents,
    links: CountedLinks,
    topology: Topology,
    reading: Reading,
    notes: list[str],
) -> list[Matrix]:
    if contents.listing:
        return _of_listing(contents.listing, links, reading, notes)
    if not (matrices := matrices_in(contents, topology, reading, place, notes)):
        cause = contents.otherwise
        raise InputError(
            f"{place}: It holds no link loads. Give a table with source, destination and load, or "
            "with router, interface and load." + f" {cause}" * (cause not in ("", UNKNOWN))
        )
    found = []
    for matrix in matrices:
        ends = [divmod(pair, topology.node_count) for pair in matrix.pairs.tolist()]
        slots = [2 * links.slot(links.between(*each)) for each in ends]
        found.append(matrix._replace(pairs=np.array(slots, int)))
    return found


def _of_listing(
    table: Table, links: CountedLinks, reading: Reading, notes: list[str]
) -> list[Matrix]:
    header, body = (
        Header(table.rows[0][1], reading.roles, table.place),
        replace(table, rows=table.rows[1:]),
    )
    check_widths(body, header)
    notes += table.notes

    def column(found: list[Column]) -> list[str]:
        header.used.update(each.header for each in found[:1])
        return cells_of(body, header, found[0].header) if found else [""] * len(body.rows)

    interface = counters.interface_of(header)
    addresses = [x for x in header.named(NAMES["address"]) if x.direction != "reverse"]
    keys = list(
        zip(
            column([x for x in header.named(counters.ROUTER) if x != interface]),
            column(header.named(counters.FAR_END)),
            column([interface] if interface else []),
            column(addresses),
            column(header.named(counters.DESCRIPTION)),
            strict=True,
        )
    )
    known: dict[tuple[str, ...], tuple[Counted, Counted] | None] = {}
    for key, (line, _) in zip(keys, body.rows, strict=True):
        if key not in known:
            known[key] = links.of_interface(*key, place=body.at(line))
    turned = [bool(_INBOUND.fullmatch(x)) for x in column(header.named(("direction",)))]
    times = times_of(body, header)
    ways = [
        (x[0], way)
        for way, names in enumerate((counters.OUT, counters.IN))
        if (x := header.named(names))
    ]
    parts = []
    for amount, way in ways or [(header.require("volume", notes), 0)]:
        cells = column([amount])
        rows = [row for row, cell in enumerate(cells) if known[keys[row]] and not is_blank(cell)]
        unit = amount.unit_text
        if not (unit or reading.traffic_unit) and any(x in folded(amount.header) for x in BYTES):
            unit = period_unit(times, table.place, notes)
        values, its_unit = volumes_of(
            [cells[row] for row in rows],
            lambda at, rows=rows: f"{body.at(body.rows[rows[at]][0])}: The link",  # type: ignore[misc]
            reading,
            notes,
            unit,
            table.semicolons,
        )
        inbound = [way or turned[row] for row in rows]
        slots = [
            2 * links.slot(both[is_in]) + is_in
            for row, is_in in zip(rows, inbound, strict=True)
            if (both := known[keys[row]])
        ]
        when = np.array([times[row] if times else "" for row in rows], object)
        parts += _split(when, np.array(slots, int), values, its_unit, table.place)
    header.note_unused("loads' columns", notes)
    return parts


def _split(
    times: np.ndarray, slots: np.ndarray, values: np.ndarray, unit: float | None, place: str
) -> list[Matrix]:
    rows = defaultdict(list)
    for row, time in enumerate(times):
        rows[time].append(row)
    return [Matrix(time, slots[own], values[own], unit, place) for time, own in rows.items()]
