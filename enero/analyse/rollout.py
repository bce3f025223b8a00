"""A plan's changes in a safe order, with each step's loads, check commands and way back."""

import os
from dataclasses import dataclass, replace
from math import nan
from pathlib import Path
from typing import Any

import numpy as np

from enero.analyse.drains import drain_steps, undrained
from enero.analyse.review import Review, review_plan
from enero.analyse.steps import Steps
from enero.export.configuration import sbfd_for, write_configuration
from enero.export.inventory import Inventory, read_inventory
from enero.export.runbook import Target, left_by_drains, runbook
from enero.export.vendors import RUNBOOK, SIGNATURE, find_vendor
from enero.inputs.plans import read_plan
from enero.model.answer import Answer, Rows
from enero.model.notes import Notes, warnings_of
from enero.model.plan import Plan
from enero.model.request import PlanSource
from enero.search.ceilings import ROUNDING
from enero.support.errors import InputError
from enero.support.text import printable


def rollout(
    topology: Any,
    traffic: Any,
    plan: PlanSource,
    *,
    to: str | None = None,
    inventory: Inventory | str | os.PathLike[str] | None = None,
    output: str | os.PathLike[str] | None = None,
    liveness: bool | None = None,
    **reading: Any,
) -> "Runbook":
    """The plan's changes in a safe order. The result's `is_safe` says whether there is one.

    With a vendor, an inventory and a folder, it writes the configuration too, if it is safe.
    """
    if len({to is None, inventory is None, output is None}) > 1:
        raise InputError("Give --to, --inventory and -o together, or none of them.")
    stored, routers = read_plan(plan), None
    if to and inventory:
        liveness, routers = sbfd_for(stored, find_vendor(to), liveness), read_inventory(inventory)
    document, notes = ordered_steps(topology, traffic, stored, {**reading, "liveness": liveness})
    if not document["is_safe"]:
        return Runbook(document, document["fault"], notes)
    if not (to and routers and output):
        return Runbook(document, runbook(document, None).rstrip(), notes)
    notes += write_rollout(stored, document, notes, to, routers, Path(output), liveness)
    return Runbook(
        document, f"The configuration is in {output}. Follow {Path(output, RUNBOOK)}.", notes
    )


def write_rollout(
    plan: Plan,
    steps: dict[str, Any],
    said: Notes,
    to: str,
    inventory: Inventory,
    folder: Path,
    liveness: bool | None,
) -> Notes:
    """The routers' files, and a runbook that starts with what was `said`. It returns new notes."""
    vendor, notes = find_vendor(to), Notes()
    liveness = liveness if liveness is not None else sbfd_for(plan, vendor, None)
    target = Target.of(plan, vendor, inventory, liveness).with_drains(steps, plan, notes)
    lines = (f"Note: {printable(warning)}" for warning in warnings_of([*said, *notes]))
    heading = "".join(f"{line}\n" for line in (f"{SIGNATURE}.", *lines, ""))
    files = {Path(RUNBOOK): heading + runbook(steps, target), **target.way_back}
    files |= {path: text for own in target.drains.values() for path, text in own.items()}
    return Notes(
        [*notes, *write_configuration(plan, vendor, inventory, folder, liveness, files).notes]
    )


@dataclass(frozen=True, eq=False)
class Runbook(Answer):
    _document: dict[str, Any]
    _text: str
    notes: Notes

    @property
    def is_safe(self) -> bool:
        """If not, nothing was written, and its text says why."""
        return bool(self._document["is_safe"])

    def document(self) -> dict[str, Any]:
        return self._document

    def rows(self) -> Rows:
        return [
            {key: step[key] for key in ("step", "head_end", "mlu", "worst_failure")}
            | {key: len(step[key]) for key in ("tunnels", "metric_changes")}
            for step in self._document["steps"]
        ]

    def __str__(self) -> str:
        return self._text


def ordered_steps(
    topology: Any, traffic: Any, plan: Plan, options: dict[str, Any], review: Review | None = None
) -> tuple[dict[str, Any], Notes]:
    """A plan for maintenance is deployed first, and the outage is its last step.

    With the option `down`, the outage has begun already. A `review` of the same saves work.
    """
    options = options | {"fail": "all"}
    is_alike = review and review.request.failures.fail is None
    end = review if review and is_alike else review_plan(topology, traffic, plan, **options)
    for source, destination in (x for x, own in end.broken.items() if not own[0].foreign):
        raise InputError(
            f"{plan.place}: The tunnel from {source!r} to {destination!r} cannot work with that "
            "--down. Plan again with it."
        )
    start = before_the_outage(topology, traffic, end, options)
    # A plan that had to do harm said so, and one for an outage is for another network.
    steps = Steps(start, is_promised=bool(plan.request) and not (plan.missed or plan.down))
    document = steps.document()
    if start is not end and document["is_safe"]:
        _add_outage(document, steps, end)
    elif start is not end:
        document["fault"] += (
            " Or start the outage first, and then give `enero rollout` the same --down."
        )
    notes = Notes([*end.notes, *steps.notes, *end.harm()])
    if left := left_by_drains(document):
        notes.warn("undrained", left)
    return document, notes


def before_the_outage(topology: Any, traffic: Any, end: Review, options: dict[str, Any]) -> Review:
    """The network on which the steps are made. For most plans that is the one of the `end`."""
    if not end.plan.down or options.get("down"):
        return end
    return review_plan(topology, traffic, replace(end.plan, down=(), mlu_after=nan), **options)


def _add_outage(document: dict[str, Any], steps: Steps, end: Review) -> None:
    assert end.topology.maintenance
    loads = np.zeros(end.topology.intact.link_count)
    loads[~end.topology.maintenance.links] = end.loads["after"]
    last = steps.step(len(document["steps"]) + 1, None, (), steps.review.loads["after"], loads)
    capacities = dict(zip(end.topology.link_numbers, end.topology.capacities, strict=True))
    for link in last["links"]:  # a bundle may lose members
        link["capacity"] = capacities.get(link["link"], link["capacity"])
    drains, drained = drain_steps(steps.review.after, steps.review.series, end.topology.maintenance)
    last["undrained"] = undrained(drained, end.series, end.topology.maintenance)
    document["steps"].append(
        last | {"down": end.plan.down, "drains": drains, "mlu": end.mlu("after")}
    )
    peaks = {"The outage itself": end.mlu("after")} | {
        f"Draining {x['name']}": x["mlu"] for x in drains
    }
    limit = max(document["mlu_start"], 1) * ROUNDING
    if what := next((x for x in peaks if peaks[x] > limit), None):
        document["is_safe"] = False
        document["fault"] = (
            f"{what} takes the busiest link to {peaks[what]:.1%}. Choose a quieter time, and give "
            "its traffic."
        )
