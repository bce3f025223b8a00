"""Every method side by side on a folder of REPETITA files.

python -m benchmarks.methods FOLDER [--max-tunnels K] [--only NAME ...]
"""

import argparse
import resource
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import enero
from benchmarks.cases import find_cases, timed_plan, use_one_core

METHODS = ("igp", "steepest", "annealing", "greedy", "exact", "policy", "search", "full")
_BASELINE = "steepest"  # ENERO's own search
# These stop by themselves only after minutes on the largest networks.
_CAPPED = {"steepest", "greedy", "exact", "policy"}


def measure(graph: Path, matrices: list[Path], options: dict[str, Any], plans: Path) -> list[dict]:
    """Runs in a process of its own, so that the peak memory is this method's."""
    planner, rows = enero.Planner(graph), []
    timed_plan(planner, matrices[0], **options | {"time_limit": 0})  # loads the compiled code
    for matrix in matrices:
        plan, seconds = timed_plan(planner, matrix, **options)
        (plans / f"{matrix.stem}.{plan.method}.json").write_text(plan.to_json())
        rows.append(
            {
                "network": graph.stem,
                "nodes": len(planner.nodes),
                "links": len(plan.links),
                "method": plan.method,
                "mlu": plan.mlu_after,
                "gap": plan.gap,
                "tunnels": len(plan.tunnels),
                "cpu_seconds": seconds,
                "peak_mib": _peak_mib(),
            }
        )
    return rows


def _peak_mib() -> float:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / (2**20 if sys.platform == "darwin" else 2**10)


def plot(means: Any, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure((9, 5.5), layout="constrained")
    axes = figure.add_subplot()
    for (method, rows), marker in zip(
        means.query("method != 'igp'").groupby("method"), "sv*^Pox", strict=False
    ):
        axes.scatter(
            rows["cpu_seconds"],
            100 * rows["gap"].clip(lower=1e-4),
            marker=marker,
            label=method,
            alpha=0.8,
        )
    axes.axhline(0.5, color="grey", linestyle=":", label="0.5%")
    axes.set(xscale="log", yscale="log", title="One point for each network and method")
    axes.set(xlabel="CPU seconds of policy and search", ylabel="MLU above the lower bound, %")
    figure.legend(loc="outside right center", frameon=False)
    figure.savefig(path, dpi=100)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", metavar="NAME")
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=METHODS)
    parser.add_argument("--max-tunnels", type=int)
    parser.add_argument("--max-midpoints", type=int, default=2)
    parser.add_argument("--cap", type=float, default=10.0, help="seconds for a slow baseline")
    parser.add_argument("--out", type=Path, default=Path("build/benchmarks"))
    arguments = parser.parse_args()
    use_one_core()
    plans = arguments.out / "plans"
    plans.mkdir(parents=True, exist_ok=True)
    rows = []
    for graph, matrices in find_cases(arguments.folder, arguments.only).items():
        for method in arguments.methods:
            options = {
                "method": method,
                "max_tunnels": arguments.max_tunnels,
                "max_midpoints": arguments.max_midpoints,
                "time_limit": arguments.cap if method in _CAPPED else None,
            }
            with ProcessPoolExecutor(1, get_context("spawn")) as process:
                try:
                    rows += process.submit(measure, graph, matrices, options, plans).result()
                except enero.InputError as error:
                    print(f"{graph.stem}, {method}: {error}", file=sys.stderr)

    import pandas as pd  # late: a child's peak memory starts from its parent's

    means = (
        pd.DataFrame(rows)
        .groupby(["network", "nodes", "links", "method"], sort=False)
        .mean()
        .reset_index()
    )
    baseline = means[means["method"] == _BASELINE].set_index("network")["cpu_seconds"]
    means[f"time_over_{_BASELINE}"] = means["cpu_seconds"] / means["network"].map(baseline)
    means.to_csv(arguments.out / "methods.csv", index=False)
    plot(means, arguments.out / "gap_against_time.png")
    formats = {"mlu": "{:.4f}", "gap": "{:.2%}", "cpu_seconds": "{:.4f}", "peak_mib": "{:.0f}"}
    formatters: Any = {name: text.format for name, text in formats.items()}
    print(means.to_string(index=False, formatters=formatters, float_format="{:.1f}".format))


if __name__ == "__main__":
    main()
