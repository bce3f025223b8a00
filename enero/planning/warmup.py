"""Loads compiled code before the clock starts, by planning for a toy network.

Loading takes half a second, and compiling on the very first run far longer. Neither should eat a
short time limit.
"""

from dataclasses import replace
from functools import cache

import numpy as np

from enero.agents.catalogue import Model
from enero.bounds.lower_bound import lower_bound
from enero.network.paths import PathTable
from enero.network.topology import Link, Topology
from enero.planning.methods import Stopwatch, search_from_policy, solve
from enero.planning.options import Options
from enero.search.descent import descend
from enero.search.incumbent import Incumbent
from enero.search.instance import Instance
from enero.search.problem import Problem
from enero.search.solve import search
from enero.search.stopping import Deadline, allow

_TRIANGLE = Topology.from_links("abc", [Link(0, 1, 1, 1), Link(0, 2, 2, 1), Link(2, 1, 2, 1)])
_loaded: set[tuple[str, bool]] = set()


@cache
def load_network_kernels() -> Problem:
    """A triangle whose one demand is better off going round."""
    topology, volumes = _TRIANGLE, np.zeros((3, 3))
    volumes[0, 1] = 1.0
    table, bound = PathTable.of(topology, "ecmp"), lower_bound(topology, volumes, 0).value
    instance = Instance.of(table, volumes)
    return Problem(table, instance, bound, 0.6, Deadline(), 0, 2, 1, 1, instance.moves({}))


@cache
def load_scenarios() -> None:
    from enero.search.scenarios import Scenarios

    toy = load_network_kernels()
    scenarios = Scenarios(_TRIANGLE, "ecmp", toy.instance.matrix()[None], {}, [(0,)])
    scenarios.activate(scenarios.igp, 10.0)
    scenarios.extended(toy.instance, 10.0)


@cache
def load_metric_search() -> None:
    from enero.search.metrics.limits import MetricLimits
    from enero.search.metrics.parameters import DEFAULTS
    from enero.search.metrics.ruin_recreate import Annealing
    from enero.search.metrics.solve import anneal
    from enero.search.metrics.state import MetricState, restore

    volumes = load_network_kernels().instance.matrix()[:, :, None]
    state = MetricState.of(_TRIANGLE, MetricLimits.of(_TRIANGLE), volumes)
    run = Annealing.of(state, 1, state.mlu / 2, by_mlu=state.is_allowed)
    anneal(state, run, DEFAULTS, 100, Deadline())
    restore(state, run.best)


def load_method(options: Options, model: Model | None) -> None:
    key = options.method, options.max_tunnels is None
    if key in _loaded:
        return
    toy = load_network_kernels()
    if model is None or model.policy.general or key != ("policy", True):
        solve(toy, replace(options, target_mlu=None), model, Stopwatch())
    if options.method in ("full", "search"):
        surplus = replace(toy, max_tunnels=0, deployed=toy.instance.moves({(0, 1): (2,)}))
        search(surplus, surplus.new_state())
        state = toy.new_state()
        descend(state, Incumbent.of(state, toy.goal), toy.bound, allow(state, toy.deadline, 1000))
    if options.method == "full" and model is not None:
        search_from_policy(toy, model, Stopwatch())
    _loaded.add(key)


if __name__ == "__main__":  # the pipeline compiles ahead on a second core
    load_metric_search()
    load_method(Options("search"), None)
