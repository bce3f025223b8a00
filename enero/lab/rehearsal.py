"""`enero lab`: a rollout's own files on running routers, with packets after every change."""

import os
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from enero.analyse.rehearsed import RESULT, Rehearsal, plan_digest
from enero.analyse.review import Review, review_plan
from enero.analyse.rollout import before_the_outage, ordered_steps, write_rollout
from enero.export.configuration import sbfd_for
from enero.export.inventory import Inventory, read_inventory
from enero.export.lab_network import LabNetwork, lab_network
from enero.export.runbook import Target, runbook
from enero.export.vendors import RUNBOOK, VENDORS, Vendor
from enero.inputs.plans import read_plan
from enero.lab.deployed import deployed_files
from enero.lab.hashing import MOST_HASHED_LABELS
from enero.lab.image import Image, guest_image
from enero.lab.measuring import Expected, Measurement, measure
from enero.lab.read_back import differences, shown_files
from enero.lab.rounds import Round, rounds_of
from enero.lab.routers import Routers, running_routers
from enero.model.notes import Notes
from enero.model.request import PlanSource
from enero.model.topology import Topology
from enero.model.tunnels import all_paths, legs
from enero.support.activity import doing
from enero.support.errors import InputError, Limit
from enero.support.stored import save

_DEBIAN = "trixie"
_ROUTERS = Limit(50, "routers in a lab, which has 2 GiB", "Give a part of the network")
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
    debian: str | None = None,
    **options: Any,
) -> Rehearsal:
    """The plan's rollout, failures and way back on FRR routers. Its `agrees` says how that went.

    It loads the files in the folder `config`, or else those that `rollout` writes. `to` is frr for
    MPLS or linux for SRv6, by default as the topology or the inventory has it. The other options
    are those of `failures`.
    """
    started, stored, inputs = time.monotonic(), read_plan(plan), [topology, traffic, plan]
    options["liveness"] = sbfd_for(stored, VENDORS["frr"], options.get("liveness"))
    end = review_plan(topology, traffic, stored, **options)
    given = None if inventory is None else read_inventory(inventory)
    vendor = _vendor(to, end.topology, given)
    _ROUTERS.check(end.topology.node_count, "The topology")
    steps, said = ordered_steps(topology, traffic, stored, options, end)
    if not steps["is_safe"]:
        raise InputError(f"The plan has no rollout to rehearse. {steps['fault']}")
    review = before_the_outage(topology, traffic, end, options)
    image = guest_image(debian or _DEBIAN)
    speakers = {*np.argwhere(review.volumes).flat, *_head_ends(review)}
    network = lab_network(
        review.before.network, stored, image.frr_version, given, speakers, is_srv6=vendor.is_srv6
    )
    target = Target.of(stored, vendor, network.inventory, False).with_drains(steps, stored, Notes())
    deployed = deployed_files(stored, network, vendor)
    if config:  # a router that has its flag already needs no file
        kept = [load for load in target.groundwork if Path(config, load.path).exists()]
        target = replace(target, groundwork=kept)
    rounds = rounds_of(
        review, steps["steps"], target, None if review is end else end.topology.maintenance
    )
    with tempfile.TemporaryDirectory() as folder:
        if not config:
            write_rollout(stored, steps, said, vendor.name, network.inventory, Path(folder), False)
        texts = {x.path: _text(Path(config or folder, x.path)) for y in rounds for x in y.loads}
    matrix = int(review.after.mlus(review.series).argmax())
    notes = Notes([*end.notes, *_notes(review, network, image, matrix)])
    if options.get("fail") and review is end and not any(x.kind == "failure" for x in rounds):
        raise InputError("--fail: None of those failures takes a link down. Give link or node.")
    if output:  # a place that cannot be written should not cost a whole run
        save(Path(output, "loaded", RUNBOOK), runbook(steps, target).encode(), inputs)
    with running_routers(image, network, [review.before.config, review.after.config]) as routers:
        routers.prepare(deployed, is_own=False)
        results = [_play(routers, x, texts, review.series[matrix], notes) for x in rounds[:1]]
        files = shown_files(routers, loads := results[0][0].loads)
        results += [_play(routers, x, texts, review.series[matrix], notes) for x in rounds[1:]]
    document = {
        "plan": plan_digest(stored),
        "data_plane": "SRv6" if vendor.is_srv6 else "MPLS",
        "frr": image.frr,
        "linux": image.linux,
        "kvm": routers.machine.has_kvm,
        "routers": len(network.nodes),
        "unit": review.topology.unit,
        "seconds": time.monotonic() - started,
        "read_back": differences(files, network, loads),
        "rounds": [_described(x, *result) for x, result in zip(rounds, results, strict=True)],
    }
    if any(measurement.is_coarse for measurement, _ in results):
        notes.warn(
            "few-packets",
            "The links' speeds differ so much that the slowest got too few packets for a precise "
            "count. A difference there may be chance.",
        )
    answer = Rehearsal(document, notes)
    if output:
        files |= {RESULT: answer.to_json()} | {f"loaded/{x}": text for x, text in texts.items()}
        for name, text in files.items():
            save(Path(output, name), text.encode(errors="surrogateescape"), inputs)
    return answer


def _vendor(to: str | None, topology: Topology, given: Inventory | None) -> Vendor:
    if to not in (None, "frr", "linux"):
        raise InputError(f"--to: A lab cannot run {to!r:.60}. Give frr, or linux for SRv6.")
    routers = given.routers.values() if given else ()
    is_srv6 = any(x.locator for x in routers) and not any(x.srgb for x in routers)
    return VENDORS[to or ("linux" if is_srv6 or topology.is_srv6 else "frr")]


def _head_ends(review: Review) -> set[int]:
    return {source for x in (review.before, review.after) for source, _ in x.config.tunnels}


def _text(path: Path) -> str:
    try:
        return path.read_bytes().decode(errors="surrogateescape")
    except OSError as error:
        raise InputError(
            f"{path}: {error.strerror}. Give --config the folder that `enero rollout` "
            "wrote for this plan, and the same --to and --inventory."
        ) from None


def _play(
    routers: Routers, this: Round, texts: dict[Path, str], volumes: np.ndarray, notes: Notes
) -> tuple[Measurement, dict[str, str]]:
    """With what each router said of a file in which it refused a line."""
    doing(this.name)
    if routers.down:  # one failure at a time
        routers.fail(())
        routers.settle()
    nodes = {node.router.label: node for node in routers.network.nodes}
    said = routers.load([(nodes[x.router.label], texts[x.path]) for x in this.loads])
    routers.fail(this.state.outage.links)
    routers.settle()
    expected = Expected(this.state, volumes)
    if not (measured := measure(routers, expected, this.has_loads)).agrees:
        # Only a converged network counts, and a router may have been waiting on a timer.
        routers.settle(_PATIENT_SECONDS)
        measured = measure(routers, expected, this.has_loads)
    if not measured.agrees and np.isinf(distances := this.state.distances).any():
        routers.end_sessions(distances)
        routers.settle()
        if (measured := measure(routers, expected, this.has_loads)).agrees:
            notes.warn(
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


def _notes(review: Review, network: LabNetwork, image: Image, matrix: int) -> Notes:
    notes, heads = Notes(), (network.nodes[at].router for at in _head_ends(review))
    if len(review.series) > 1:
        notes.info("one-matrix", f"The lab sent matrix {matrix}, in which the plan's MLU peaks.")
    if any(router.frr_version != image.frr_version for router in heads):
        notes.warn(
            "other-frr",
            f"The inventory has another FRR than the lab's {image.frr}. --debian chooses among "
            "Debian's versions.",
        )
    topology = network.topology
    ends = set(map(topology.ends, range(topology.link_count)))
    is_unequal = len({(topology.ends(x), y) for x, y in enumerate(topology.weights)}) > len(ends)
    if is_unequal and network.nodes[0].router.igp == "isis":
        notes.warn(
            "unequal-parallels",
            "FRR's IS-IS can mix up the metrics of parallel links, and here some differ. Traffic "
            "may then take the wrong one of them.",
        )
    paths = all_paths({} if network.is_srv6 else review.after.config.tunnels)
    if any(len(legs(pair, via)) > MOST_HASHED_LABELS for pair, via, _ in paths):
        notes.warn(
            "deep-stacks",
            f"Under more than {MOST_HASHED_LABELS} labels, Linux sends all of a tunnel's flows the "
            "same way, so loads on equal paths may differ from the plan's.",
        )
    return notes
