"""Loads compiled code before the clock starts, by planning for a toy network.

Loading takes half a second, and compiling on the very first run far longer. Neither should eat a
short time limit.
"""

from dataclasses import replace
from functools import cache

import numpy as np

from enero.agents.catalogue import Model
from enero.moves.state import Demands
from enero.network.paths import PathTable
from enero.network.topology import Topology
from enero.planning.methods import search_from_policy, solve
from enero.planning.options import Options
from enero.planning.stopwatch import Stopwatch
from enero.solvers.bound import lower_bound
from enero.solvers.descent import descend
from enero.solvers.problem import Problem
from enero.solvers.search import search
from enero.solvers.stopping import Deadline, allow
from enero.solvers.walk import Walk

_TRIANGLE = Topology.from_links("abc", [(0, 1, 1.0, 1.0), (0, 2, 2.0, 1.0), (2, 1, 2.0, 1.0)])
_loaded: set[tuple[str, bool]] = set()


@cache
def load_network_kernels() -> Problem:
    """A triangle whose one demand is better off going round."""
    topology, volumes = _TRIANGLE, np.zeros((3, 3))
    volumes[0, 1] = 1.0
    table, bound = PathTable.of(topology, "ecmp"), lower_bound(topology, volumes, 0).value
    demands = Demands.of(table, volumes)
    return Problem(table, demands, bound, 0.6, Deadline(), 0, 2, 1, 1, demands.encode({}))


@cache
def load_scenarios() -> None:
    from enero.solvers.scenarios import Scenarios

    toy = load_network_kernels()
    scenarios = Scenarios(_TRIANGLE, "ecmp", toy.demands.matrix()[None], {}, failures=True)
    scenarios.watch(scenarios.igp, 10.0)
    scenarios.stacked(toy.demands, toy.table, 10.0)


def load_method(options: Options, model: Model | None) -> None:
    key = options.method, options.max_tunnels is None
    if key in _loaded:
        return
    toy = load_network_kernels()
    if model is None or model.policy.general or key != ("policy", True):
        solve(toy, replace(options, target_mlu=None), model, Stopwatch())
    if options.method in ("full", "search"):
        surplus = replace(toy, max_tunnels=0, deployed=toy.demands.encode({(0, 1): (2,)}))
        search(surplus, surplus.new_state())
        state = toy.new_state()
        walk = Walk.start(state, 1, 1, 1, toy.goal)
        descend(toy.demands, state, walk, toy.bound, allow(state, toy.deadline, 1000))
    if options.method == "full" and model is not None:
        search_from_policy(toy, model, Stopwatch())
    _loaded.add(key)
