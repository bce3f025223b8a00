"""What the learned policy adds within a budget of tunnels, with 95% bootstrap intervals.

python -m benchmarks.learning [--repetita FOLDER]

It compares the policy alone with the greedy rule, and the policy with search against search alone
at equal time. It uses the workspace's held-out and test splits, and any REPETITA files that are
not training topologies.
"""

import argparse
import math
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.cases import BUDGETS, use_one_core
from benchmarks.unseen import mean_interval, repetita_networks
from enero.agents.catalogue import Model
from enero.bounds.lower_bound import lower_bound
from enero.datasets.store import Network, read_split
from enero.planning.job import Start, build_problem
from enero.planning.methods import Stopwatch, search_from_policy, solve
from enero.planning.models import find_model
from enero.planning.options import LEARNED, Options
from enero.planning.warmup import load_method
from enero.search.stopping import Deadline


def networks(repetita: Path | None) -> Iterator[tuple[str, Network]]:
    for split in ("heldout", "test"):
        yield from ((split, network) for network in read_split(Path("data") / split))
    for name, topology, volumes in repetita_networks(repetita) if repetita else ():
        bounds = np.array([lower_bound(topology, matrix).value for matrix in volumes])
        yield "repetita", Network(name, topology, "ecmp", volumes, bounds)


def run(
    network: Network, matrix: int, options: Options, model: Model, seconds: float
) -> list[float]:
    """The MLU and CPU seconds. The clock covers the policy and search, not the bound."""
    used = model if options.method in LEARNED else None
    load_method(options, used)
    table, volumes, deadline = network.table, network.volumes[matrix], Deadline()
    problem = build_problem(
        table, volumes, Start.of(table, {}, None), options, network.bounds[matrix], deadline
    )
    deadline.at, started = time.perf_counter() + seconds, time.process_time()
    if options.method == "full":  # only the half of it that starts from the policy
        tunnels = problem.instance.tunnels(search_from_policy(problem, model, Stopwatch()).moves())
    else:
        tunnels = solve(problem, options, used, Stopwatch()).tunnels
    spent = time.process_time() - started
    return [table.mlu(volumes, tunnels), spent]


def summary(rows: pd.DataFrame) -> pd.Series:
    """Budgets on one matrix are not independent, so matrices are what is resampled."""
    change = (rows["learned"] - rows["plain"]).groupby([rows["topology"], rows["matrix"]]).mean()
    low, high = mean_interval(change)
    means = rows[["learned", "plain", "learned_cpu", "plain_cpu"]].mean().to_dict()
    return pd.Series(
        {"matrices": len(change), **means, "change": change.mean(), "low": low, "high": high}
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repetita", type=Path)
    parser.add_argument("--model")
    parser.add_argument("--seconds", type=float, nargs="*", default=[0.01, 0.1, 1.0])
    parser.add_argument("--patience", type=float, default=0.6, help="seconds × matrices a topology")
    arguments = parser.parse_args()
    use_one_core()
    model, origin = find_model(arguments.model)
    print(f"Model: {origin}. `change` is the mean MLU with learning, less that without.")
    rows = []
    for split, network in networks(arguments.repetita):
        for seconds in (math.inf, *arguments.seconds):
            alone = seconds == math.inf
            methods = ("policy", "greedy") if alone else ("full", "search")
            count = len(network.volumes) if alone else math.ceil(arguments.patience / seconds)
            for matrix, budget in np.ndindex(min(count, len(network.volumes)), len(BUDGETS)):
                options = [Options(method, BUDGETS[budget], seed=matrix) for method in methods]
                learned, plain = (run(network, matrix, each, model, seconds) for each in options)
                contest = "policy - greedy" if alone else f"policy+search - search, {seconds:g} s"
                rows.append(
                    (contest, split, network.name, matrix, BUDGETS[budget], *learned, *plain)
                )
    names = ["contest", "set", "topology", "matrix", "budget"]
    frame = pd.DataFrame(rows, columns=[*names, "learned", "learned_cpu", "plain", "plain_cpu"])
    print(frame.groupby(["contest", "set"]).apply(summary).round(4).to_string())
    print(frame.groupby("contest").apply(summary).round(4).to_string())
    alone_rows = frame[frame["contest"] == "policy - greedy"]
    print(alone_rows.groupby(["set", "budget"]).apply(summary).round(4).to_string())


if __name__ == "__main__":
    main()
