"""Plans a series matrix by matrix, applies each plan to the next matrix, and plots the result."""

import os
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from enero.analyse.pictures import require_picture, save_picture
from enero.bounds.lower_bound import lower_bound
from enero.inputs.options import Reading
from enero.inputs.placing import place
from enero.inputs.plans import read_plan
from enero.inputs.sources import as_series, as_topology, place_of
from enero.model.answer import Answer, Rows
from enero.model.notes import Notes
from enero.model.plan import Plan
from enero.model.request import Request
from enero.model.traffic import Series
from enero.routing.snapshot import Snapshot
from enero.solve.planner import Planner
from enero.support.errors import InputError

_TITLES = {
    "mlu_igp": "MLU, IGP routing",
    "mlu_applied": "MLU, the plan before",
    "lower_bound": "Lower bound",
    "changes": "Changes a step",
    "tunnels": "Tunnels",
    "metric_changes": "Metric changes a step",
}
_LINES = {
    "mlu_igp": ("IGP routing", "#555555", "-"),
    "mlu_applied": ("The plan made before this matrix", "#0072b2", "-"),
    "lower_bound": ("Lower bound", "#d55e00", ":"),
}


def replay(
    topology: Any,
    traffic: Any,
    *,
    window: int = 1,
    output: str | os.PathLike[str] | None = None,
    **options: Any,
) -> "Replay":
    """Plan a series matrix by matrix, and apply each plan to the next matrix.

    Each plan is made for the last `window` matrices, from the plan before.

    It writes a plot to `output`, if that is given. The other options are those of `optimize`.
    """
    require_picture(output)
    if not (isinstance(window, int) and window >= 1):
        raise InputError(f"--window is {window!r}. Give a whole number from 1.")
    plan = read_plan(options.pop("from_plan", None) or Plan(tunnels=()))
    network = as_topology(topology, reading := Reading.taken_from(options).following(plan))
    series = as_series(traffic, network, reading)
    if len(series.volumes) < 2:
        raise InputError(
            f"{place_of(traffic, 'traffic')}: A replay needs two matrices or more, and this is "
            "one. Give a series."
        )
    igp = Snapshot(network, platform=Request.of(**options).following(plan).platform)
    planner, steps, notes = Planner(network), Rows(), Notes([*network.notes, *series.notes])
    for now in range(1, len(series.volumes)):
        past, matrix = slice(max(now - window, 0), now), series.volumes[now : now + 1]
        known = Series(series.volumes[past], series.times[past])
        plan = planner.optimize(known, from_plan=plan, **options)
        assert plan.changes
        notes += [note for note in plan.notes if note.severity in ("info", "warning")]
        steps.append(
            {
                "time": series.times[now],
                "mlu_igp": igp.mlu(matrix),
                "mlu_planned": plan.mlu_after,
                "mlu_applied": place(plan, igp).snapshot.mlu(matrix),
                "lower_bound": lower_bound(network, matrix[0]).value,
                "changes": plan.count_changes()[0],
                "tunnels": sum(bool(tunnel.via) for tunnel in plan.tunnels),
                "metric_changes": plan.count_changes()[1],
            }
        )
    if output:
        save_picture(replay_plot(steps), output, (topology, traffic))
    return Replay(igp.platform.routing, steps, notes)


@dataclass(frozen=True, eq=False)
class Replay(Answer):
    routing: str
    steps: Rows
    notes: Notes

    def rows(self) -> Rows:
        return self.steps

    def document(self) -> dict[str, Any]:
        columns = {key: [x[key] for x in self.steps] for key in self.steps[0] if key != "time"}
        return {
            "routing": self.routing,
            "mean": {key: float(np.mean(values)) for key, values in columns.items()},
            "peak": {key: max(values) for key, values in columns.items()},
            "steps": self.steps,
        }

    def __str__(self) -> str:
        result = self.document()
        head = f"{len(result['steps'])} steps"
        rows = (
            f"{name:22}{result['mean'][key]:10.4g}{result['peak'][key]:10.4g}"
            for key, name in _TITLES.items()
            if key != "metric_changes" or result["peak"][key]
        )
        return "\n".join([f"{head:22}{'Mean':>10}{'Peak':>10}", *rows])


def replay_plot(steps: Rows) -> Figure:
    figure = Figure((10, 6), layout="constrained")
    top, bottom = figure.subplots(2, sharex=True, height_ratios=(5, 2))
    slots, marker = range(len(steps)), "o" if len(steps) < 20 else None
    for key, (label, colour, style) in _LINES.items():
        top.plot([step[key] for step in steps], style, color=colour, label=label, marker=marker)
    bottom.bar(slots, [step["changes"] for step in steps], color="#e69f00", label="Changes")
    if any(metrics := [step["metric_changes"] for step in steps]):
        below = [step["changes"] for step in steps]
        bottom.bar(slots, metrics, bottom=below, color="#009e73", label="Metric changes")
    tunnels = [step["tunnels"] for step in steps]
    bottom.step(slots, tunnels, where="mid", color="#0072b2", label="Tunnels", marker=marker)
    # A dollar sign in a user's text would start mathematics.
    times = {slot: step["time"].replace("$", r"\$")[-24:] for slot, step in enumerate(steps)}
    bottom.xaxis.set_major_formatter(FuncFormatter(lambda slot, _: times.get(slot, "")))
    bottom.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
    bottom.yaxis.set_major_locator(MaxNLocator(4, integer=True))
    bottom.set_xlabel("Matrix")
    for axes, label in ((top, "MLU"), (bottom, "Count")):
        axes.set(ylabel=label, ylim=(0, 1.05 * axes.get_ylim()[1]))
        axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=3, frameon=False)
        axes.grid(alpha=0.3)
    return figure
