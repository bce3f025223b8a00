import numpy as np
import pytest
from hypothesis import given

from enero.moves.costs import best_move, use_potential
from enero.moves.state import Demands, State, move, pressure, route_of
from enero.network.paths import PathTable
from enero.solvers.exchange import exchange
from enero.solvers.greedy import greedy
from enero.solvers.walk import Walk
from tests.helpers import instances, random_instance, square


def potential(table, volumes, tunnels, sharpness):
    utilisation = table.loads(volumes, tunnels) / table.capacities
    return np.exp(sharpness * (utilisation / table.mlu(volumes) - 1)).sum()


def one_tunnel_plans(volumes):
    pairs = [tuple(pair) for pair in np.argwhere(volumes).tolist()]
    return [{pair: (node,)} for pair in pairs for node in range(len(volumes)) if node not in pair]


@given(instances)
def test_the_state_keeps_step_with_loads_computed_afresh(instance):
    topology, volumes = instance
    table, rng = PathTable.of(topology, "ecmp"), np.random.default_rng(0)
    demands = Demands.of(table, volumes)
    state = State.of(demands)
    for demand in rng.integers(len(demands.volumes), size=60):
        move(
            demands,
            state,
            demand,
            route_of(rng.permutation(len(volumes))[: rng.integers(3)].tolist()),
        )
    tunnels = demands.decode(state.routes())
    assert state.count("tunnels") == state.count("changes") == len(tunnels)
    assert state.utilisation == pytest.approx(table.loads(volumes, tunnels) / table.capacities)


@given(instances)
def test_a_reported_gain_is_the_true_fall_of_the_potential(instance):
    topology, volumes = instance
    table = PathTable.of(topology, "single")
    demands = Demands.of(table, volumes)
    state = State.of(demands)
    before = use_potential(state, 8 / state.mlu)
    route, gain = best_move(demands, state, 0, 1, 0.0)
    pair = demands.sources[0], demands.destinations[0]
    gains = [
        before - potential(table, volumes, plan, 8)
        for plan in one_tunnel_plans(volumes)
        if pair in plan
    ]
    assert (gain if route >= 0 else 0) == pytest.approx(max(0, *gains), abs=1e-4)


@given(instances)
def test_the_greedy_rule_takes_the_best_of_all_moves(instance):
    topology, volumes = instance
    table = PathTable.of(topology, "ecmp")
    demands = Demands.of(table, volumes)
    best = min(
        [{}, *one_tunnel_plans(volumes)], key=lambda plan: potential(table, volumes, plan, 64)
    )
    expected = min(table.mlu(volumes, best), table.mlu(volumes))
    assert table.mlu(volumes, demands.decode(greedy(demands, 1))) == pytest.approx(
        expected, rel=1e-4
    )


def test_the_fast_exponential_equals_the_library_s():
    topology, volumes = square()
    state = State.of(Demands.of(PathTable.of(topology, "ecmp"), volumes))
    state.tally["sharpness"], powers = 1, np.linspace(-300, 300, 4001)
    assert [pressure(state, x) for x in powers] == pytest.approx(np.exp(powers), rel=1e-9, abs=0)


def test_an_exchange_stays_within_its_journal():
    """Kernels check no bounds, so rows beyond the journal's end would show an overflow."""
    topology, volumes = random_instance(1, 30)
    demands = Demands.of(PathTable.of(topology, "ecmp"), volumes)
    state = State.of(demands)
    walk = Walk.start(state, 60, 60, 2, 0.0)
    rows, padded = len(walk.journal), np.full((200, 2), -7)
    walk = walk._replace(journal=padded[:rows])
    for step in range(1, 300):
        walk.record["changes"] = walk.record["tunnels"] = state.count("tunnels") + 5
        exchange(demands, state, walk, state.count("work") + 1, 1.0 * (step % 2))
    assert rows - 6 <= (padded[:, 0] != -7).sum() <= rows
