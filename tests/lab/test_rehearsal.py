"""`enero lab` as a user runs it: real FRR routers in a virtual machine, and packets across them."""

import json
import shutil
from itertools import pairwise, permutations
from pathlib import Path

import pytest

import enero
from tests.helpers import ROOT, run_enero
from tests.lab.cases import (
    FILES,
    require_lab,
    tunnel,
    write_case,
    write_random_case,
    write_srv6_case,
)

EARLIER = Path(__file__).parent / "exported-by-254f0e1"
# a reaches d by b. It reaches e by c or, when that link fails, by b.
LINKS = [(*ends, 10, 10) for ends in ("ab", "bd", "ac", "ce", "ed")] + [("b", "e", 10, 15)]
E_TO_D = 8
DEMANDS = {("a", "d"): 4, ("b", "d"): 3, ("c", "b"): 1, ("d", "a"): 2}


def write_small_case(*stops, links=LINKS, has_ipv6=False, demands=DEMANDS, **more):
    nodes = {
        name: {"loopback": f"192.0.2.{x}", "sid_index": x}
        | ({"loopback6": f"2001:db8::{x}", "sid_index6": 100 + x} if has_ipv6 else {})
        for x, name in enumerate("abcde", start=1)
    }
    nodes["e"]["adjacency_sids"] = {"d": 14500}
    top = {"srgb": [16000, 23999], "color": 100, "bgp_as": 64512, "frr_version": "10.3"}
    top |= {"route_reflector": False, "igp": "isis", "igp_instance": "CORE", "isis_level": 2}
    for suffix in ("", "6") if has_ipv6 else ("",):
        top |= {f"bgp_neighbors{suffix}": [f"IBGP{suffix}"], f"import_policy{suffix}": "none"}
    write_case(links, demands, {"tunnels": [tunnel("a", *stops)], **more}, top | {"nodes": nodes})


def measured(found):
    """The links that carry anything, in Gbit/s."""
    loads = {x["source"] + x["destination"]: round(10 * x["measured"], 1) for x in found["links"]}
    return {ends: load for ends, load in loads.items() if load}


def assert_holds(document, **options):
    """Apart from the lab's own verdict, and against `failures`."""
    said = {f"Failure of {x['kind']} {x['name']}": x for x in failures_of(**options)}
    rounds = document["rounds"]
    assert document["agrees"] and not document["read_back"]
    assert {"start", "step", "failure", "end"} <= {x["kind"] for x in rounds}
    for found in rounds:
        busy = (x for x in found.get("links", ()) if x["planned"] >= found["mlu_planned"] / 2)
        assert all(x["measured"] == pytest.approx(x["planned"], rel=0.02) for x in busy)
        if found["kind"] != "failure":
            assert found["packets"] > 1000 and found["packets_lost"] == 0
            continue
        failure = said[found["name"]]
        volume = failure["lost_volume"] + failure["cut_off_volume"]
        assert found["lost_measured"] == pytest.approx(volume, rel=0.005)
        assert found["mlu_measured"] == pytest.approx(failure["mlu_plan"], rel=0.02)


def assert_the_case_holds():
    answer = enero.rehearse(*FILES, inventory="inventory.yaml", liveness=False, output="lab")
    assert answer.agrees, str(answer)
    assert_holds(document := json.loads(answer.to_json()), liveness=False)
    return document


def failures_of(files=FILES, **options):
    return json.loads(enero.failures(*files, **options).to_json())["failures"]


@pytest.mark.slow
def test_packets_take_the_planned_paths_and_the_result_goes_into_the_report():
    require_lab()
    changes = [
        {"link": link, "source": start, "destination": end, "before": 10, "after": 40}
        for link, (start, end) in ((2, "bd"), (3, "db"))
    ]
    write_small_case("e", "d", metric_changes=changes)
    Path("one.yaml").write_text("midpoint and source: [e, c]")  # since each failure takes a while
    done = run_enero("lab", *FILES, "--fail", "scenario", "--scenarios", "one.yaml", "-o", "lab")
    assert done.returncode == 0, done.stdout + done.stderr
    document = json.loads(Path("lab/result.json").read_text())
    rounds = {x["name"]: x for x in document["rounds"]}
    before = {"ab": 5, "bd": 7, "ca": 1, "db": 2, "ba": 2}
    assert measured(rounds["Before"]) == measured(rounds["After the way back"]) == before
    last = [x for x in rounds.values() if x["kind"] == "step"][-1]
    after = {"ac": 4, "ce": 4, "ed": 7, "be": 3, "de": 2, "ec": 2, "ca": 3, "ab": 1}
    assert measured(last) == after
    assert_holds(document, scenarios="one.yaml")

    # Its database and counters are inputs like a real network's.
    read = enero.inspect("lab/database.txt", "traffic.csv", measured="lab/counters.csv")
    assert json.loads(read.to_json())["mlu"] == pytest.approx(0.7)
    assert "In a lab of 5 routers with FRR" in enero.report(*FILES, lab="lab").html


@pytest.mark.long
@pytest.mark.parametrize("seed", range(20))
def test_random_networks_and_plans_do_what_snapshots_say(seed):
    require_lab()
    write_random_case(seed)
    assert_the_case_holds()


@pytest.mark.long
@pytest.mark.parametrize("seed", range(4))
def test_srv6_tunnels_do_so_too_and_each_packet_gets_40_bytes(seed):
    require_lab()
    write_srv6_case(seed)
    document = assert_the_case_holds()
    headers = [x["header_bytes"] for x in document["rounds"] if "links" in x]
    assert headers == pytest.approx([40] * len(headers), abs=0.5)


@pytest.mark.long
def test_an_srv6_tunnel_leaves_its_traffic_to_the_igp_while_its_midpoint_is_down():
    require_lab()
    write_small_case("e", "d")
    answer = enero.rehearse(*FILES, to="linux", fail="node", every_failure=True, output="lab")
    rounds = {x["name"]: measured(x) for x in answer.document()["rounds"] if "links" in x}
    assert answer.agrees, str(answer)
    assert rounds["Step 1: tunnels on a"]["ed"] == 4
    assert rounds["Failure of node e"] == rounds["Before"]


@pytest.mark.long
def test_a_default_route_in_an_srv6_tunnel_leaves_longer_routes_alone():
    require_lab()
    write_small_case("e", "d", demands={("a", "d"): 4, ("a", "b"): 1})
    nodes = {x: {"locator": f"fcbb:bb00:{at}::/48"} for at, x in enumerate("abcde", start=1)}
    nodes["d"] |= {"prefixes": ["0.0.0.0/0"], "service_sid": "fcbb:bb00:4:fe04::"}
    Path("exit.yaml").write_text(json.dumps({"format": 4, "nodes": nodes}))
    enero.rollout(*FILES, to="linux", inventory="exit.yaml", output="config")
    # In the lab, b and d both announce longer routes, so nothing may move.
    rounds = enero.rehearse(*FILES, to="linux", config="config").document()["rounds"]
    assert measured(rounds[1]) == measured(rounds[0]) == {"ab": 5, "bd": 4}
    assert not rounds[1]["packets_lost"]


@pytest.mark.long
def test_the_example_does_what_its_plan_says():
    require_lab()
    files = ROOT / "examples/links.csv", ROOT / "examples/traffic.csv", "plan.json"
    assert run_enero("optimize", *files[:2], "--target-mlu", "1", "-o", "plan.json").returncode == 0
    answer = enero.rehearse(*files, output="lab")
    assert answer.agrees, str(answer)
    assert_holds(json.loads(answer.to_json()), files=files)


@pytest.mark.long
def test_drains_move_all_transit_traffic_before_maintenance():
    require_lab()
    write_small_case("e", "d")
    assert run_enero("optimize", *FILES[:2], "--down", "b", "-o", "plan.json").returncode == 0
    answer = enero.rehearse(*FILES)
    assert answer.agrees, str(answer)
    drained = next(x for x in answer.document()["rounds"] if "drains" in x["name"])
    assert measured(drained)["bd"] == 3  # b's own traffic


@pytest.mark.long
def test_parallel_links_are_drained_together_or_the_lab_does_not_start():
    require_lab()
    write_small_case("e", "d", links=[*LINKS, LINKS[0]])
    with pytest.raises(enero.InputError, match="cannot rehearse this maintenance"):
        enero.rehearse(*FILES[:2], enero.optimize(*FILES[:2], down="link 0"))
    answer = enero.rehearse(*FILES[:2], enero.optimize(*FILES[:2], down="a - b"))
    assert answer.agrees, str(answer)
    drained = next(x for x in answer.document()["rounds"] if "drains" in x["name"])
    assert "ab" not in measured(drained) and len(drained["files"]) == 4


@pytest.mark.long
def test_a_plan_is_rehearsed_during_an_outage_and_takes_out_the_tunnel_that_it_broke():
    require_lab()
    write_small_case("e", "d")
    deployed = {"format": 2, "tunnels": [tunnel("d", "c", "a", name="enero")]}
    plan = enero.optimize(*FILES[:2], down="c", from_plan=deployed)
    answer = enero.rehearse(*FILES[:2], plan, down="c")
    assert plan.removed and answer.agrees, str(answer)


@pytest.mark.long
def test_metrics_are_rehearsed_on_debian_12s_frr():
    require_lab()
    change = {"link": 2, "source": "b", "destination": "d", "before": 10, "after": 30}
    write_small_case("e", "d", tunnels=[], metric_changes=[change])
    answer = enero.rehearse(*FILES, debian="bookworm", fail="link")
    assert answer.agrees and "FRR 8.4" in answer.verdict, str(answer)
    assert "bd" not in measured(answer.document()["rounds"][1])


@pytest.mark.long
def test_many_tiny_demands_arrive_and_add_no_load():
    require_lab()
    names = "abcdefghijklmn"  # in a row, so that 49 demands cross the middle each way
    demands = dict.fromkeys(permutations(names, 2), 1e-6) | {("a", "b"): 5}
    write_case([(*ends, 10, 10) for ends in pairwise(names)], demands, {"tunnels": []}, {})
    answer = enero.rehearse(*FILES, fail="link")
    assert answer.agrees, str(answer)
    assert answer.rows()[0]["error"] < 0.005


# With these, a's link to e ties with the way by c, from where d is nearer without e.
TIED = [*LINKS, ("a", "e", 10, 20), ("c", "d", 10, 15)]
FAULTS = {
    "route-stays-on-a-failed-link": (("e", "d"), {}, "Failure of link"),
    "ipv6-policy-on-an-ipv4-label": (("e", "d"), {"has_ipv6": True}, "Step 1: tunnels on a"),
    "own-sid-after-an-adjacency": ((E_TO_D, "d"), {}, "Step 1: tunnels on a"),
    "label-popped-too-soon": (("e", "d"), {"links": TIED}, "Step 1: tunnels on a"),
}


@pytest.mark.long
@pytest.mark.parametrize("fault", FAULTS)
def test_the_lab_catches_what_an_earlier_release_exported_and_passes_todays_files(fault):
    require_lab()
    stops, options, where = FAULTS[fault]
    # With traffic of its own, e runs BGP, and then no SID starts with its flag.
    write_small_case(*stops, demands=DEMANDS | {("e", "c"): 1}, **options)
    given = {"inventory": "inventory.yaml", "liveness": False}
    enero.rollout(*FILES, to="frr", output="config", **given)
    given |= {"fail": "link", "every_failure": True} if "Failure" in where else {}
    assert enero.rehearse(*FILES, config="config", **given).agrees

    shutil.copy(EARLIER / f"{fault}.conf", "config/a-1.conf")
    for path in Path("config").glob("*.sid.conf"):  # that release wrote none
        path.unlink()
    answer = enero.rehearse(*FILES, config="config", output="lab", **given)
    assert not answer.agrees and any(x.startswith(where) for x in answer.faults), str(answer)
    assert answer.rows()[0]["agrees"]
