"""What a rehearsal goes through: the start, each step, some failures, and the way back."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from enero.analyse.drains import drain_steps
from enero.analyse.review import Compared, Review
from enero.export.runbook import Load, Target, step_title
from enero.inputs.placed_metrics import links_of
from enero.model.config import Config, changed_pairs
from enero.model.outages import Outage
from enero.model.topology import Maintenance
from enero.routing.snapshot import Snapshot


@dataclass(frozen=True)
class Round:
    kind: str  # start, first, step, failure, back or end
    name: str
    state: Snapshot  # that the routers should then be in
    loads: list[Load] = field(default_factory=list)  # the files that lead there

    @property
    def has_loads(self) -> bool:
        """A state that has been measured before is only checked for loss, until the end."""
        return self.kind not in ("first", "back")


def rounds_of(
    review: Review,
    steps: list[dict[str, Any]],
    target: Target,
    down: Maintenance | None,
    every_failure: bool,
) -> list[Round]:
    """`steps` is as `enero rollout --json` has them. A plan for maintenance ends with `down`."""
    state, forward, back = review.before, list[Round](), list[Round]()
    for step in (step for step in steps if not step["down"]):
        number, made = step["step"], state.apply(_change(review, step))
        forward.append(
            Round("step", f"Step {number}: {step_title(step)}", made, target.loads(step))
        )
        back.insert(0, Round("back", f"Step {number} undone", state, target.loads(step, True)))
        state = made
    if target.groundwork:
        forward.insert(0, Round("first", "With the SIDs' flags", review.before, target.groundwork))
    if down:
        forward += _maintenance(review, steps[-1], target, down, back)
    else:
        failures = [x for x in review.failures if x.outage.links]
        chosen = failures if every_failure else _hardest(review, failures)
        forward += [
            Round("failure", f"Failure of {x.title}", state.under(x.outage)) for x in chosen
        ]
    if back:
        back[-1] = Round("end", "After the way back", back[-1].state, back[-1].loads)
    return [Round("start", "Before", review.before), *forward, *back]


def _change(review: Review, step: dict[str, Any]) -> Config:
    old, new, topology = review.before.config.tunnels, review.after.config.tunnels, review.topology
    if step["head_end"] is None:
        links = links_of(review.plan, step["metric_changes"], topology)
        return Config(metrics={link: change.after for change, link in links.items()})
    head = topology.node(step["head_end"])
    return Config({x: new.get(x, ()) for x in changed_pairs(old, new) if x[0] == head})


def _maintenance(
    review: Review, step: dict[str, Any], target: Target, down: Maintenance, back: list[Round]
) -> list[Round]:
    """It puts the end of the drains in front of the way `back`."""
    drained = drain_steps(review.after, review.series, down)[1]
    made, undone = (
        [x for y in step["drains"] for x in target.drain_loads(y, z)] for z in (False, True)
    )
    back.insert(0, Round("back", "Drains undone", review.after, undone))
    outage = Outage(down.nodes, tuple(np.flatnonzero(down.links).tolist()), "scenario")
    return [
        Round("step", f"Step {step['step']}: the drains", drained, made),
        Round("failure", f"Step {step['step']}: {step_title(step)}", drained.under(outage)),
    ]


def _hardest(review: Review, failures: list[Compared]) -> list[Compared]:
    """The few that test the most, and every scenario."""
    by_kind = ([x for x in failures if x.outage.kind == kind] for kind in ("link", "node", "risk"))
    chosen = [max(own, key=lambda x: x.after.mlu) for own in by_kind if own]
    if breaking := [x for x in failures if x.after.broken_tunnels]:
        chosen.append(max(breaking, key=lambda x: (x.after.lost_volume, x.after.broken_tunnels)))
    # A head-end must move its tunnels when the way to their first midpoint changes.
    heads = {source for source, _ in review.after.config.tunnels}
    gain = review.loads["after"] - review.loads["igp"]
    gain[~np.isin(review.topology.tails, list(heads))] = 0
    if gain.max() > 0:
        chosen += [
            x for x in failures if x.outage.kind == "link" and gain.argmax() in x.outage.links
        ]
    chosen += [x for x in failures if x.outage.kind == "scenario"]
    return list({x.title: x for x in chosen}.values())
