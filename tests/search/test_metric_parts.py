"""The parts of the metric search, on the square and against paths that are computed afresh."""

import numpy as np
import pytest
from hypothesis import given

from enero.network.rerouting import ShortestPaths
from enero.search.metrics.candidates import Candidates, estimate, set_prices
from enero.search.metrics.limits import MetricLimits
from enero.search.metrics.state import MetricState, overload, reroute, restore
from tests.helpers import instances, seeds, square


def square_state(asymmetric):
    topology, volumes = square()
    state = MetricState.of(topology, MetricLimits.of(topology, asymmetric), volumes[:, :, None])
    state.scalars["level"] = 0.7
    return state


def test_a_trial_prices_a_change_and_leaves_the_state_alone():
    state = square_state(asymmetric=False)
    reroute(state, 0, 3, False)  # a-b at 3 splits a->d evenly
    assert state.trial.loads[0, :4, 0].tolist() == [9, 5, 3, 3]
    assert overload(state, state.trial.loads) == pytest.approx(0.2**2)
    assert overload(state, state.routing.loads) == pytest.approx(0.5**2 + 0.1**2)


def test_the_candidates_are_the_values_at_which_a_path_changes():
    state = square_state(asymmetric=True)
    candidates, found = Candidates.of(state), set()
    for _ in range(20):
        estimate(state, candidates, *set_prices(state, candidates), 4)
        rows = zip(candidates.circuits, candidates.values, candidates.gains, strict=True)
        found |= {
            (link, value) for link, value, gain in list(rows)[: candidates.size[0]] if gain > 0
        }
    # a->d splits with a-b or b-d at 3, and moves at 4. No metric can fall far enough to draw it.
    assert found == {(0, 3), (0, 4), (1, 3), (1, 4)}


@given(instances, seeds)
def test_any_run_of_changes_gives_the_loads_of_fresh_paths(instance, seed):
    (topology, volumes), rng = instance, np.random.default_rng(seed)
    series, failures = np.dstack([volumes, volumes.T]), [(0, 1), (2,)]
    limits = MetricLimits.of(topology, asymmetric=seed % 2)
    state = MetricState.of(topology, limits, series, failures)
    for _ in range(6):
        values = state.values.copy()
        circuit, value = rng.integers(len(values)), rng.integers(0, 7)
        values[circuit] = value
        reroute(state, circuit, value, False)
        tried = state.trial.loads.copy()
        restore(state, values)
        network = topology.with_metrics(limits.metrics(values))
        for scenario, down in enumerate([(), *failures]):
            fresh = ShortestPaths.of(network, "ecmp", down).flows(series).loads
            assert np.allclose(tried[scenario], fresh)
            assert np.allclose(state.routing.loads[scenario], fresh)
