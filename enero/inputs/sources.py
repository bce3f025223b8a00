"""The entry points of reading: a path, graph, frame or array becomes a `Topology` or a `Series`."""

import os
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from enero.inputs.build.advertised import with_following
from enero.inputs.build.demands import matrices_of_array, numbers_mislead, order_note
from enero.inputs.build.headers import with_headers
from enero.inputs.build.link_loads import build_link_loads
from enero.inputs.build.maintenance import with_down, without_down_nodes
from enero.inputs.build.second_file import NO_CAPACITY, completed_from
from enero.inputs.build.series import build_series, gravity_series, matrices_in
from enero.inputs.build.topology import build_topology
from enero.inputs.files.detect import read_dumps, read_file
from enero.inputs.files.frames import network_of_frame, rows_of_frame, traffic_of_frame
from enero.inputs.files.node_link import COLLECTIONS, read_hub
from enero.inputs.files.objects import network_of_array, network_of_graph
from enero.inputs.folders import files_in, matrices_in_files
from enero.inputs.options import AS_WRITTEN, LINK_ROLES, TRAFFIC_ROLES, Reading
from enero.inputs.records import Contents, Matrix, Network, Table
from enero.inputs.tables.columns import require_mapped
from enero.inputs.tables.detect import read_table
from enero.inputs.tables.headerless import bare_links, lists_numbered_pairs
from enero.inputs.values.names import natural_key
from enero.model.notes import Notes
from enero.model.topology import Topology
from enero.model.traffic import LinkLoads, Series, routable_only
from enero.support.errors import InputError

_ORDER = "Give the topology first and the traffic second."


def as_topology(source: Any, reading: Reading = AS_WRITTEN) -> Topology:
    if isinstance(source, Topology):
        return with_down(source, reading.outages)
    network = _network(source, reading.without(TRAFFIC_ROLES))
    if not network.is_database:
        for name in ("capacities", "level", "igp_instance"):
            if getattr(reading, name) is not None:
                raise InputError(
                    f"{network.place}: --{name.replace('_', '-')} is for a router's database, "
                    "and this is none. Leave it out."
                )
        return with_down(build_topology(network, reading), reading.outages)
    mapped: tuple[str, ...] = ()
    if reading.capacities is not None:
        theirs = replace(
            reading, capacities=None, level=None, igp_instance=None, down=None, weights=None
        )
        listed = as_topology(reading.capacities, replace(theirs, default_capacity=NO_CAPACITY))
        network, mapped = completed_from(network, listed, reading), listed.mapped_columns
    own = Reading(reading.default_capacity, reading.capacity_unit, weights=reading.weights)
    topology = with_following(build_topology(network, own), has_own_metrics=not reading.weights)
    return with_down(replace(topology, mapped_columns=mapped), reading.outages)


def as_series(source: Any, topology: Topology, reading: Reading = AS_WRITTEN) -> Series:
    """A `Series` has been read already, so it only loses what is down or has no path."""
    if isinstance(source, Series):
        series = without_down_nodes(source, topology)
    else:
        series = read_series(source, topology, reading)
    place, delivers = place_of(source, "traffic"), None
    if not topology.is_flat or topology.overloaded.any():
        from enero.routing.snapshot import Snapshot  # it loads the compiler

        delivers = Snapshot(topology).delivers
    return routable_only(series, topology, reading.drop_unroutable, place, delivers)


def read_series(source: Any, topology: Topology, reading: Reading) -> Series:
    """With any demands that have no path still in it."""
    if isinstance(source, str) and source == "gravity":
        require_mapped(reading.roles, topology.mapped_columns, "topology")
        # It is scaled to the capacities, so it includes any headers.
        series = replace(gravity_series(topology.intact), overhead=reading.overhead)
        return without_down_nodes(series, topology)
    notes = Notes()
    matrices = _matrices(source, topology, reading.without(LINK_ROLES), notes)
    series = build_series(matrices, topology, reading, place_of(source, "traffic"), notes)
    return without_down_nodes(with_headers(series, topology, reading), topology)


def as_link_loads(source: Any, topology: Topology, reading: Reading = AS_WRITTEN) -> LinkLoads:
    """From a file, a folder or a list of files, or from a frame."""
    place, reading = place_of(source, "link loads"), reading.without(LINK_ROLES)
    if _is(source, "pandas", "DataFrame"):
        body, header = rows_of_frame(source, reading, place)
        table = replace(body, rows=[(-1, header.headers), *body.rows])
        return build_link_loads([(place, read_table(table, reading))], topology, reading, place)
    if isinstance(source, str | os.PathLike):
        source = files_in(Path(source)) if Path(source).is_dir() else [source]
    if not isinstance(source, list) or not all(isinstance(x, str | os.PathLike) for x in source):
        raise InputError(f"Link loads cannot be a {type(source).__name__}. Give a path or a frame.")
    paths = sorted(map(Path, source), key=lambda path: natural_key(str(path)))
    files = [(str(path), read_file(path, reading)) for path in paths if not path.is_dir()]
    return build_link_loads(files, topology, reading, place)


def place_of(source: Any, otherwise: str) -> str:
    """What to call an input in a message."""
    return str(source) if isinstance(source, str | os.PathLike) else otherwise


def _network(source: Any, reading: Reading) -> Network:
    is_list = isinstance(source, list) and all(isinstance(x, str | os.PathLike) for x in source)
    if is_list or isinstance(source, str | os.PathLike):
        if is_list or (os.fspath(source) and Path(source).is_dir()):
            paths = list(map(Path, source)) if is_list else sorted(files_in(Path(source)))
            contents = read_dumps(paths, place_of(source, "topology"), reading)
        else:
            contents = _contents(source, reading)
        if contents.network:
            return contents.network
        if contents.traffic is None or contents.is_doubtful:
            raise InputError(f"{source}: {contents.otherwise}")
        table = contents.traffic
        if isinstance(table, Table) and (contents.undecided or lists_numbered_pairs(table.rows)):
            return bare_links(table, reading)
        raise InputError(
            f"{source}: It looks like traffic, and lists no links. {_ORDER} If it is a list of "
            "links, name its columns with --column NAME=ROLE: source, destination and capacity."
        )
    if _is(source, "pandas", "DataFrame"):
        return network_of_frame(source, reading)
    if _is(source, "networkx", "Graph"):
        return network_of_graph(source)
    if isinstance(source, np.ndarray):
        return network_of_array(source)
    kind = type(source).__name__
    raise InputError(f"A topology cannot be a {kind}. Give a path, a graph, a frame or an array.")


def _matrices(source: Any, topology: Topology, reading: Reading, notes: Notes) -> list[Matrix]:
    if isinstance(source, list) and source and all(isinstance(each, Path) for each in source):
        return matrices_in_files(source, source[0].parent, topology, reading, notes)
    if isinstance(source, str | os.PathLike):
        if (folder := Path(source)).is_dir():
            return matrices_in_files(files_in(folder), folder, topology, reading, notes)
        contents = _contents(source, reading)
        if matrices := matrices_in(contents, topology, reading, str(source), notes):
            return matrices
        if contents.is_doubtful:
            raise InputError(f"{source}: {contents.otherwise}")
        swapped = f"It holds a topology and no traffic. {_ORDER} With no matrix, give 'gravity'. "
        raise InputError(
            f"{source}: {swapped * bool(contents.network)}{contents.otherwise}".strip()
        )
    if _is(source, "pandas", "DataFrame"):
        contents = Contents(traffic=traffic_of_frame(source, topology, reading))
        return matrices_in(contents, topology, reading, "traffic", notes)
    if isinstance(source, list | tuple) and any(
        _is(each, "pandas", "DataFrame") for each in source
    ):
        return [matrix for each in source for matrix in _matrices(each, topology, reading, notes)]
    if isinstance(source, np.ndarray | list | tuple):
        if numbers_mislead(topology.labels):
            notes.append(order_note(topology))
        return matrices_of_array(source, topology, reading, "traffic", notes)
    raise InputError(
        f"Traffic cannot be a {type(source).__name__}. Give a path, a frame or an array."
    )


def _contents(source: str | os.PathLike[str], reading: Reading) -> Contents:
    if isinstance(source, str) and source.startswith(tuple(f"{name}:" for name in COLLECTIONS)):
        return read_hub(source)
    return read_file(Path(source), reading)


def _is(value: Any, package: str, kind: str) -> bool:
    """Without importing the package, which would slow every command."""
    return package in sys.modules and isinstance(value, getattr(sys.modules[package], kind))
