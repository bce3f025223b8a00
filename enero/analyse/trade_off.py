"""How low the MLU can go with 0, 1, 2 … changes, intact and in the worst failure."""

import os
from dataclasses import dataclass, replace
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from enero.analyse.pictures import require_picture, save_picture
from enero.inputs.options import Reading
from enero.inputs.plans import read_plan
from enero.inputs.sources import as_series, as_topology
from enero.model.answer import Answer, Rows
from enero.model.notes import Notes
from enero.model.plan import Plan
from enero.model.request import Goal, Request
from enero.solve.planner import Planner
from enero.support.errors import InputError

_OUT_OF_REACH, _USUAL_CHANGES = 1e-9, 50
_OF_ONE_PLAN = "target_mlu", "failure_target", "gap", "balance", "max_changes", "intact_only"
_TITLES = {"intact": "Planned for the intact network", "failure": "Planned for the worst failure"}


def trade_off(
    topology: Any, traffic: Any, *, output: str | os.PathLike[str] | None = None, **options: Any
) -> "TradeOffs":
    """The lowest MLU that each count of changes buys, intact and in the worst failure.

    It writes a plot to `output`, if that is given. The other options are those of `optimize`, but
    for the targets.
    """
    require_picture(output)
    reading = Reading.taken_from(options)
    request = Request.of(**options)
    if (
        request.has_target
        or request.goal != Goal()
        or not (request.has_failures and request.method.searches)
    ):
        raise InputError(
            "The trade-off is of the usual search, for every target. Leave out --target-mlu, "
            "--failure-target, --gap, --balance, --intact-only and --method."
        )
    given, limit = dict(request.given), "max_tunnels"
    if request.deployed.from_plan is not None:
        stored, limit = read_plan(request.deployed.from_plan), "max_changes"
        kept = {name: x for name, x in stored.request.items() if name not in _OF_ONE_PLAN}
        given["from_plan"] = replace(stored, request=kept)
        reading = reading.following(stored)
    network = as_topology(topology, reading)
    planner, series = Planner(network), as_series(traffic, network, reading)
    given.setdefault(limit, _USUAL_CHANGES)
    if request.search.time_limit is not None:
        given["time_limit"] = request.search.time_limit / 2
    plans = {
        aim: planner.plan(
            series, Request.of(**given, **{name: _OUT_OF_REACH}).changed(back_tests=False)
        )
        for aim, name in (("intact", "target_mlu"), ("failure", "failure_target"))
    }
    notes = Notes(x for x in plans["intact"].notes if x.severity in ("info", "warning"))
    answer = TradeOffs(plans, notes)
    if output:
        save_picture(_plot(answer), output, (topology, traffic))
    return answer


@dataclass(frozen=True, eq=False)
class TradeOffs(Answer):
    plans: dict[str, Plan]  # by what they aim for, each at its knee
    notes: Notes

    @property
    def bounds(self) -> dict[str, float | None]:
        worst = [x.worst_failure.lower_bound or 0 for x in self.plans.values() if x.worst_failure]
        return {
            "mlu": self.plans["intact"].lower_bound,
            "worst_failure": max(worst, default=0) or None,
        }

    def knee(self, aim: str) -> int:
        return sum(self.plans[aim].count_changes())

    def rows(self) -> Rows:
        return [{"aim": aim, **vars(x)} for aim, plan in self.plans.items() for x in plan.trade_off]

    def document(self) -> dict[str, Any]:
        knees = {aim: self.knee(aim) for aim in self.plans}
        return {"lower_bounds": self.bounds, "knees": knees, "steps": self.rows()}

    def __str__(self) -> str:
        lines = [f"{'':9}{_TITLES['intact']:>32}{_TITLES['failure']:>34}"]
        lines.append(
            f"{'Changes':9}{'MLU':>16}{'Worst failure':>16}{'MLU':>18}{'Worst failure':>16}"
        )
        counts = sorted({row["changes"] for row in self.rows()})
        named = {*counts[-1:], *map(self.knee, self.plans)}
        for count in (x for x in counts if x <= 10 or x % 5 == 0 or x in named):
            cells = []
            for aim, plan in self.plans.items():
                within = [x for x in plan.trade_off if x.changes <= count]
                mark = "knee" if count == self.knee(aim) else ""
                cells += [f"{mark:>9} {x.mlu:.4f}{x.worst_failure:16.4f}" for x in within[-1:]]
            lines.append(f"{count:<9}{'  '.join(cells)}")
        intact, worst = (f"{x:.4f}" if x else "" for x in self.bounds.values())
        return "\n".join([*lines, f"{'Bound':9}{intact:>16}{worst:>50}"])


def _plot(answer: TradeOffs) -> Figure:
    figure = Figure((10, 4.5), layout="constrained")
    panels = {"mlu": "MLU of the intact network", "worst_failure": "MLU in the worst failure"}
    last = max((row["changes"] for row in answer.rows()), default=0)
    for axes, (key, title) in zip(figure.subplots(1, 2), panels.items(), strict=True):
        for (aim, plan), colour in zip(answer.plans.items(), ("#0072b2", "#d55e00"), strict=True):
            points = [(x.changes, getattr(x, key)) for x in plan.trade_off]
            if points:
                counts, values = zip(*points, (last, points[-1][1]), strict=True)
                axes.step(counts, values, where="post", color=colour, label=_TITLES[aim])
            for count, value in points:
                if count == answer.knee(aim):
                    axes.plot(count, value, "o", color=colour, label="Its knee")
        if bound := answer.bounds[key]:
            axes.axhline(bound, color="#555555", linestyle=":", label="Lower bound")
        axes.set(title=title, xlabel="Changes to tunnels and metrics")
        axes.set_ylim(0, 1.05 * axes.get_ylim()[1])
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.grid(alpha=0.3)
    figure.legend(
        *axes.get_legend_handles_labels(), loc="outside lower center", ncols=5, frameon=False
    )
    return figure
