"""enero's TI-LFA loads, against the backup label stacks that FRR computes."""

import json
import random
from collections import Counter
from itertools import combinations, pairwise, permutations

import numpy as np
import pytest

from enero.export.lab_network import lab_network
from enero.inputs.plans import read_plan
from enero.lab.image import guest_image
from enero.lab.routers import running_routers
from enero.model.outages import link_outages
from enero.routing.snapshot import Snapshot
from tests.helpers import both_ways
from tests.lab.cases import require_lab

LOOP = "back at the failure"


def random_topology(seed, metrics):
    rng, names = random.Random(seed), list("abcdefghij")
    ring = [tuple(sorted(x)) for x in pairwise([*names, names[0]])]
    chords = rng.sample([x for x in combinations(names, 2) if x not in ring], 4)
    return both_ways(names, [(*ends, 1, rng.choice(metrics)) for ends in ring + chords])


def label_tables(topology):
    image = guest_image("trixie")
    plan = read_plan({"format": 2, "tunnels": []})
    network = lab_network(topology, plan, image.frr_version, speakers=set())
    with running_routers(image, network) as routers:
        routers.settle()
        protection = "interface {}\n isis fast-reroute ti-lfa level-2\nexit\n"
        routers.prepare(
            [(x, "".join(protection.format(y.name) for y in x.interfaces)) for x in network.nodes]
        )
        routers.settle(5)
        return network, [json.loads(routers.show(x, "mpls table json")) for x in network.nodes]


class Walk:
    """Forwards by FRR's tables, where the ends of the links that are `down` use their backups."""

    def __init__(self, network, tables, down):
        self.network, self.tables, self.down = network, tables, down
        self.loads, self.deepest = np.zeros(network.topology.link_count), 0

    def send(self, node, labels, volume, is_repaired=False):
        """It returns where the packets end up."""
        if not labels:
            return {node}
        entry, ends = self.tables[node][str(labels[0])], set()
        hops = [x for x in entry["nexthops"] if self._link(node, x) not in self.down]
        if not hops and is_repaired:
            return {LOOP}
        if not hops:
            is_repaired = True
            hops = [entry["backupNexthops"][x] for x in entry["nexthops"][0]["backupIndex"]]
        for hop in hops:
            pushed = [x for x in hop.get("outLabelStack") or [hop["outLabel"]] if x != 3]
            self.deepest, ahead = max(self.deepest, len(pushed)), node
            if (link := self._link(node, hop)) is not None:
                self.loads[link] += volume / len(hops)
                ahead = self.network.topology.heads[link]
            ends |= self.send(ahead, pushed + labels[1:], volume / len(hops), is_repaired)
        return ends

    def _link(self, node, hop):
        links = {str(x.far_addresses[4]): x.link for x in self.network.nodes[node].interfaces}
        return links.get(hop.get("nexthop"))


@pytest.mark.long
@pytest.mark.parametrize("seed", range(4))
def test_frrs_repair_paths_are_eneros(seed):
    require_lab()
    has_ties = seed % 2
    topology = random_topology(seed, (10, 10, 20) if has_ties else range(100, 5000))
    (network, tables), igp = label_tables(topology), Snapshot(topology)
    outages, seen, deepest = link_outages(topology), Counter(), 0
    for source, end in permutations(range(topology.node_count), 2):
        series = np.zeros((1, topology.node_count, topology.node_count))
        series[0, source, end] = 1
        repairs, router = igp.repairs(series, outages), network.nodes[end].router
        hit = (x for x in outages if igp.loads(series)[list(x.links)].any())
        for outage, ours in ((x, repairs[x]) for x in hit):
            walk = Walk(network, tables, outage.links)
            if (ends := walk.send(source, [router.sid_label(router)], 1)) != {end}:
                assert ends == {end, LOOP}
                seen["loops"] += 1
                continue
            assert (ours[walk.loads > 0] > 0).all()
            assert walk.loads @ topology.weights == pytest.approx(ours @ topology.weights)
            seen["equal" if np.allclose(walk.loads, ours) else "among ours"] += 1
            deepest = max(deepest, walk.deepest)
    print(seen)
    # Among equal repair paths, FRR may keep to some. It can also give all of them the labels of
    # one, and another then leads back to the failure.
    assert seen["equal"] >= (0.8 if has_ties else 1) * seen.total() > 100 and deepest > 1
