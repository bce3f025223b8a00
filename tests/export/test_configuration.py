import json
import re

import pytest

from enero import InputError
from enero.inputs.plans import read_plan
from tests.export.exporting import (
    INVENTORY,
    ODD_NAMES,
    TUNNELS,
    VENDORS,
    WITH_PREFIXES,
    commands,
    exported,
    exported_ring,
    of_head_ends,
    write_plan,
)

NO_POLICY = INVENTORY.replace("IBGP-IN", "none")


def london(vendor, **options):
    """The commands that configure London, and those that remove them."""
    files = exported(vendor, **options)
    (name,) = [name for name in files if name.startswith("London")]
    return commands(files[name]), commands(files[f"remove/{name}"])


def labels(lines):
    return [int(label) for label in re.findall(r"label (\d+)", "\n".join(lines))]


@pytest.mark.parametrize("vendor", VENDORS)
def test_segments_are_the_midpoints_then_the_destination(vendor):
    assert labels(london(vendor)[0]) == [16013, 16007, 16013, 16012, 16004]


def test_each_label_is_in_the_srgb_of_the_stop_that_reads_it():
    inventory = INVENTORY.replace("sid_index: 13", "sid_index: 13, srgb: [800000, 800099]")
    assert labels(london("iosxr", inventory=inventory)[0]) == [16013, 800007, 16013, 800012, 16004]


def test_frr_refuses_srgbs_that_differ_even_at_a_router_that_no_tunnel_names():
    inventory = INVENTORY + "  Transit: {srgb: [800000, 800099]}\n"
    with pytest.raises(InputError, match="FRR pushes a policy's first label unchanged"):
        exported("frr", inventory)
    assert exported("frr", INVENTORY + "  Transit: {srgb: [16000, 16999]}\n")
    assert exported("frr", inventory, write_plan([], removed=[("London", "Lyon", "Paris")]))


def accepts_and_colours(lines, own_policy):
    """IOS XR's rules for a route that matches: `pass` and `set` accept, `done` also ends."""
    accepted, coloured, branches = False, False, [True]
    for line in lines[lines.index("route-policy enero-in") + 1 : lines.index("end-policy")]:
        if line.startswith("if "):
            if line.startswith("if apply") and own_policy == "drop":
                return False, False
            branches.append(own_policy == "pass" or not line.startswith("if apply"))
        elif line in ("else", "endif"):
            branches[-1:] = [not branches[-1]] if line == "else" else []
        elif all(branches):
            action = own_policy if line.startswith("apply") else line.split()[0]
            if action in ("drop", "done"):
                return action == "done", coloured
            accepted, coloured = accepted or action in ("pass", "set"), coloured or action == "set"
    return accepted, coloured


@pytest.mark.parametrize(
    ("own_policy", "outcome"),
    [("pass", (True, True)), ("done", (True, False)), ("drop", (False,) * 2), ("", (False,) * 2)],
)
def test_ios_xr_accepts_exactly_the_routes_that_it_did(own_policy, outcome):
    assert accepts_and_colours(london("iosxr")[0], own_policy) == outcome


@pytest.mark.parametrize(
    ("vendor", "expected"),
    [
        ("frr", "policy color 7 endpoint 192.0.2.4"),
        ("frr", "next-hop address 192.0.2.4|match ip address prefix-list enero-Paris-4|set ip"),
        ("frr", "ip prefix-list enero-Paris-4 seq 5 permit 198.51.100.48/28 le 32"),
        ("frr", "ip route 198.19.0.4/32 192.0.2.4 color 7"),
        ("iosxr", "policy enero-Paris-4|color 7 end-point ipv4 192.0.2.4"),
        ("iosxr", "prefix-set enero-Paris-4|198.51.100.48/28 le 32|end-set"),
        ("iosxr", "extcommunity-set opaque enero-Paris-4|7|end-set"),
        ("iosxr", "if next-hop in (192.0.2.4) and destination in enero-Paris-4 then|set extcomm"),
        ("junos", "source-routing-path enero-Paris-4 color 7"),
        ("junos", "transport-class name enero-7 color 7"),
        ("junos", "term enero-Paris-4 from route-filter 198.51.100.48/28 orlonger"),
        ("junos", "term enero-Paris-4 then community add enero-7"),
    ],
)
def test_routes_get_the_colour_of_their_destinations_policy(vendor, expected):
    inventory = WITH_PREFIXES.replace("sid_index: 4,", "sid_index: 4, color: 7,")
    assert expected in "|".join(london(vendor, inventory=inventory)[0])


@pytest.mark.parametrize(
    ("vendor", "inventory", "added", "removed"),
    [
        ("frr", INVENTORY, "IBGP-IN permit 1|on-match next|call", "no route-map IBGP-IN permit 1|"),
        ("frr", NO_POLICY, "route-map enero permit 65535|exit", "no neighbor IBGP route-map"),
        ("iosxr", INVENTORY, "enero-in|if apply IBGP-IN then|", "|route-policy IBGP-IN in|"),
        ("iosxr", NO_POLICY, "endif|pass|end-policy", "|no route-policy enero-in in|"),
        ("junos", INVENTORY, "import enero-in before IBGP-IN", "group IBGP import enero-in|"),
        ("junos", NO_POLICY, "then next policy", "group IBGP import enero-in|"),
    ],
    ids=lambda value: value[:12],
)
def test_the_routers_own_policy_keeps_deciding(vendor, inventory, added, removed):
    configuration, removal = london(vendor, inventory=inventory)
    assert added in "|".join(configuration)
    assert removed in "|".join(removal)


@pytest.mark.parametrize(
    ("vendor", "clearing"),
    [
        ("frr", ["no index 20", "no policy color 100 endpoint 192.0.2.7", "no route-map enero"]),
        ("iosxr", ["no segment-list enero-Paris-4", "no policy enero-Berlin-7"]),
        ("junos", ["delete groups enero"]),
    ],
)
def test_a_plan_with_changes_leaves_nothing_stale(vendor, clearing):
    removed = [("London", "Lyon", "Berlin"), ("Madrid", "Lyon", "Paris")]
    plan = write_plan([("London", "Zurich", "Paris")], removed)
    configuration, _ = london(vendor, plan=plan)
    assert set(clearing) <= set(configuration)
    assert labels(configuration) == [16011, 16004]
    emptied = [text for name, text in exported(vendor, plan=plan).items() if "Madrid" in name]
    before = exported(vendor, plan=write_plan(removed), folder="before")
    assert emptied == 2 * [text for name, text in before.items() if "remove/Madrid" in name]


@pytest.mark.parametrize("changes", [None, {"add": [], "change": [], "remove": []}])
def test_a_deployed_tunnel_that_was_deleted_from_the_plan_comes_off_its_router(changes):
    def files(**more):
        deployed = {"tunnels": json.loads(write_plan().read_text())["tunnels"]}
        return exported("iosxr", plan=write_plan(TUNNELS[:1], deployed=deployed, format=2, **more))

    edited = files(changes=changes)
    assert edited == files(removed=TUNNELS[1:])
    assert "no policy enero-Berlin-7" in edited["London-1.cfg"]


def test_someone_elses_tunnel_stays_though_it_was_deleted_from_the_plan():
    theirs = {"source": "London", "destination": "Berlin", "via": ["Milan"], "name": "GOLD"}
    plan = write_plan(TUNNELS[:1], deployed={"tunnels": [theirs]}, format=2)
    assert [x.name for x in read_plan(plan).tunnels] == [None, "GOLD"]
    assert "GOLD" not in "".join(exported("iosxr", plan=plan).values())


@pytest.mark.parametrize("vendor", VENDORS)
def test_odd_names_stay_text_and_stay_apart(vendor):
    files = exported_ring(vendor, ODD_NAMES)
    assert len({name.casefold() for name in of_head_ends(files)}) == 2 * len(ODD_NAMES)
    assert all(
        re.fullmatch(r"(remove/)?\w{1,40}-\d+(\.sid)?\.[a-z]+", name, re.ASCII) for name in files
    )
    text = "".join(files.values())
    assert re.fullmatch(r"[\w\n !#%'(),./:|~-]+", text, re.ASCII)
    assert max(map(len, text.splitlines())) < 200
    names = set(re.findall(r"segment-list (\S+)", text))
    assert len({name.casefold() for name in names}) == len(ODD_NAMES)
    assert all(re.fullmatch(r"enero-\w{1,12}-\d+", name) for name in names)
    assert not [line for line in commands(text) if re.search(r"\breload", line) or line == "end"]
