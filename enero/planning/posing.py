"""From a job's inputs to the problem that a method is given."""

from typing import NamedTuple

import numpy as np

from enero.moves.state import Demands
from enero.network.constraints import Constraints
from enero.network.errors import InputError
from enero.network.paths import PathTable, Tunnels
from enero.planning.options import Options
from enero.solvers.problem import Problem
from enero.solvers.stopping import Deadline


class Start(NamedTuple):
    """The deployed tunnels, sorted by what the constraints say of them."""

    movable: Tunnels
    fixed: Tunnels
    forbidden: Tunnels
    constraints: Constraints | None

    @classmethod
    def of(cls, table: PathTable, deployed: Tunnels, constraints: Constraints | None) -> "Start":
        rules = constraints or Constraints.none(len(table.first))
        permitted = rules.permitted(table, deployed) if deployed else {}
        fixed = {pair: via for pair, via in deployed.items() if rules.pinned[pair]}
        if fixed.keys() - permitted.keys():
            raise InputError(
                "A deployed tunnel crosses a costed-out link or breaks never_via or max_stretch, "
                "and never_move forbids moving it. Relax one of them."
            )
        movable = {pair: via for pair, via in permitted.items() if pair not in fixed}
        forbidden = {pair: via for pair, via in deployed.items() if pair not in permitted}
        return cls(movable, fixed, forbidden, constraints)


def pose_problem(
    table: PathTable,
    volumes: np.ndarray,
    start: Start,
    options: Options,
    bound: float,
    deadline: Deadline,
) -> Problem:
    demands = _demands(table, volumes, start)
    count, deployed = len(demands.volumes), start.movable
    tunnels = _left(options.max_tunnels, start.fixed, "--max-tunnels", "may never move", count)
    changes = _left(options.max_changes, start.forbidden, "--max-changes", "must go", count)
    if len(deployed) - tunnels > changes:
        raise InputError(
            f"{len(deployed)} tunnels are deployed, so --max-tunnels {tunnels} takes at least "
            f"{len(deployed) - tunnels} changes. Raise it, or --max-changes."
        )
    limits = int(options.max_midpoints), tunnels, changes
    goal, seed = options.goal(bound), int(options.seed or 0)
    return Problem(table, demands, bound, goal, deadline, seed, *limits, demands.encode(deployed))


def _demands(table: PathTable, volumes: np.ndarray, start: Start) -> Demands:
    if (constraints := start.constraints) is None:
        return Demands.of(table, volumes, start.movable)
    # A pinned demand is no demand to the search, but part of the load that it starts from.
    demands = Demands.of(table, volumes * ~constraints.pinned, start.movable)
    lengths = table.distances.copy()
    np.fill_diagonal(lengths, np.where(constraints.barred, np.inf, 0.0))
    return demands._replace(
        igp_utilisation=table.loads(volumes, start.fixed) / table.capacities,
        lengths=lengths,
        longest=constraints.longest(table)[demands.sources, demands.destinations],
    )


def _left(limit: int | None, spent: Tunnels, option: str, fate: str, most: int) -> int:
    if limit is not None and limit < len(spent):
        raise InputError(
            f"By the constraints and costed-out links, {len(spent)} deployed tunnels {fate}, and "
            f"{option} is {limit}. Raise it, or relax them."
        )
    return most if limit is None else int(min(limit - len(spent), most))
