"""The tunnels of a stored plan, placed on a topology."""

import os
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from enero.formats.inputs import place_of
from enero.formats.stored import check_format, read_json
from enero.formats.text import blaming
from enero.network.errors import InputError
from enero.network.paths import PathTable, Tunnels
from enero.network.plan import FORMAT, Plan
from enero.network.topology import Topology

PlanSource = Plan | dict[str, Any] | str | os.PathLike[str]


def read_plan(source: PlanSource) -> dict[str, Any]:
    if isinstance(source, str | os.PathLike):
        return read_json(Path(source), "plan", FORMAT)
    document = source.to_dict() if isinstance(source, Plan) else source
    return check_format(document, "from_plan", "plan", FORMAT)


def read_tunnels(source: PlanSource, topology: Topology, table: PathTable) -> Tunnels:
    """Only `format` and `tunnels` are needed, so deployed tunnels can be written by hand."""
    place, document = place_of(source, "from_plan"), read_plan(source)
    if not isinstance(document.get("tunnels"), list):
        raise InputError(f"{place}: There is no list 'tunnels'. Give a plan that enero wrote.")
    tunnels: Tunnels = {}
    for number, entry in enumerate(document["tunnels"], start=1):
        with blaming(f"{place}, tunnel {number}"):
            start, *via, end = _stops(entry, topology, table)
            if (start, end) in tunnels:
                raise InputError("Its demand has a tunnel already. Keep one of the two.")
            tunnels[start, end] = tuple(via)
    return tunnels


def _stops(entry: Any, topology: Topology, table: PathTable) -> list[int]:
    shaped = isinstance(entry, dict) and isinstance(entry.get("via"), list | tuple)
    labels = [entry.get("source"), *entry["via"], entry.get("destination")] if shaped else []
    if len(labels) not in (3, 4) or not all(isinstance(label, str) for label in labels):
        raise InputError(
            "Give 'source', 'destination' and a list 'via' of one or two, all as text."
        )
    if len(set(labels)) < len(labels):
        raise InputError("It names a node twice. Give distinct nodes.")
    stops = [topology.node(label) for label in labels]
    for start, end in pairwise(stops):
        if np.isinf(table.distances[start, end]):
            names = topology.labels[start], topology.labels[end]
            raise InputError(f"No path leads from {names[0]!r} to {names[1]!r}. Remove the tunnel.")
    return stops
