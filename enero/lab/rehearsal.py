"""`enero lab`: a rollout's own files on running routers, with packets after every change."""

import os
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

from enero.analyse.rehearsed import RESULT, Rehearsal, plan_digest
from enero.export.inventory import Inventory, read_inventory
from enero.inputs.plans import read_plan
from enero.lab.folder import start_folder
from enero.lab.measuring import Expected, Measurement, measure
from enero.lab.read_back import differences, shown_files
from enero.lab.rounds import Round
from enero.lab.routers import Routers, running_routers
from enero.lab.script import Script, script_for
from enero.model.notes import Notes
from enero.model.request import PlanSource
from enero.support.activity import doing
from enero.support.stored import save

_DEBIAN = "trixie"
_PATIENT_SECONDS = 10  # twice the longest of FRR's own timers
_Path = str | os.PathLike[str]


def rehearse(
    topology: Any,
    traffic: Any,
    plan: PlanSource,
    *,
    to: str | None = None,
    inventory: Inventory | _Path | None = None,
    config: _Path | None = None,
    output: _Path | None = None,
    every_failure: bool = False,
    debian: str | None = None,
    **options: Any,
) -> Rehearsal:
    """The plan's rollout, failures and way back on FRR routers. Its `agrees` says how that went.

    It loads the files in the folder `config`, or else those that `rollout` writes. `to` is frr for
    MPLS or linux for SRv6, by default as the topology or the inventory has it. The other options
    are those of `failures`.
    """
    started, stored = time.monotonic(), read_plan(plan)
    script = script_for(
        topology,
        traffic,
        stored,
        options,
        to=to,
        inventory=None if inventory is None else read_inventory(inventory),
        config=Path(config) if config else None,
        debian=debian or _DEBIAN,
        every_failure=every_failure,
    )
    superseded = start_folder(Path(output), script.runbook, script.texts) if output else Notes()
    with running_routers(
        script.image, network := script.network, script.head_ends, script.adjacencies
    ) as routers:
        routers.prepare(script.deployed, is_own=False)
        results = [_play(routers, script, script.rounds[0])]
        files = shown_files(routers, loads := results[0][0].loads)
        results += [_play(routers, script, x) for x in script.rounds[1:]]
    document = {
        "plan": plan_digest(stored),
        "data_plane": "SRv6" if network.is_srv6 else "MPLS",
        "frr": script.image.frr,
        "linux": script.image.linux,
        "kvm": routers.machine.has_kvm,
        "routers": len(network.nodes),
        "unit": network.topology.unit,
        "seconds": time.monotonic() - started,
        "read_back": differences(files, network, loads),
        "rounds": [
            _described(x, *result) for x, result in zip(script.rounds, results, strict=True)
        ],
    }
    if any(measurement.is_coarse for measurement, _ in results):
        script.notes.warn(
            "few-packets",
            "A round would need over a million packets for a precise count on every link, and got "
            "only so many. A small difference from the plan may be chance.",
        )
    answer = Rehearsal(document, script.notes)
    if output:
        for name, text in (files | {RESULT: answer.to_json()}).items():
            save(Path(output, name), text.encode())
    return replace(answer, notes=Notes([*answer.notes, *superseded]))


def _play(routers: Routers, script: Script, this: Round) -> tuple[Measurement, dict[str, str]]:
    """With what each router said of a file in which it refused a line."""
    doing(this.name)
    if routers.down:  # one failure at a time
        routers.fail(())
        routers.settle()
    nodes = {node.router.label: node for node in routers.network.nodes}
    said = routers.load([(nodes[x.router.label], script.texts[x.path]) for x in this.loads])
    routers.fail(this.state.outage.links)
    routers.settle()
    expected = Expected(this.state, script.volumes)
    if not (measured := measure(routers, expected, this.has_loads)).agrees:
        # Only a converged network counts, and a router may have been waiting on a timer.
        routers.settle(_PATIENT_SECONDS)
        measured = measure(routers, expected, this.has_loads)
    is_only_load = not (measured.agrees or measured.missing.any())  # a loss is never excused
    if is_only_load and len(this.state.cut_off(script.volumes)):
        routers.end_sessions(this.state.distances)
        routers.settle()
        if (measured := measure(routers, expected, this.has_loads)).agrees:
            script.notes.warn(
                "hold-time",
                f"{this.name}: Traffic went on towards a router that was cut off, until its BGP "
                "sessions ended. Without BFD or a route reflector, that takes BGP's hold time.",
            )
    return measured, {x.path.as_posix(): y for x, y in zip(this.loads, said, strict=True) if y}


def _described(this: Round, measured: Measurement, refused: dict[str, str]) -> dict[str, Any]:
    files = [load.path.as_posix() for load in this.loads]
    return {
        **{"kind": this.kind, "name": this.name, "agrees": measured.agrees and not refused},
        **{"files": files, "refused": refused, **measured.document()},
    }
