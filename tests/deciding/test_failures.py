import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import enero
from enero.network.failures import try_failures
from enero.network.outages import link_outages, node_outages
from enero.network.paths import PathTable
from enero.network.rerouting import Rerouting, ShortestPaths
from enero.network.topology import Topology
from enero.planning.job import Start, build_problem
from enero.planning.options import Options
from enero.search.robust import _Rounds
from enero.search.scenarios import Scenarios
from enero.search.stopping import Deadline
from tests.deciding.oracle import every_plan, route
from tests.helpers import (
    both_ways,
    instances,
    random_instance,
    run_enero,
    seeds,
    square,
    tunnels_of,
    write_repetita,
)


def worst_link_failure(topology, series, tunnels):
    outages = link_outages(topology)
    return max(route(topology, m, tunnels, out.links)[0] for out in outages for m in series)


def with_a_stub(topology, volumes):
    """One more node, behind a bridge, so that failures cut traffic off and break tunnels."""
    last = topology.node_count
    links = zip(topology.tails, topology.heads, topology.capacities, topology.weights, strict=True)
    links = [*links, (0, last, 40, 1), (last, 0, 40, 1)]
    padded = np.pad(volumes, (0, 1), constant_values=0.5) * (1 - np.eye(last + 1))
    return Topology.from_links([*topology.labels, "stub"], links), padded


def test_the_square_by_hand(square_files, tmp_path):
    (tmp_path / "plan.json").write_text(enero.optimize(*square_files).to_json())
    found = json.loads(run_enero("failures", *square_files, "plan.json", "--json").stdout)
    rows = {
        "".join(f["nodes"]): (f["mlu_igp"], f["mlu_plan"], f["broken_tunnels"], f["cut_off_volume"])
        for f in found["failures"]
    }
    assert rows == {
        "ab": (1.2, 1.2, 0, 0),
        "bd": (0.8, 0.8, 0, 0),
        "ac": (1.2, 1.2, 0, 0),  # to c by d, and back to d
        "cd": (1.2, 1.2, 0, 0),  # to c, and back by a
        "a": (0.2, 0.2, 1, 12),
        "b": (0.6, 0.6, 0, 8),
        "c": (1.2, 1.2, 1, 0),  # the tunnel falls back on the IGP's path
        "d": (0.6, 0.6, 1, 8),
    }
    assert found["failures"][5]["cut_off"] == [
        {"source": "a", "destination": "b", "volume": 6},
        {"source": "b", "destination": "d", "volume": 2},
    ]
    text = run_enero("failures", *square_files, "plan.json").stdout
    assert "demands cut off: 2 (volume 8), to or from b" in text


def test_it_names_what_a_plan_makes_worse_and_notices_other_inputs(square_files, tmp_path):
    tunnel = {"source": "b", "destination": "d", "via": ["a"]}
    plan = {"format": 1, "mlu_after": 0.5, "tunnels": [tunnel]}
    (tmp_path / "plan.json").write_text(json.dumps(plan))
    done = run_enero("failures", *square_files, "plan.json")
    worse = {line[:10].strip() for line in done.stdout.splitlines() if "WORSE" in line}
    assert worse == {"link a - b", "link a - c", "link c - d", "node c"}
    assert "promised an MLU of 0.5000, and gives 1.4000" in done.stderr


def test_parallel_links_fail_apart_and_both_ways():
    links = [(0, 1, 10, 1), (0, 1, 40, 1), (1, 0, 40, 1), (1, 0, 10, 1), (0, 1, 99, 1)]
    outages = link_outages(Topology.from_links("ab", links))
    assert [outage.links for outage in outages] == [(0, 3), (1, 2), (4,)]


@settings(max_examples=15)
@given(instances, seeds)
def test_failures_equal_plain_routing(instance, seed):
    topology, volumes = with_a_stub(*instance)
    rng, size = np.random.default_rng(seed), topology.node_count
    series = np.stack([volumes, volumes * rng.uniform(0, 2, volumes.shape)])
    stops = [rng.permutation(size)[: rng.integers(3, 5)].tolist() for _ in range(8)]
    tunnels = {(first, last): tuple(via) for first, *via, last in stops}
    for failure in try_failures(topology, "ecmp", series, tunnels):
        for mlu, plan in ((failure.mlu_igp, {}), (failure.mlu_plan, tunnels)):
            routed = [route(topology, matrix, plan, failure.outage.links) for matrix in series]
            assert mlu == pytest.approx(max(each[0] for each in routed))
        assert set(map(tuple, failure.cut_off.tolist())) == routed[0][1]
        assert set(failure.lost) == routed[0][2]


@given(instances, st.sampled_from(["ecmp", "single"]))
def test_rerouting_equals_a_path_table_made_without_the_links(instance, routing):
    topology, volumes = with_a_stub(*instance)
    igp = Rerouting(ShortestPaths.of(topology, routing))
    flows, none = igp.intact.flows(volumes[..., None]), (np.empty((0, 2), int), np.empty((0, 1)))
    for outage in link_outages(topology) + node_outages(topology):
        down = np.isin(np.arange(topology.link_count), outage.links)
        table = PathTable.of(topology.without(down), routing)
        igp.fail(outage.links)
        loads = igp.loads(flows, *none)[:, 0]
        assert not loads[down].any() and loads[~down] == pytest.approx(table.loads(volumes))
        assert pytest.approx(table.distances) == igp.now.distances.T
        for link in range(0, topology.link_count, 3):
            pairs, shares = igp.pairs_over(link)
            assert volumes.ravel()[pairs] @ shares == pytest.approx(loads[link])


def test_a_tunnel_whose_second_midpoint_fails_loses_its_traffic():
    """s-d is direct. The tunnel goes s-m-n-d, and n can fail while m is still there."""
    edges = [("s", "d", 10, 1), ("s", "m", 20, 1), ("m", "n", 20, 1), ("n", "d", 20, 1)]
    volumes = np.zeros((4, 4))
    volumes[0, 3] = 12
    files = write_repetita(Path(), both_ways(list("smnd"), edges), volumes)
    tunnel = {"source": "s", "destination": "d", "via": ["m", "n"]}
    Path("plan.json").write_text(json.dumps({"format": 1, "tunnels": [tunnel]}))
    found = json.loads(run_enero("failures", *files, "plan.json", "--json").stdout)["failures"]
    rows = {f["nodes"][0]: f for f in found if f["kind"] == "node"}
    outcomes = {name: (f["mlu_plan"], f["lost_volume"], f["worse"]) for name, f in rows.items()}
    assert outcomes == {
        "s": (0, 0, False),
        "m": (1.2, 0, False),
        "n": (0.6, 12, True),
        "d": (0, 0, False),
    }
    assert rows["n"]["lost"] == [{"source": "s", "destination": "d", "volume": 12}]
    assert "LOST in tunnels: 1 (volume 12)" in run_enero("failures", *files, "plan.json").stdout


@settings(max_examples=12)
@given(instances)
def test_protect_is_never_worse_than_the_igp(instance):
    topology, volumes = with_a_stub(*instance)
    series = np.stack([volumes, volumes.T])
    plan = enero.optimize(topology, series, protect=True)
    before, after = (
        worst_link_failure(topology, series, t) for t in ({}, tunnels_of(plan, topology))
    )
    assert after <= before * (1 + 1e-8)
    assert vars(plan.protection) == pytest.approx({"mlu_before": before, "mlu_after": after})
    assert plan.mlu_after <= plan.mlu_before


def test_protect_finds_the_best_safe_plan_where_the_best_plan_is_unsafe():
    binding = 0
    for seed in range(40):
        topology, volumes = random_instance(seed, 5, demands=3)
        pairs, ceiling = list(map(tuple, np.argwhere(volumes).tolist())), 1 + 1e-9
        ceiling *= worst_link_failure(topology, [volumes], {})
        ranked = sorted(every_plan(topology, pairs), key=lambda t: route(topology, volumes, t)[0])
        safe = next(t for t in ranked if worst_link_failure(topology, [volumes], t) <= ceiling)
        lowest, lowest_safe = (route(topology, volumes, t)[0] for t in (ranked[0], safe))
        binding += lowest_safe > lowest * 1.01
        plan = enero.optimize(topology, volumes, protect=True, max_midpoints=1)
        assert lowest_safe * (1 - 1e-9) <= plan.mlu_after <= lowest_safe * 1.03, seed
    assert binding >= 3


def test_protect_says_so_where_deployed_tunnels_forbid_it():
    deployed = {"format": 1, "tunnels": [{"source": "b", "destination": "d", "via": ["a"]}]}
    stuck = enero.optimize(*square(), protect=True, from_plan=deployed, max_changes=0)
    assert "not protected" in " ".join(stuck.warnings)
    assert not enero.optimize(*square(), protect=True, from_plan=deployed).warnings


def test_protect_where_every_failure_cuts_all_traffic():
    plan = enero.optimize(both_ways(["a", "b"], [("a", "b", 2, 1)]), [[0, 1], [0, 0]], protect=True)
    assert (plan.mlu_after, plan.protection.mlu_after) == (0.5, 0)


@pytest.mark.parametrize(
    "options", [{"method": "igp"}, {"constraints": {"never_move": [{"source": s} for s in "ab"]}}]
)
def test_protection_is_given_where_nothing_can_move(options):
    plan = enero.optimize(*square(), protect=True, **options)
    assert vars(plan.protection) == {"mlu_before": 1.2, "mlu_after": 1.2}


def test_protect_does_not_count_lost_traffic_as_a_gain():
    topology, volumes = with_a_stub(*square())
    deployed = {"format": 1, "tunnels": [{"source": "b", "destination": "d", "via": ["c", "stub"]}]}
    stuck = enero.optimize(topology, volumes, protect=True, from_plan=deployed, max_changes=0)
    assert "not protected" in " ".join(stuck.warnings)
    free = enero.optimize(topology, volumes, protect=True, from_plan=deployed)
    assert all("stub" not in tunnel.via for tunnel in free.tunnels)


@pytest.mark.parametrize(
    ("tunnel", "safer"),
    [
        ("b c stub d", "b c a d"),  # the stub hangs from a
        ("b a stub d", "b a d"),
        ("b c stub a", "b c a"),
        ("a c stub d", None),
    ],
)
def test_a_second_midpoint_behind_a_bridge_moves_to_its_near_end(tunnel, safer):
    topology, volumes = with_a_stub(*square())
    volumes[1, 0] = 1
    start = Start({}, {}, {}, None)
    table = PathTable.of(topology, "ecmp")
    problem = build_problem(table, volumes, start, Options(), 0.6, Deadline())
    failures = link_outages(topology)
    rounds = _Rounds(problem, Scenarios(topology, "ecmp", volumes[None], {}, failures), 1.2)

    def tunnels(stops):
        source, *via, destination = map(topology.node, stops.split())
        return {(source, destination): tuple(via)}

    moves, peaks = rounds._consider(problem.instance.moves(tunnels(tunnel)))
    assert problem.instance.tunnels(moves) == (tunnels(safer) if safer else {})
    assert not peaks.dropping


@pytest.mark.parametrize("name", ["Goodnet", "Surfnet"])
def test_protect_reaches_the_bound_on_networks_with_bridges(repetita, name):
    files = repetita / f"{name}.graph", repetita / f"{name}.0000.demands"
    assert enero.optimize(*files, protect=True).gap <= 0.005


def test_protect_with_no_time_keeps_what_is_deployed_and_says_so(monkeypatch):
    monkeypatch.setattr("enero.planning.tunnels._GRACE", 0)
    deployed = enero.optimize(*square())
    plan = enero.optimize(*square(), protect=True, from_plan=deployed, time_limit=0)
    assert (plan.tunnels, plan.protection) == (deployed.tunnels, None)
    assert "before every link failure was checked" in " ".join(plan.warnings)
