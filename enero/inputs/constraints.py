"""Constraints on a plan, from YAML or JSON."""

import json
import math
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from enero.network.constraints import Constraints
from enero.network.topology import Topology
from enero.support.errors import InputError

if TYPE_CHECKING:
    from enero.inputs.files.yaml_tree import Located

ConstraintsSource = dict[str, Any] | str | os.PathLike[str]
_ENDS = ("source", "destination")


def read_constraints(source: ConstraintsSource, topology: Topology) -> Constraints:
    from enero.inputs.files.yaml_tree import parse_yaml, read_yaml

    if isinstance(source, str | os.PathLike):
        document = read_yaml(Path(source))
    else:
        document = parse_yaml(json.dumps(source, ensure_ascii=False, default=str), "constraints")
    rules = document.entries(("never_move", "never_via", "max_stretch"))
    pinned = np.zeros((topology.node_count,) * 2, bool)
    barred = np.zeros(topology.node_count, bool)
    for entry in _listed(rules.get("never_move")):
        if not (ends := entry.entries(_ENDS)):
            raise entry.error("An entry is empty. Give it a source, a destination or both.")
        nodes = (ends[end].value(topology.node) if end in ends else slice(None) for end in _ENDS)
        pinned[tuple(nodes)] = True
    for entry in _listed(rules.get("never_via")):
        barred[entry.value(topology.node)] = True
    stretch = rules["max_stretch"].value(_stretch) if "max_stretch" in rules else math.inf
    return Constraints(pinned, barred, stretch)


def _listed(rule: "Located | None") -> list["Located"]:
    return [] if rule is None or rule.is_blank else rule.items()


def _stretch(text: str) -> float:
    try:
        if float(text) >= 1:
            return float(text)
    except ValueError:
        pass
    raise InputError("Give a number of 1 or more, such as 1.5 for a path half as long again.")
