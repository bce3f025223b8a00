"""Constraints on a plan, from YAML or JSON."""

import math
import os
from pathlib import Path
from typing import Any

import numpy as np

from enero.formats.text import blaming
from enero.network.constraints import Constraints
from enero.network.errors import InputError, suggestion
from enero.network.topology import Topology

ConstraintsSource = dict[str, Any] | str | os.PathLike[str]
_KEYS = ("never_move", "never_via", "max_stretch")
_ENDS = ("source", "destination")


def read_constraints(source: ConstraintsSource, topology: Topology) -> Constraints:
    from enero.formats.yaml_files import read_yaml

    is_path = isinstance(source, str | os.PathLike)
    document = read_yaml(Path(source)) if isinstance(source, str | os.PathLike) else source
    place = source if is_path else "constraints"
    with blaming(place):
        _require_keys(document, _KEYS)
    pinned = np.zeros((topology.node_count,) * 2, bool)
    barred = np.zeros(topology.node_count, bool)
    with blaming(f"{place}, never_move"):
        for entry in _listed(document.get("never_move")):
            _require_keys(entry, _ENDS)
            ends = (_node(entry[end], topology) if end in entry else slice(None) for end in _ENDS)
            pinned[tuple(ends)] = True
    with blaming(f"{place}, never_via"):
        barred[[_node(label, topology) for label in _listed(document.get("never_via"))]] = True
    with blaming(f"{place}, max_stretch"):
        return Constraints(pinned, barred, _stretch(document.get("max_stretch", math.inf)))


def _require_keys(entry: Any, known: tuple[str, ...]) -> None:
    if not isinstance(entry, dict) or not entry:
        raise InputError(f"Expected one or more of the keys {', '.join(known)}, each with a value.")
    for key in entry:
        if key not in known:
            hint = suggestion(str(key), known) or f" The keys are {', '.join(known)}."
            raise InputError(f"There is no key {key!r}.{hint}")


def _listed(entries: Any) -> list[Any]:
    if entries and not isinstance(entries, list | tuple):
        raise InputError("This is not a list. Put its entries in square brackets.")
    return list(entries or ())


def _node(label: Any, topology: Topology) -> int:
    if not isinstance(label, str | int):
        raise InputError("An entry is not one node's name. Give one, in quotes.")
    return topology.node(str(label))


def _stretch(value: Any) -> float:
    try:
        if float(value) >= 1:
            return float(value)
    except (TypeError, ValueError):
        pass
    raise InputError("Give a number of 1 or more, such as 1.5 for a path half as long again.")
