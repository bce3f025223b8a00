"""What an FRR head-end gets, by its version and its part in BGP. tests/lab/ runs it."""

import pytest

from enero import InputError
from tests.export.exporting import INVENTORY, commands, exported, write_plan

TUNNEL = [("London", "Lyon", "Paris")]
STATED = "frr_version: 10.2.1\nroute_reflector: false\n"
UNSTATED = INVENTORY.replace(STATED, "")


def london(keys, plan=None, folder=""):
    return commands(
        exported("frr", keys + UNSTATED, plan or write_plan(TUNNEL))[folder + "London-1.conf"]
    )


@pytest.mark.parametrize("version", ["9.0", "10.2", "10.7.1"])
def test_up_to_10_7_routes_follow_a_static_route_that_watches_the_midpoint(version):
    lines = london(f"frr_version: {version}\nroute_reflector: false\n")
    assert [line for line in lines if line.startswith(("ip route", "set"))] == [
        "ip route 198.19.0.4/32 192.0.2.4 color 100",
        "ip route 198.19.0.4/32 192.0.2.13 enero-watch",
        "set ip next-hop 198.19.0.4",
    ]


@pytest.mark.parametrize("version", ["10.8", "10.10", "11.0-dev"])
def test_a_later_frr_colours_its_routes_whatever_its_part_in_bgp(version):
    lines = london(f"frr_version: {version}\nroute_reflector: true\n")
    assert [x for x in lines if x.startswith(("ip route", "set"))] == ["set sr-te color 100"]


@pytest.mark.parametrize(
    ("keys", "remedy"),
    [
        ("", "Add 'frr_version'.*'route_reflector: false'"),
        ("route_reflector: false\n", "Add 'frr_version'"),
        ("frr_version: 8.4.4\nroute_reflector: false\n", "before 9.0.*Upgrade it"),
        ("frr_version: 10.7\n", "add 'route_reflector: false'"),
        ("frr_version: 10.7\nroute_reflector: true\n", "Upgrade it"),
    ],
)
def test_a_head_end_that_may_lose_traffic_is_refused_but_can_be_cleared(keys, remedy):
    with pytest.raises(InputError, match=remedy):
        london(keys)
    assert "no route-map enero" in london(keys, write_plan([], removed=TUNNEL))


def test_a_new_midpoint_is_watched_in_place_of_the_old():
    old = [{"source": "London", "destination": "Paris", "via": ["Milan"]}]
    plan = write_plan(TUNNEL, deployed={"tunnels": old, "metric_changes": []})
    assert [x for x in london(STATED, plan) if "enero-watch" in x] == [
        "ip route 198.19.0.4/32 192.0.2.13 enero-watch",
        "no ip route 198.19.0.4/32 192.0.2.12 enero-watch",
    ]


def test_a_removal_keeps_the_route_that_bgp_still_resolves_over():
    lines = london(STATED, folder="remove/")
    assert [line for line in lines if "ip route" in line] == [
        "no ip route 198.19.0.4/32 192.0.2.13 enero-watch"
    ]


def test_under_is_is_each_stop_keeps_its_label_and_ospf_needs_no_flag():
    plan = write_plan([("London", "Lyon", "Paris")])
    files = exported("frr", INVENTORY, plan)
    flagged = {name: commands(text)[-2] for name, text in files.items() if ".sid." in name}
    lyon, paris = (f"segment-routing prefix 192.0.2.{x}/32 index {x}" for x in (13, 4))
    assert flagged == {
        "Lyon-13.sid.conf": f"{lyon} no-php-flag",
        "Paris-4.sid.conf": f"{paris} no-php-flag",
        "remove/Lyon-13.sid.conf": lyon,
        "remove/Paris-4.sid.conf": paris,
    }
    # The router pops its own label by way of lo, so that must take labels first.
    assert commands(files["Lyon-13.sid.conf"])[:2] == ["interface lo", "mpls enable"]
    assert len(exported("frr", INVENTORY.replace("igp: isis", "igp: ospf"), plan, "ospf")) == 2
    with pytest.raises(InputError, match="Add 'igp: isis' and 'igp_instance'"):
        exported("frr", INVENTORY.replace("igp: isis", ""), plan, "blank")
