"""`enero start`: a project file, with what the topology suggests."""

import glob
import json
import os
import re
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from enero.inputs.files.yaml_tree import document_of
from enero.inputs.folders import files_matching
from enero.inputs.groups import patterns_for, sites_by_name
from enero.inputs.options import READING_OPTIONS
from enero.inputs.placing import place
from enero.inputs.plans import read_plan
from enero.model.answer import Facts
from enero.model.request import PlanSource
from enero.project.file import DEPLOYED, Project
from enero.project.keys import FILE, FORMAT, OPTION_KEYS
from enero.project.record import as_deployed
from enero.project.today import Today
from enero.routing.snapshot import Snapshot
from enero.support.errors import InputError
from enero.support.stored import save
from enero.support.text import printable, some_of

_USUAL = {"target_mlu": 0.8, "failure_target": 1.0, "max_metric_changes": 0, "liveness": False}


def start(
    topology: str | os.PathLike[str],
    traffic: str | os.PathLike[str],
    *,
    from_plan: PlanSource | None = None,
    **options: Any,
) -> "Started":
    """Write `enero.yaml` in this folder, and record what is deployed: `from_plan`, or nothing.

    The further options, for planning and reading, become keys of the file.
    """
    if (path := Path(FILE)).exists():
        raise InputError(
            f"{path}: It exists, and enero will not overwrite it. Edit it, or move it."
        )
    options = {name: value for name, value in options.items() if value is not None}
    for name in options.keys() - OPTION_KEYS.keys():
        raise InputError(f"A project has no key {name!r}. Give it to the command that needs it.")
    inputs = {"format": FORMAT, "topology": os.fspath(topology), "traffic": os.fspath(traffic)}
    today = Today.of(
        Project(path, document_of(inputs, "enero start").entries()), traffic, topology, **options
    )
    network, notes, _ = today.topology, today.all_notes, today.constraints
    if today.record.path.exists() and from_plan is not None:
        raise InputError(
            f"{DEPLOYED}: It exists, and enero will not overwrite it. Leave out --from."
        )
    deployed = (
        today.deployed if from_plan is None else as_deployed(read_plan(from_plan), today.igp, notes)
    )
    is_edge, sites = _never_transit(today.igp), sites_by_name(network)
    edge = patterns_for(network, is_edge) if not is_edge.all() else ()
    facts = inputs | {"traffic": _pattern(Path(traffic)), "sites": sites, "edge": edge}
    environment = Environment(
        loader=PackageLoader("enero.project"),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["yaml"] = _as_yaml
    text = environment.get_template("enero.yaml.j2").render(
        **facts,
        deployed=DEPLOYED,
        reading={x: options.pop(x) for x in READING_OPTIONS if x in options},
        **{name: options.pop(name, usual) for name, usual in _USUAL.items()},
        constraints=options.pop("constraints", None),
        others=options,
        role="edge" if "edge" not in map(str.casefold, (*network.labels, *sites)) else "no-transit",
        is_srv6=network.is_srv6,
        has_sids=network.is_srv6 or any(router.sid_index is not None for router in network.routers),
    )
    if not today.record.path.exists():
        today.record.write(deployed, place(deployed, today.igp).snapshot.network)
    save(path, text.encode())
    facts |= {
        "routers": int((~network.lans).sum()),
        "edge_routers": int(is_edge.sum()) if edge else 0,
    }
    return Started(facts, notes)


def _never_transit(igp: Snapshot) -> np.ndarray:
    """[node]: no shortest path leads through it. One that is only drained does not count."""
    topology = igp.topology
    is_drained = np.bincount(topology.tails, ~topology.costed_out, topology.node_count) == 0
    return np.asarray(~(igp.is_transit | is_drained | topology.lans))


def _pattern(traffic: Path) -> str:
    """A numbered file stands for its successors too, unless some are there already."""
    if traffic.is_file() and (found := re.fullmatch(r"(\D*)\d(?:.*\d)?(\D*)", traffic.stem)):
        start, end = (
            glob.escape(str(traffic.parent / f"{found[1]}_"))[:-1],
            found[2] + traffic.suffix,
        )
        pattern = f"{start}*[0-9]{glob.escape(end)}"
        if files_matching(Path(), pattern)[-1:] == [traffic]:
            return pattern
    return str(traffic)


def _as_yaml(value: Any) -> str:
    value = os.fspath(value) if isinstance(value, os.PathLike) else value
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_as_yaml, value))}]"
    is_plain = (
        isinstance(value, str) and re.fullmatch(r"[A-Za-z][\w./-]*", value) and value != "null"
    )
    return value if is_plain else json.dumps(value, ensure_ascii=False)


class Started(Facts):
    def __str__(self) -> str:
        facts = self.facts
        lines = [f"Wrote {FILE}. Routers: {facts['routers']}. Sites: {len(facts['sites'])}."]
        if facts["edge"]:
            lines.append(
                f"Routers that carry no transit, and so are no midpoints: {facts['edge_routers']} "
                f"({some_of(facts['edge'])})."
            )
        lines.append("Set its targets, vendor and inventory. Then run `enero check`.")
        return "\n".join(map(printable, lines))
