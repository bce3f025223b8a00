"""SRv6: locators from a database, the header's overhead, and each platform's files."""

import json
import re
import subprocess
from pathlib import Path

import pytest
from ruamel.yaml import YAML

import enero
from enero import InputError, export_plan
from enero.inputs.options import Reading
from enero.inputs.sources import as_topology
from enero.model.constraints import routers_without_sid
from tests.export.exporting import commands, exported, write_plan
from tests.export.test_metrics import ISIS, metric_plan
from tests.helpers import ROOT, shared

PLATFORMS = {"iosxr-srv6": ".cfg", "junos-srv6": ".set", "linux": ".sh"}
INVENTORY = """\
format: 4
color: 100
bgp_as: 64496
bgp_neighbors: [IBGP]
import_policy: IN
bgp_neighbors6: [IBGP]
import_policy6: none
locator_name: MAIN
nodes:
  a: {loopback6: '2001:db8::1', locator: 'fcbb:bb00:1::/48'}
  b: {locator: 'FCBB:BB00:B2::/48'}
  c: {locator: 'fcbb:bb00:3::/48'}
  e: {locator: 'fcbb:bb00:5::/48'}
  f: {locator: 'fcbb:bb00:6::/48'}
  g: {locator: 'fcbb:bb00:7::/48'}
  d:
    loopback6: '2001:db8::4'
    locator: fcbb:bb00:10::/48
    prefixes: [198.51.100.0/24, '2001:db8:4::/48']
    service_sid: 'fcbb:bb00:10:e004::'
    service_sid6: 'fcbb:bb00:10:fff0:6::'
"""
LOCATORS = {
    "frr": "SRv6 Locator: {} (Metric: 0) standard",
    "iosxr": "SRv6 Locator:   MT (IPv6 Unicast) {} D:0 Metric: 0 Algorithm: 0",
    "iosxe": "SRv6 Locator: (MT-IPv4) {} Metric:0 Algorithm:0",
}


def head_end(platform, inventory=INVENTORY, via="bc", folder=""):
    files = exported(platform, inventory, write_plan([("a", *via, "d")]))
    return commands(files[f"{folder}a-1{PLATFORMS[platform]}"])


def write_database(spelling="iosxr", lacking="", more=""):
    """A triangle of links of 10 Gbit/s."""
    lines = ["IS-IS CORE (Level-2) Link State Database"]
    for number, name in enumerate("abc", start=1):
        lines += [f"{name}.00-00 0x00000002 0x1234 1100 0/0/0", f"  Hostname: {name}"]
        lines += [f"  IPv6 Address: 2001:db8::{number}", more]
        lines += [LOCATORS[spelling].format(f"FCBB:BB00:{number}::/48")] * (name != lacking)
        for other in "abc".replace(name, ""):
            lines += [f"  Metric: 10 MT (IPv6 Unicast) IS-Extended {other}.00"]
            lines += ["    Physical BW: 10000000 kbits/sec"]
    Path("isis.txt").write_text("\n".join([*lines, "Total Level-2 LSP count: 3", ""]))
    Path("traffic.csv").write_text("source,destination,volume (Gbps)\na,c,8\nb,c,1\n")
    return "isis.txt", "traffic.csv"


@pytest.mark.parametrize("spelling", LOCATORS)
def test_a_routers_locator_is_its_own_and_of_the_plain_algorithm(spelling):
    others = (
        "SRv6 Locator: MT (IPv6 Unicast) fcbb:bb01:9::/48 D:0 Metric: 0 Algorithm: 128\n"
        "SRv6 Locator: MT (IPv6 Unicast) fcbb:bb00:8::/48 D:0 Metric: 21 Algorithm: 0\n"
        "SRv6 Locator: MT (IPv6 Unicast) fcbb:bb00:7::/48 D:1 Metric: 0 Algorithm: 0"
    )
    topology = as_topology(write_database(spelling, more=others)[0])
    assert [x.locator for x in topology.routers] == [f"fcbb:bb00:{x}::/48" for x in (1, 2, 3)]
    assert topology.is_srv6


def test_a_published_database_gives_each_router_its_locator():
    path = shared("data/router-output/iosxr-isis-3.txt")
    routers = as_topology(path, Reading(default_capacity="10G")).routers
    assert {"fc00:c000:1001::/48", "fc00:c000:2013::/48"} < {x.locator for x in routers}
    assert len({x.locator for x in routers}) == len({x.loopback6 for x in routers}) == len(routers)


def test_a_router_with_no_locator_is_no_midpoint():
    assert routers_without_sid(as_topology(write_database()[0])) == ()
    assert routers_without_sid(as_topology(write_database(lacking="b")[0])) == (1,)


def test_the_header_counts_once_unless_the_traffic_has_it_already():
    files = write_database()

    def mlu(*inputs, **options):
        return json.loads(enero.inspect(*inputs, **options).to_json())["mlu"]

    assert (mlu(*files), mlu(*files, overhead=0)) == pytest.approx((0.8 * 840 / 800, 0.8))
    assert enero.optimize(*files).mlu_before == pytest.approx(0.84)
    loads = {"ac": 8.4, "bc": 1.05, "ab": 0, "ba": 0, "ca": 0, "cb": 0}
    rows = "".join(f"{x[0]},{x[1]},{load}\n" for x, load in loads.items())
    Path("loads.csv").write_text("router,neighbour,out (Gbps)\n" + rows)
    assert mlu(files[0], enero.estimate(files[0], "loads.csv")) == pytest.approx(0.84, rel=0.01)
    with pytest.raises(InputError, match="Give a share from 0"):
        mlu(*files, overhead=5)


def test_a_plan_keeps_its_overhead_for_reviews_and_for_the_next_plan():
    files = write_database()
    Path("plan.json").write_text(enero.optimize(*files, overhead=0.1).to_json())
    assert enero.failures(*files, "plan.json").document()["mlu_before"] == pytest.approx(0.88)
    assert enero.optimize(*files, from_plan="plan.json").mlu_before == pytest.approx(0.88)
    assert enero.failures(*files, "plan.json", overhead=0).review.mlu("igp") == pytest.approx(0.8)


def test_whatever_starts_from_a_plan_counts_its_overhead_and_passes_it_on():
    files, deployed = write_database(), {"format": 2, "tunnels": [], "overhead": 0.1}
    matrix = [[0, 0, 8e9], [0, 0, 0], [0, 0, 0]]
    steps = enero.replay(files[0], [matrix, matrix], from_plan=deployed).rows()
    assert steps[0]["mlu_igp"] == pytest.approx(0.88)
    plans = [enero.what_if(*files, from_plan=deployed).plan]
    plans += enero.trade_off(*files, from_plan=deployed).plans.values()
    assert [(x.overhead, x.mlu_before) for x in plans] == [(0.1, pytest.approx(0.88))] * 3

    loads = {"ac": 8.8, "bc": 1.1, "ab": 0, "ba": 0, "ca": 0, "cb": 0}
    rows = "".join(f"{x[0]},{x[1]},{load}\n" for x, load in loads.items())
    Path("loads.csv").write_text("router,neighbour,out (Gbps)\n" + rows)
    found = enero.inspect(*files, measured="loads.csv", from_plan=deployed).measured
    assert found["mismatch"] == pytest.approx(0, abs=1e-9)
    estimated = enero.estimate(files[0], "loads.csv", from_plan=deployed)
    plan = enero.optimize(files[0], estimated, from_plan=deployed)
    assert plan.mlu_before == pytest.approx(0.88, rel=0.01)


def test_a_plan_that_counts_the_header_exports_for_linux_with_no_false_warning():
    files = ROOT / "examples/links.csv", "gravity"
    plan = enero.optimize(*files, overhead=0.05, max_tunnels=2)
    inventory = ROOT / "examples/srv6-inventory.yaml"
    notes = export_plan(plan, to="linux", inventory=inventory, output="out").notes
    assert plan.tunnels and not {"no-overhead", "partly-steered"} & {x.code for x in notes}


def test_a_database_fills_in_the_template_and_an_mpls_export_names_the_cause():
    plan = write_plan([("a", "b", "c")])
    export_plan(plan, template="blank.yaml", topology=write_database()[0])
    document = YAML().load(Path("blank.yaml"))
    assert document["nodes"]["c"] == {"loopback6": "2001:db8::3", "locator": "fcbb:bb00:3::/48"}
    assert "locator_name" in document and "srgb" not in document
    with pytest.raises(InputError, match="--to iosxr-srv6"):
        export_plan(plan, to="iosxr", inventory="blank.yaml", output="out")
    export_plan(plan, template="asked.yaml", to="linux")
    blanks = "locator", "prefixes", "service_sid", "service_sid6"
    assert YAML().load(Path("asked.yaml"))["nodes"]["c"] == dict.fromkeys(blanks)


@pytest.mark.parametrize("platform", ["iosxr-srv6", "junos-srv6"])
def test_one_policy_ends_with_the_destinations_sid_and_takes_both_families(platform):
    text = "\n".join(head_end(platform))
    assert re.findall(r"sid (fcbb\S+)", text) == [f"fcbb:bb00:{x}::" for x in ("b2", 3, 10)]
    assert len(re.findall(r"(end-point ipv6|enero-d-16 to) 2001:db8::4", text)) == 1
    assert all(x in text for x in ("enero-in", "enero6-in", "198.51.100.0/24", "2001:db8:4::/48"))
    assert "mpls" not in text and "label" not in text
    assert "enero6-in" in "\n".join(head_end(platform, folder="remove/"))
    only_ipv4 = INVENTORY.replace("import_policy6: none", "").replace("prefixes", "#")
    assert "enero6" not in str(head_end(platform, only_ipv4))


def test_junos_steers_no_ipv6_route_where_the_prefixes_are_all_ipv4():
    lines = head_end("junos-srv6", INVENTORY.replace(", '2001:db8:4::/48'", ""))
    assert [x.split("enero6-in ")[1] for x in lines if "statement enero6" in x] == [
        "then next policy"
    ]


def test_linux_puts_the_whole_path_and_the_service_into_one_address():
    lines = head_end("linux", via="b")
    assert re.findall(r"route add (\S+) .* segs (\S+)", "\n".join(lines)) == [
        ("198.51.100.0/24", "fcbb:bb00:1:b2:10:e004::"),
        ("2001:db8:4::/48", "fcbb:bb00:1:b2:10:fff0:6:0"),
    ]
    assert any("fcbb:bb00:b2:10:e004::/128 encap seg6local" in x for x in lines)
    assert not subprocess.run(["sh", "-n", "out/a-1.sh"]).returncode


def test_linux_sets_a_metric_by_frr():
    text = exported("linux", ISIS, metric_plan())["metrics/01-Paris-link5.sh"]
    lines = "configure", "'interface eth7'", "'isis metric level-2 25'", "'exit'"
    assert commands(text) == [" -c ".join(["vtysh", *lines])]


@pytest.mark.parametrize(
    ("platform", "old", "new", "via", "message"),
    [
        ("linux", "", "", "bc", "must have one midpoint"),
        ("iosxr-srv6", "", "", "bcefg", "does not fit into one SRv6 header"),
        ("linux", "FCBB:BB00:B2", "fcbb:bb01:b2", "b", "must share a block"),
        ("linux", "B2::/48", "B2::/64", "b", "Give a /48"),
        ("linux", "B2::/48", "3::/48", "b", "is also that of 'b'"),
        ("linux", "{locator: 'FCBB:BB00:B2::/48'}", "{}", "b", "'b': Nothing gives locator"),
        ("linux", "10:e004::", "11:e004::", "b", "no service SID of its locator"),
        ("linux", "service_sid6", "#", "b", "Nothing gives service_sid6"),
        ("linux", "prefixes", "#", "b", "Linux steers by prefix"),
        ("linux", "2001:db8:4::/48", "::/0", "b", "packets would loop"),
        ("linux", "10:e004::", "10::100", "b", "no service SID of its locator"),
        ("iosxr-srv6", "import_policy6", "#", "b", "Nothing gives import_policy6"),
        ("iosxr-srv6", "locator_name", "#", "b", "Nothing gives locator_name"),
        ("junos-srv6", "loopback6: '2001:db8::4'", "", "b", "'d': Nothing gives loopback6"),
    ],
)
def test_what_cannot_work_is_refused(platform, old, new, via, message):
    with pytest.raises(InputError, match=message):
        head_end(platform, INVENTORY.replace(old, new), via)
    assert not Path("out").exists()


@pytest.mark.parametrize("platform", PLATFORMS)
def test_adjacency_segments_and_tunnels_that_need_sbfd_are_refused(platform):
    Path("inventory.yaml").write_text(INVENTORY)
    options = {"to": platform, "inventory": "inventory.yaml", "output": "out"}
    with pytest.raises(InputError, match="This vendor has none"):
        export_plan(write_plan([("a", "b", "c", "d")]), **options, liveness=True)
    links = [{"source": "a", "destination": "b"}]
    with pytest.raises(InputError, match="no adjacency segments for SRv6"):
        export_plan(write_plan([("a", {"link": 0}, "d")], format=2, links=links), **options)
