"""The loads while TI-LFA protects a failed link, before the IGP has converged."""

import json

import numpy as np
import pytest
from hypothesis import given

import enero
from enero.model.config import Config
from enero.model.outages import link_outages
from enero.model.tunnels import Leg
from enero.routing.snapshot import Snapshot
from tests.deciding.oracle import repair_loads
from tests.helpers import instances, seeds, with_a_stub
from tests.lab.cases import FILES, write_case


def test_traffic_that_turns_back_at_the_failure_overloads_a_link_that_is_fine_afterwards():
    # a sends 6 to d by b. Without b - d it goes by c, but first b sends it back, over its own 5.
    links = [("a", "b", 10, 1), ("b", "d", 10, 1), ("a", "c", 10, 2), ("c", "d", 10, 2)]
    write_case([*links, ("d", "e", 10, 1)], {"ad": 6, "ba": 5, "de": 1}, {"tunnels": []}, {})
    answer = enero.failures(*FILES)
    found = {(x["kind"], x["name"]): x for x in json.loads(answer.to_json())["failures"]}
    failure = found["link", "b - d"]
    assert [failure[x] for x in ("mlu_plan", "repair_mlu_plan")] == pytest.approx([0.6, 1.1])
    back = {"link": 1, "source": "b", "destination": "a", "utilisation": pytest.approx(1.1)}
    assert failure["overloaded_in_repair"] == [back]
    assert "over 100% during TI-LFA repair: b → a 110%" in str(answer)
    assert "b → a 110%" in enero.report(*FILES).html
    assert found["link", "d - e"]["repair_mlu_plan"] is found["node", "b"]["repair_mlu_igp"] is None


@given(instances, seeds)
def test_the_loads_are_those_of_packets_that_are_followed_hop_by_hop(instance, seed):
    (topology, volumes), rng = with_a_stub(*instance), np.random.default_rng(seed)
    stops = [rng.permutation(topology.node_count)[:3].tolist() for _ in range(4)]
    tunnels = {(a, b): (via,) for a, via, b in stops}
    link = int(rng.integers(topology.link_count))
    tunnels[stops[0][0], stops[0][2]] = (Leg(*map(topology.node, topology.ends(link)), link),)
    series, outages = np.stack([volumes, volumes.T]), link_outages(topology)
    found = Snapshot(topology, Config(tunnels)).repairs(series, outages)
    for outage in outages:
        loads = [repair_loads(topology, matrix, tunnels, outage.links) for matrix in series]
        if any(own is None for own in loads):
            assert outage not in found
        else:
            assert found[outage] == pytest.approx(np.max(loads, axis=0) / topology.capacities)
