import re
from pathlib import Path

import pytest

import enero
from enero import export_plan
from tests.export.exporting import (
    INVENTORY,
    TUNNELS,
    VENDORS,
    WITH_PREFIXES,
    commands,
    exported,
    write_plan,
)
from tests.export.test_frr import dry_run
from tests.helpers import ROOT, find_program, run_enero

DUAL = "bgp_neighbors6: [IBGP6]\nimport_policy6: none\n" + WITH_PREFIXES.replace(
    "sid_index: 4,", "sid_index: 4, loopback6: '2001:db8::4', sid_index6: 104,"
).replace("198.51.100.48/28", "198.51.100.48/28, '2001:db8:4::/48'")
DUAL = DUAL.replace("sid_index: 12", "sid_index: 12, loopback6: '2001:db8::12', sid_index6: 112")
DUAL = DUAL.replace("sid_index: 13", "sid_index: 13, loopback6: '2001:db8::13', sid_index6: 113")
ONLY_6 = re.sub(r"192\.0\.2\.(\d+)", r"'2001:db8::\1'", INVENTORY)


@pytest.mark.parametrize(("vendor", "suffix"), [("iosxr", ".cfg"), ("junos", ".set")])
def test_a_tunnel_with_two_midpoints_is_watched_and_its_destination_answers(vendor, suffix):
    files = exported(vendor)
    assert [name for name in sorted(files) if "sbfd" in name] == [
        f"{folder}Paris-4.sbfd{suffix}" for folder in ("", "remove/")
    ]
    asked = re.findall(r"remote-discriminator (\d+)", files[f"London-1{suffix}"])
    assert asked == re.findall(r"local-discriminator (\d+)", files[f"Paris-4.sbfd{suffix}"]) != []
    export_plan(
        write_plan(),
        to=vendor,
        inventory=Path("inventory.yaml"),
        output=Path("plain"),
        liveness=False,
    )
    assert not [x for x in Path("plain").rglob("*.*") if "bfd" in x.read_text().lower()]


def test_ios_xr_stops_watching_a_tunnel_that_gets_shorter():
    old = [{"source": "London", "destination": "Paris", "via": ["Lyon", "Milan"]}]
    plan = write_plan(
        [("London", "Lyon", "Paris")], deployed={"tunnels": old, "metric_changes": []}
    )
    lines = commands(exported("iosxr", plan=plan)["London-1.cfg"])
    assert {"no bfd", "no remote-target ipv4 192.0.2.4"} <= set(lines)


def test_frr_has_none_and_says_so(capsys):
    assert not [name for name in exported("frr") if "sbfd" in name]
    assert "need S-BFD, and have none: 1." in capsys.readouterr().err


def has_sbfd(vendor, stored=None, given=None, tunnels=TUNNELS):
    plan = write_plan(tunnels, request={} if stored is None else {"liveness": stored})
    Path("inventory.yaml").write_text(INVENTORY)
    export_plan(
        plan, to=vendor, inventory=Path("inventory.yaml"), output=Path("out"), liveness=given
    )
    return bool(list(Path("out").glob("Paris-4.sbfd.*")))


@pytest.mark.parametrize("vendor", ["iosxr", "junos"])
@pytest.mark.parametrize(
    ("stored", "given", "expected"),
    [(True, None, True), (False, True, True), (True, False, False), (None, False, False)],
)
def test_the_plans_declaration_holds_unless_an_option_overrides_it(vendor, stored, given, expected):
    assert has_sbfd(vendor, stored, given) == expected


@pytest.mark.parametrize(
    ("vendor", "stored", "given", "remedy"),
    [
        ("iosxr", None, None, "give --liveness"),
        ("junos", False, None, "give --liveness"),
        ("frr", None, None, "This vendor has none"),
        ("frr", True, None, "This vendor has none"),
        ("frr", None, True, "This vendor has none"),
    ],
)
def test_a_tunnel_that_needs_sbfd_and_would_lack_it_is_refused(vendor, stored, given, remedy):
    with pytest.raises(enero.InputError, match=f"1 of its tunnels.*{remedy}"):
        has_sbfd(vendor, stored, given)
    assert not Path("out").exists()
    assert not has_sbfd(vendor, stored, given, [("London", "Lyon", "Paris")])


def test_only_no_liveness_on_the_command_line_lets_it_through():
    command = "export", write_plan(), "--to", "frr", "-o", "out"
    command += "--inventory", ROOT / "examples/inventory.yaml"
    assert run_enero(*command).returncode == 2
    assert run_enero(*command, "--no-liveness").returncode == 0


@pytest.mark.parametrize("vendor", ["iosxr", "junos"])
def test_only_frr_needs_an_ipv6_sid_of_each_midpoint(vendor):
    inventory = DUAL.replace(", loopback6: '2001:db8::12', sid_index6: 112", "")
    text = next(x for name, x in exported(vendor, inventory).items() if name.startswith("London"))
    assert re.findall(r"label (\d+)", text)[-3:] == ["16113", "16012", "16104"]


@pytest.mark.parametrize("vendor", VENDORS)
def test_ipv6_gets_a_policy_of_its_own_beside_ipv4(vendor):
    plain, dual = (
        exported(vendor, x, folder=name) for name, x in (("a", WITH_PREFIXES), ("b", DUAL))
    )
    name = next(x for x in plain if x.startswith("London"))
    assert dual[name].startswith(plain[name])
    added = dual[name].removeprefix(plain[name])
    assert re.findall(r"label (\d+)", added) == ["16113", "16112", "16104"]
    assert "2001:db8::4" in added and "2001:db8:4::/48" in added and "enero6-in" in added
    assert not re.search(
        r"ipv4|192\.0\.2|198\.51|IBGP\b|(map|groups|policy) enero(-in)?\s",
        "\n".join(commands(added)),
    )
    assert "enero6-in" in dual[f"remove/{name}"]


@pytest.mark.parametrize("inventory", [DUAL, ONLY_6])
def test_frr_accepts_ipv6(inventory):
    find_program("vtysh")
    files = exported("frr", inventory)
    assert "match ipv6 next-hop address 2001:db8::4" in files["London-1.conf"]
    assert {dry_run(text) for text in files.values()} == {(0, "")}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("sid_index6: 104,", "", "Nothing gives sid_index6"),
        ("sid_index6: 104,", "sid_index6: 1,", "also that of 'London'"),
        (", sid_index6: 112", "", "'Milan': Nothing gives sid_index6"),
        ("import_policy6: none", "", "Nothing gives import_policy6"),
        ("import_policy6: none", "import_policy6: IBGP-IN\nfree_sequence6: 1", "share a route-map"),
    ],
)
def test_what_ipv6_lacks_is_named(old, new, message):
    with pytest.raises(enero.InputError, match=message):
        exported("frr", DUAL.replace(old, new))
