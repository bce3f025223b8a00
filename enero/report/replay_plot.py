"""The picture of a replay."""

import io
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

KINDS = ("png", "svg", "pdf")
_LINES = {
    "mlu_igp": ("IGP routing", "#555555", "-"),
    "mlu_applied": ("The plan made before this matrix", "#0072b2", "-"),
    "lower_bound": ("Lower bound", "#d55e00", ":"),
}


def replay_plot(steps: list[dict[str, Any]], kind: str) -> bytes:
    figure = Figure((10, 6), layout="constrained")
    top, bottom = figure.subplots(2, sharex=True, height_ratios=(5, 2))
    slots, marker = range(len(steps)), "o" if len(steps) < 20 else None
    for key, (label, colour, style) in _LINES.items():
        top.plot([step[key] for step in steps], style, color=colour, label=label, marker=marker)
    bottom.bar(slots, [step["changes"] for step in steps], color="#e69f00", label="Changes")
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
    picture = io.BytesIO()
    figure.savefig(picture, format=kind, dpi=100)
    return picture.getvalue()
