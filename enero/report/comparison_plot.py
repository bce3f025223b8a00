"""The picture of a comparison."""

from pathlib import Path

import pandas as pd
from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from enero.report.plots import METHODS


def comparison_plot(path: Path, table: pd.DataFrame, curves: pd.DataFrame) -> None:
    entries, rules = table[table["learned"]], table[~table["learned"]]
    figure = Figure((13, max(4.8, 0.4 * len(entries) + 2)), layout="constrained")
    final, learning = figure.subplots(1, 2)
    names = []
    for slot, row in enumerate(entries.to_dict("records")):
        colour = colormaps["tab10"](slot % 10)
        names.append(row["entry"] + ("" if row["split"] == "heldout" else "\n(its own topology)"))
        final.hlines(slot, row["low"], row["high"], colour, linewidth=7, alpha=0.45)
        final.plot(row["gap"], slot, "o", color=colour)
        for seed, (_, curve) in enumerate(curves[curves["entry"] == row["entry"]].groupby("seed")):
            label = None if seed else row["entry"].replace("$", r"\$")
            learning.plot(curve["cpu_seconds"], curve["gap"], color=colour, alpha=0.8, label=label)
    for row in rules.to_dict("records"):
        rule, shade = METHODS[row["entry"]]
        final.axvline(row["gap"], color=shade, linestyle="--", label=rule)
    final.set_yticks(range(len(names)), names, parse_math=False)
    final.set(
        title="Held-out gap: interquartile mean, with 95% interval", ylim=(len(names) - 0.5, -0.5)
    )
    final.set(xlabel="MLU above the lower bound", xlim=(0, None))
    title = "Mean validation gap on each entry's own topologies, a line a seed"
    learning.set(title=title, xlabel="CPU seconds", ylim=(0, None))
    for axes, axis in ((final, final.xaxis), (learning, learning.yaxis)):
        axis.set_major_formatter(PercentFormatter(1.0))
        axes.legend(
            loc="upper center", bbox_to_anchor=(0.5, -0.14), ncols=4, frameon=False, fontsize=9
        )
        axes.grid(alpha=0.3)
    figure.savefig(path, dpi=100)
