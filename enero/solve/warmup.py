"""Loads compiled code before the clock starts, by planning for a toy network.

Loading takes half a second, and compiling on the very first run far longer. Neither should eat a
short time limit.
"""

import sys
from collections.abc import Callable
from dataclasses import replace
from functools import cache

import numpy as np

from enero.agents.catalogue import SHIPPED, Model, load_model
from enero.bounds.cuts import fullest_cut
from enero.bounds.lower_bound import lower_bound
from enero.estimation.counting import Counting
from enero.model.config import Config
from enero.model.equipment import Router
from enero.model.methods import METHODS
from enero.model.outages import Outage
from enero.model.request import Request
from enero.model.topology import Link, Topology
from enero.routing.areas import route_costs
from enero.routing.paths import PathTable
from enero.routing.snapshot import Snapshot
from enero.search.bulk_descent import descend_in_bulk
from enero.search.descent import descend
from enero.search.incumbent import Incumbent
from enero.search.instance import Instance
from enero.search.limits import forbidden_tunnels
from enero.search.problem import Problem
from enero.search.pruning import undo_least_useful
from enero.search.solve import search
from enero.search.stopping import Deadline, allow
from enero.search.team import Team
from enero.search.traffic import Shares
from enero.solve.finishing import finish
from enero.solve.job import Job
from enero.solve.methods import run_method
from enero.support.threads import FEWEST_NODES

_TRIANGLE = Topology.from_links("abc", [Link(0, 1, 1, 1), Link(0, 2, 2, 1), Link(2, 1, 2, 1)])
_loaded: set[tuple[str, bool]] = set()


@cache
def load_network_kernels() -> Problem:
    """A triangle whose one demand is better off going round."""
    topology, volumes = _TRIANGLE, np.zeros((3, 3))
    volumes[0, 1] = 1.0
    table, bound = PathTable.of(topology, "ecmp"), lower_bound(topology, volumes, 0).value
    Snapshot(topology).loads(volumes[None])
    instance = Instance.of(table, volumes)
    return Problem(table, instance, bound, 0.6, Deadline(), 0, 2, 1, 1, instance.moves({}))


@cache
def load_scenarios() -> None:
    from enero.search.scenarios import Scenarios
    from enero.search.working_set import WorkingSet

    toy = load_network_kernels()
    scenarios = Scenarios(Snapshot(_TRIANGLE), toy.instance.matrix()[None], [Outage((0, 1), (0,))])
    working = WorkingSet(scenarios)
    working.activate(scenarios.measure({}), weights := np.array([1.0, 10.0]))
    working.extended(toy.instance, weights)
    list(Snapshot(_TRIANGLE).effects(toy.instance.matrix()[None], [Config({(0, 1): (2,)})]))
    fullest_cut(toy.instance.links.graph, _TRIANGLE.capacities, toy.instance.matrix(), np.ones(3))
    undo_least_useful(toy.new_state(), 1.0)


@cache
def load_metric_search() -> None:
    from enero.search.metrics.limits import MetricLimits
    from enero.search.metrics.ruin_recreate import Annealing, undo_harm
    from enero.search.metrics.solve import Ranking, anneal
    from enero.search.metrics.state import MetricState, restore

    volumes = load_network_kernels().instance.matrix()[:, :, None]
    state = MetricState.of(_TRIANGLE, MetricLimits.of(_TRIANGLE), volumes)
    run = Annealing.of(state, 1, state.mlu / 2, by_mlu=state.is_allowed)
    anneal(state, run, Ranking(), 100, Deadline())
    restore(state, run.best)
    undo_harm(state, run.wanted)


def load_for(job: Job) -> None:
    load_method(job.request, job.model, job.topology.node_count)
    if job.request.budget.max_metric_changes:
        load_metric_search()
    if job.request.search.time_limit is not None:
        load_finishing(job.request)


def load_method(request: Request, model: Model | None, nodes: int = 0) -> None:
    is_search = request.method.searches
    key = request.search.method, request.budget.max_tunnels is None
    if key not in _loaded:
        toy = load_network_kernels()
        if model is None or model.policy.general or key != ("policy", True):
            run_method(toy, request.changed(target_mlu=None), model)
        if is_search:
            team = Team(state := toy.new_state())
            descend(
                team, Incumbent.of(state, toy.goal), toy.bound, allow(state, toy.deadline, 1000)
            )
            _load_shortening()
        _loaded.add(key)
    if is_search and nodes >= FEWEST_NODES:
        _load_for_large_networks()


@cache
def _load_shortening() -> None:
    finish(lambda _: load_network_kernels(), {(0, 1): (2,)}, Request())


@cache
def _load_for_large_networks() -> None:
    toy = load_network_kernels()
    team = Team(state := toy.new_state())
    team.size = 2
    descend_in_bulk(toy, team, Incumbent.of(state, toy.goal), allow(state, toy.deadline, 1000))


def load_finishing(request: Request) -> None:
    """What only some plans turn out to need, and so is otherwise loaded when they do."""
    load_scenarios()
    if request.method.searches:
        _load_rarer_moves()


@cache
def _load_rarer_moves() -> None:
    from enero.search.splitting import split_demands

    toy = load_network_kernels()
    surplus = replace(toy, max_tunnels=0, deployed=toy.instance.moves({(0, 1): (2,)}))
    search(surplus, surplus.new_state())
    finish(lambda _: toy, {}, Request().changed(balance=True))

    def with_shares(splits: Shares) -> Problem:
        instance = Instance.of(toy.table, toy.instance.matrix(), splits=splits)
        low = toy.bound * 0.9  # out of reach, so that there is a second attempt
        return replace(toy, instance=instance, bound=low, goal=low, max_tunnels=2, max_changes=2)

    split_demands(with_shares, {}, 2, effort=1e-3)


def load_everything(wait_for_helper: Callable[[], object] = bool) -> None:
    """The helper is this file run as a program, which compiles the rest meanwhile."""
    model = load_model(SHIPPED)
    for name, method in METHODS.items():
        for budget in (None, 1):
            request = Request().changed(method=name, max_tunnels=budget)
            load_method(request, model if method.learned else None, FEWEST_NODES)
    wait_for_helper()
    load_finishing(Request())
    _load_for_metrics_and_failures()
    nothing = np.zeros(0, np.int64)
    Counting(nothing, nothing, nothing, nothing, np.zeros(0), 0).overlaps(np.zeros(0))


def _load_for_metrics_and_failures() -> None:
    load_metric_search()
    load_scenarios()
    Snapshot(_TRIANGLE).repairs(np.zeros((1, 3, 3)), [Outage((0, 1), (0,))])
    route_costs(replace(_TRIANGLE, routers=(Router(home="area 0"),) * 3))
    table = load_network_kernels().table
    forbidden_tunnels(table._replace(costed_out=np.zeros(3, bool)), {(0, 1): (2,)})


if __name__ == "__main__":  # on a second core, while the caller compiles or does something else
    _PARTS: dict[str, Callable[[], object]] = {
        "shortening": _load_shortening,
        "large": _load_for_large_networks,
        "rarer": _load_rarer_moves,
        "metrics": _load_for_metrics_and_failures,
        "failures": load_scenarios,
        "search": lambda: load_method(Request(), None),
    }
    for part in sys.argv[1:]:
        _PARTS[part]()
