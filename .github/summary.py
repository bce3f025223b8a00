"""Two runs' metrics and plots side by side, in Markdown for a job's summary.

python .github/summary.py BASE_WORKSPACE NEW_WORKSPACE

A summary cannot hold image files, so its plots are Mermaid charts, which GitHub draws.
"""

import json
import sys
from pathlib import Path

import pandas as pd

COLOURS = '%%{init: {"themeVariables": {"xyChart": {"plotColorPalette": "#999999, #0072b2"}}}}%%'


def metrics(workspace: Path) -> pd.Series:
    files = [workspace / "metrics" / name for name in ("train.json", "evaluate.json")]
    found = {k: v for x in files if x.exists() for k, v in json.loads(x.read_text()).items()}
    return pd.json_normalize(found, sep="/").iloc[0] if found else pd.Series(dtype=float)


def column(workspace: Path, file: str, by: str, name: str, method: str = "") -> pd.Series:
    path = workspace / "reports/evaluation" / file
    if not path.exists():
        return pd.Series(dtype=float)
    rows = pd.read_csv(path)
    return (rows[rows["method"] == method] if method else rows).groupby(by)[name].mean().dropna()


def chart(title: str, axis: str, base: pd.Series, new: pd.Series) -> str:
    if new.empty:
        return ""
    both = 100 * pd.DataFrame({"base": base, "new": new}).dropna(subset="new").dropna(axis=1)
    labels = ", ".join(f'"{str(label).replace(chr(34), "")}"' for label in both.index)
    lines = [f"line {both[side].round(3).tolist()}" for side in both]
    legend = "Main is grey, and this change is blue." if "base" in both else "This change alone."
    colours = COLOURS if "base" in both else COLOURS.replace("#999999, ", "")
    head = [colours, "xychart-beta", f'x-axis "{axis}" [{labels}]']
    head.append(f'y-axis "Gap in %" 0 --> {max(1.1 * both.to_numpy().max(), 0.1):.1f}')
    return "\n".join([f"### {title}", "", legend, "", "```mermaid", *head, *lines, "```"])


def table(base: pd.Series, new: pd.Series) -> str:
    rows = ["| Metric | Main | This change | Difference |", "|---|---:|---:|---:|"]
    for name, value in zip(new.index, new, strict=True):
        cells = ["", f"{value:.2%}", ""]
        if name in base:
            cells[0], cells[2] = f"{base[name]:.2%}", f"{100 * (value - base[name]):+.2f} points"
        rows.append(f"| `{name}` | {' | '.join(cells)} |")
    return "\n".join(rows)


def main(*sides: Path) -> None:
    plots = {
        ("Validation gap", "Iteration"): ("learning.csv", "iteration", "validation/gap"),
        ("Held-out plans", "Topology"): ("heldout_plans.csv", "topology", "gap", "full"),
    }
    parts = [
        "## The smoke run, against main's",
        "A gap is the MLU over its lower bound, less one, so lower is better. `plan_gain` and "
        "`closed` are better when higher. So small a run shows breakage, but no small gain.",
        table(*map(metrics, sides)),
        *(chart(*names, *(column(side, *how) for side in sides)) for names, how in plots.items()),
    ]
    print("\n\n".join(filter(None, parts)))


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))
