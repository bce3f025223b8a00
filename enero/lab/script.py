"""All that a rehearsal will do. It is settled first, so that bad input costs no run."""

import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from enero.analyse.review import Review, review_plan
from enero.analyse.rollout import before_the_outage, ordered_steps, write_rollout
from enero.export.configuration import sbfd_for
from enero.export.inventory import Inventory
from enero.export.lab_network import LabNetwork, Node, lab_network
from enero.export.runbook import Target, runbook
from enero.export.vendors import VENDORS, Vendor
from enero.lab.deployed import deployed_files
from enero.lab.hashing import MOST_HASHED_LABELS
from enero.lab.image import Image, guest_image
from enero.lab.rounds import Round, rounds_of
from enero.model.notes import Notes
from enero.model.plan import Plan
from enero.model.topology import Topology
from enero.model.traffic import reached_from
from enero.model.tunnels import all_paths, legs
from enero.support.errors import InputError, Limit

_ROUTERS = Limit(50, "routers in a lab, which has 2 GiB", "Give a part of the network")


@dataclass(frozen=True)
class Script:
    image: Image
    network: LabNetwork
    head_ends: set[int]
    adjacencies: set[int]  # the routers at which such a segment starts
    deployed: list[tuple[Node, str]]  # the files of the tunnels that are there before the plan
    rounds: list[Round]
    texts: dict[Path, str]  # of the rounds' files
    runbook: str
    volumes: np.ndarray  # the one matrix that is sent
    notes: Notes


def script_for(
    topology: Any,
    traffic: Any,
    plan: Plan,
    options: dict[str, Any],
    *,
    to: str | None,
    inventory: Inventory | None,
    config: Path | None,
    debian: str,
    every_failure: bool,
) -> Script:
    options = options | {"liveness": sbfd_for(plan, VENDORS["frr"], options.get("liveness"))}
    end = review_plan(topology, traffic, plan, **options)
    vendor = _vendor(to, end.topology, inventory)
    _ROUTERS.check(end.topology.node_count, "The topology")
    steps, said = ordered_steps(topology, traffic, plan, options, end)
    if not steps["is_safe"]:
        raise InputError(f"The plan has no rollout to rehearse. {steps['fault']}")
    review = before_the_outage(topology, traffic, end, options)
    _require_one_part(review.topology)
    image = guest_image(debian)
    speakers = {*np.argwhere(review.volumes).flat, *_head_ends(review)}
    network = lab_network(
        review.before.network, plan, image.frr_version, inventory, speakers, is_srv6=vendor.is_srv6
    )
    target = Target.of(plan, vendor, network.inventory, False).with_drains(
        steps, plan, lacking := Notes()
    )
    for note in lacking:
        raise InputError(f"The lab cannot rehearse this maintenance. {note.text}")
    deployed = deployed_files(plan, network, vendor)
    if config:  # a router that has its flag already needs no file
        kept = [load for load in target.groundwork if (config / load.path).exists()]
        target = replace(target, groundwork=kept)
    down = None if review is end else end.topology.maintenance
    rounds = rounds_of(review, steps["steps"], target, down, every_failure)
    with tempfile.TemporaryDirectory() as folder:
        if not config:
            write_rollout(plan, steps, said, vendor.name, network.inventory, Path(folder), False)
        texts = {x.path: _text(Path(config or folder, x.path)) for y in rounds for x in y.loads}
    matrix = int(review.after.mlus(review.series).argmax())
    paths = [path for x in (review.before, review.after) for path in all_paths(x.config.tunnels)]
    return Script(
        image=image,
        network=network,
        head_ends=_head_ends(review),
        adjacencies={x.start for pair, via, _ in paths for x in legs(pair, via) if x.link >= 0},
        deployed=deployed,
        rounds=rounds,
        texts=texts,
        runbook=runbook(steps, target),
        volumes=review.series[matrix],
        notes=Notes([*end.notes, *_notes(review, network, image, matrix)]),
    )


def _vendor(to: str | None, topology: Topology, given: Inventory | None) -> Vendor:
    if to not in (None, "frr", "linux"):
        raise InputError(f"--to: A lab cannot run {to!r:.60}. Give frr, or linux for SRv6.")
    routers = given.routers.values() if given else ()
    is_srv6 = any(x.locator for x in routers) and not any(x.srgb for x in routers)
    return VENDORS[to or ("linux" if is_srv6 or topology.is_srv6 else "frr")]


def _require_one_part(topology: Topology) -> None:
    """Or else BGP's sessions would never all come up."""
    tails, heads, labels = topology.tails, topology.heads, topology.labels
    for node in tails[~reached_from(tails[0], tails, heads, len(labels))[tails]]:
        raise InputError(
            f"A lab has one network, and no path leads from {labels[tails[0]]!r} to "
            f"{labels[node]!r}. Give only one part."
        )


def _head_ends(review: Review) -> set[int]:
    """Also those whose tunnels cannot work, since the plan takes those out."""
    return {review.topology.node(x.source) for x in review.plan.start.tunnels + review.plan.tunnels}


def _text(path: Path) -> str:
    try:
        return path.read_bytes().decode(errors="surrogateescape")
    except OSError as error:
        raise InputError(
            f"{path}: {error.strerror}. Give --config the folder that `enero rollout` "
            "wrote for this plan, and the same --to and --inventory."
        ) from None


def _notes(review: Review, network: LabNetwork, image: Image, matrix: int) -> Notes:
    notes, heads = Notes(), (network.nodes[at].router for at in _head_ends(review))
    if not any(x.outage.links for x in review.failures):
        notes.warn(
            "no-failure", "The lab tried no failure, since none of --fail takes a link down."
        )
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
