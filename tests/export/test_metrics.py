"""Metric changes as configuration."""

import json
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from enero import InputError, export_plan
from tests.export.exporting import INVENTORY, ODD_NAMES, commands, exported, write_plan
from tests.export.test_frr import dry_run
from tests.helpers import find_program

THERE = {"link": 4, "source": "London", "destination": "Paris", "before": 10, "after": 25}
BACK = THERE | {"link": 5, "source": "Paris", "destination": "London"}
ROUTERS = """\
format: 2
igp: {igp}
igp_instance: CORE
isis_level: 2
ospf_area: 0.0.0.0
nodes:
  London: {{interfaces: {{Paris: et-0/0/1.0}}}}
  Paris: {{interfaces: {{London: eth7}}}}
"""
ISIS = ROUTERS.format(igp="IS-IS")


def metric_plan(changes=(THERE, BACK), tunnels=(), **more):
    steps = [{"metric_changes": [], "mlu": 1.1}] * bool(tunnels)
    steps += [{"metric_changes": changes, "mlu": 0.9}]
    return write_plan(tunnels, **{"format": 2, "metric_changes": changes, "rollout": steps} | more)


@pytest.mark.parametrize(
    ("vendor", "igp", "expected"),
    [
        ("frr", "isis", "interface et-0/0/1.0; isis metric level-2 {}; exit"),
        ("frr", "ospf", "interface et-0/0/1.0; ip ospf cost {}; exit"),
        (
            "iosxr",
            "isis",
            "router isis CORE; interface et-0/0/1.0; address-family ipv4 unicast; "
            "metric {} level 2; root",
        ),
        ("iosxr", "ospf", "router ospf CORE; area 0.0.0.0; interface et-0/0/1.0; cost {}; root"),
        ("junos", "isis", "set protocols isis interface et-0/0/1.0 level 2 metric {}"),
        ("junos", "ospf", "set protocols ospf area 0.0.0.0 interface et-0/0/1.0 metric {}"),
    ],
)
def test_a_change_and_its_removal_need_no_segment_routing(vendor, igp, expected):
    files = exported(vendor, "metric_family: ipv4\n" + ROUTERS.format(igp=igp), metric_plan())
    (name,) = [name for name in files if name.startswith("metrics/01-London-link4.")]
    assert "; ".join(commands(files[name])) == expected.format(25)
    assert "; ".join(commands(files[f"remove/{name}"])) == expected.format(10)
    assert len(files) == 5


@pytest.mark.parametrize("igp", ["isis", "ospf"])
def test_frr_accepts_each_file(igp):
    find_program("vtysh")
    files = exported("frr", ROUTERS.format(igp=igp), metric_plan())
    texts = [text for name, text in files.items() if name.endswith(".conf")]
    assert [dry_run(text) for text in texts] == [(0, "")] * 4
    assert (
        "Unknown command" in dry_run(files["metrics/01-Paris-link5.conf"].replace("25\n", "x\n"))[1]
    )


def test_the_order_places_the_tunnels():
    inventory = INVENTORY.replace("igp: isis", "igp: ospf")
    inventory = inventory.replace("London: {", "London: {interfaces: {Paris: eth1}, ")
    files = exported("frr", inventory, metric_plan([THERE], [("London", "Lyon", "Berlin")]))
    assert files["metrics/order.txt"].splitlines()[4:8] == [
        "Step 1, MLU 1.1000 afterwards",
        "  The tunnels: every head-end's file in the folder above this one",
        "Step 2, MLU 0.9000 afterwards",
        "  02-London-link4.conf: London to Paris, 10 -> 25",
    ]


def test_with_no_rollout_a_links_two_directions_are_one_step():
    files = exported("frr", ISIS, metric_plan(rollout=None))
    assert {"metrics/01-London-link4.conf", "metrics/01-Paris-link5.conf"} <= files.keys()


def test_the_template_asks_for_each_interface_whatever_the_names():
    changes = [
        THERE | {"link": link, "source": name, "destination": name + "2"}
        for link, name in enumerate([*ODD_NAMES, "twin", "twin"])
    ]
    export_plan(plan := metric_plan(changes, rollout=None), template=Path("blank.yaml"))
    text = Path("blank.yaml").read_text()
    assert f"twin2 (link {len(changes) - 1}):" in text
    with pytest.raises(InputError, match="'interfaces' lacks"):
        exported("junos", text.replace("igp: ", "igp: ospf "), plan)
    inventory = YAML().load(text) | {"igp": "ospf", "ospf_area": 0}
    for node in inventory["nodes"].values():
        node["interfaces"] = {key: f"et{at}" for at, key in enumerate(node["interfaces"])}
    YAML().dump(inventory, Path("filled.yaml"))
    files = exported("junos", Path("filled.yaml").read_text(), plan)
    settings = [commands(text) for name, text in files.items() if name.endswith(".set")]
    assert [len(lines) for lines in settings] == [1] * 2 * len(changes)


def test_the_next_export_keeps_the_way_back(capsys):
    first = exported("frr", ISIS, metric_plan())
    replanned = {"format": 2, "tunnels": [], "changes": {"remove": []}, "rollout": []}
    Path("next.json").write_text(json.dumps(replanned | {"metric_changes": [THERE, BACK]}))
    files = exported("frr", ISIS, Path("next.json"))
    assert files == {f"superseded/1/{name}": text for name, text in first.items()}
    said = capsys.readouterr().err
    assert "which stay and have no file: 2" in said
    assert "apply the files" not in said


@pytest.mark.parametrize(
    ("inventory", "before"),
    [
        ("wide_metrics: true\n" + ISIS, 10),
        (ISIS.replace("London: {i", "London: {sid_index: 1, i"), 10),
        (ISIS, 100),
    ],
)
def test_a_metric_may_pass_63_where_wide_metrics_are_certain(inventory, before):
    plan = metric_plan([THERE | {"before": before, "after": 64}])
    files = exported("junos", "metric_family: ipv4\n" + inventory, plan)
    assert files["metrics/01-London-link4.set"].endswith("metric 64\n")


@pytest.mark.parametrize(
    ("vendor", "expected"),
    [
        ("frr", "isis metric level-2 {}"),  # its one metric serves every topology
        ("iosxr", "address-family ipv6 unicast; metric {} level 2"),
        ("junos", "level 2 ipv6-unicast-metric {}"),
    ],
)
def test_a_metric_of_the_ipv6_topology_is_set_there(vendor, expected):
    files = exported(vendor, "metric_family: ipv6\n" + ISIS, metric_plan())
    (name,) = [name for name in files if name.startswith("metrics/01-London-link4.")]
    assert expected.format(25) in "; ".join(commands(files[name]))
    assert expected.format(10) in "; ".join(commands(files[f"remove/{name}"]))


@pytest.mark.parametrize("vendor", ["iosxr", "junos"])
def test_a_metrics_family_is_stated_or_shown_by_an_ipv4_sid(vendor):
    def london(keys):
        inventory = ISIS.replace("London: {i", f"London: {{{keys}i")
        return exported(vendor, inventory, metric_plan([THERE]))

    for keys in ("", "loopback: 192.0.2.1, ", "loopback: '2001:db8::1', sid_index: 1, "):
        with pytest.raises(InputError, match="Add 'metric_family: ipv4'"):
            london(keys)
    assert "ipv6" not in "".join(london("loopback: 192.0.2.1, sid_index: 1, ").values())


@pytest.mark.parametrize(
    "forms", [("Z\u00fcrich", "Zu\u0308rich"), ("Zu\u0308rich", "Z\u00fcrich")]
)
def test_a_name_matches_in_either_form_of_unicode(forms):
    inventory = INVENTORY.replace("igp: isis", "igp: ospf")
    inventory = inventory.replace("London: {", "London: {interfaces: {Zurich: eth1}, ")
    plan = metric_plan([THERE | {"destination": forms[0]}], [("London", forms[0], "Berlin")])
    files = exported("frr", inventory.replace("Zurich", forms[1]), plan)
    assert "label 16011" in files["London-1.conf"]
    assert "interface eth1" in files["metrics/02-London-link4.conf"]


def test_metrics_for_single_paths_are_refused():
    with pytest.raises(InputError, match="Plan with --routing ecmp"):
        exported("frr", ISIS, metric_plan(routing="single"))


@pytest.mark.parametrize(
    ("inventory", "after", "message"),
    [
        (ISIS.replace("isis_level: 2", ""), 25, "Nothing gives isis_level"),
        (ISIS.replace("IS-IS", "rip"), 25, "Give isis or ospf"),
        (ISIS.replace("eth7", "eth7; reload"), 25, "not safe in a command"),
        (ISIS.replace("eth7", "eth7, Lyon: eth7"), 25, "leads elsewhere too"),
        (ISIS, 64, "must use wide metrics"),
        ("metric_family: ipv6\n" + ROUTERS.format(igp="ospf"), 25, "OSPFv3"),
        (ROUTERS.format(igp="ospf"), 70_000, "OSPF has no cost above 65535"),
    ],
)
def test_bad_inventories_write_nothing(inventory, after, message):
    with pytest.raises(InputError, match=message):
        exported("frr", inventory, metric_plan([THERE | {"after": after}]))
    assert not Path("out").exists()


def test_frrs_is_is_gets_no_metric_that_differs_from_a_parallel_links():
    links = [{"source": "London", "destination": "Paris"}] * 6
    inventory = ISIS.replace("{Paris: et-0/0/1.0}", "{Paris (link 4): eth1}")
    plan = metric_plan([THERE], links=links)
    with pytest.raises(InputError, match="can mix up the metrics of parallel links"):
        exported("frr", inventory, plan)
    assert exported("frr", inventory.replace("IS-IS", "ospf"), plan)
    assert exported("junos", "metric_family: ipv4\n" + inventory, plan)


def test_an_area_is_four_octets():
    with pytest.raises(InputError, match="no OSPF area"):
        exported("junos", ISIS.replace("0.0.0.0", "999.0.0.0"), metric_plan())
