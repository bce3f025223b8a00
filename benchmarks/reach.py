"""Why a plan may stay above the lower bound, which lets traffic split over any paths.

python -m benchmarks.reach FOLDER [--only NAME ...]

It prints two tighter bounds beside the plan. `two_midpoints` still splits demands, but only over
routes that tunnels can take. `one_demand` is what the worst single demand, unsplit, does alone.
"""

import argparse
from pathlib import Path

import numpy as np

import enero
from benchmarks.cases import find_cases
from enero.formats.repetita import read_topology, read_traffic
from enero.network.paths import PathTable
from enero.solvers.bound import GROUPS, bound_over


def over_segments(table: PathTable, values: np.ndarray, combine: np.ufunc) -> np.ndarray:
    """[start, end]: share × value, combined over the links of the IGP's path."""
    totals = np.where(np.isinf(table.distances), np.inf, 0.0)
    used = table.first != table.last
    order = np.argsort(table.first[used])
    combined = np.empty(len(order))
    combined[order] = combine.reduceat(table.shares * values[table.links], table.first[used][order])
    totals[used] = combined
    return totals


def two_midpoint_bound(table: PathTable, volumes: np.ndarray) -> float:
    sources = np.arange(len(volumes))

    def cheapest_loads(prices: np.ndarray) -> np.ndarray:
        segment = over_segments(table, prices, np.add)
        carried = np.zeros((GROUPS, *volumes.shape))
        for end in sources:
            onward = segment + segment[:, end]
            first = (segment + onward.min(axis=1)).argmin(axis=1)
            second = onward.argmin(axis=1)[first]
            for hop in ((sources, first), (first, second), (second, end)):
                np.add.at(carried[end % GROUPS], hop, volumes[:, end])
        return np.stack([table.loads(matrix) for matrix in carried])

    return bound_over(cheapest_loads, table.capacities).value


def one_demand_bound(table: PathTable, volumes: np.ndarray) -> float:
    segment = route = over_segments(table, 1 / table.capacities, np.maximum)
    for _ in range(2):
        route = np.stack([np.maximum(row[:, None], segment).min(axis=0) for row in route])
    return float((route[volumes > 0] * volumes[volumes > 0]).max())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", metavar="NAME")
    arguments = parser.parse_args()
    print(f"{'matrix':24}lower_bound  two_midpoints  one_demand    plan")
    for graph, matrices in find_cases(arguments.folder, arguments.only).items():
        topology = read_topology(graph)
        table = PathTable.of(topology, "ecmp")
        for path in matrices:
            volumes = read_traffic(path, topology).volumes
            plan = enero.optimize(topology, volumes)
            split, alone = two_midpoint_bound(table, volumes), one_demand_bound(table, volumes)
            print(
                f"{path.stem:24}{plan.lower_bound:11.4f}{split:15.4f}{alone:12.4f}{plan.mlu_after:8.4f}"
            )


if __name__ == "__main__":
    main()
