from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from enero import InputError
from enero.export.inventory import read_inventory
from tests.export.exporting import WITH_PREFIXES as INVENTORY
from tests.export.exporting import exported
from tests.helpers import ROOT


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (INVENTORY, "", "is empty"),
        (INVENTORY, "[" * 2000, "not YAML"),
        (INVENTORY, r'a: "\UFFFFFFFF"', "not YAML"),
        (INVENTORY, "%YAML 1.9\n---\na: 1", "not YAML"),
        ("format: 4", "", "'format' is a whole number"),
        ("format: 4", "format: 5\nlater: 1", "Upgrade enero"),
        ("color:", "colour:", "line 5: The key 'colour' is unknown here. Did you mean 'color'?"),
        ("{loopback", "{lopback", "line 16: The key 'lopback' is unknown here. Did you mean"),
        ("  Amsterdam:", "  London:", "line 17: 'London' is given twice"),
        ("  Amsterdam:", "\tAmsterdam:", "line 17: This is not YAML"),
        ("  Amsterdam:", "  [a]:", "This key is not text"),
        ("  Paris:", "  Pariss:", "Did you mean 'Pariss'?"),
        ("192.0.2.2,", "192.0.2.1/32,", "loopback 192.0.2.1 is also that of 'London'"),
        ("sid_index: 2}", "sid_index: 01}", "sid_index 1 is also that of 'London'"),
        ("sid_index: 2}", "sid_index: 8000}", "'Amsterdam': sid_index 8000 is outside the SRGB"),
        ("sid_index: 1,", "sid_index: 1, srgb: [16, 28],", "13 is outside the SRGB of 'London'"),
        ("sid_index: 4,", "sid_index: 1e3,", "'1e3' does not fit"),
        ("sid_index: 4,", "", "'Paris': Nothing gives sid_index"),
        ("loopback: 192.0.2.4,", "loopback: ,", "'Paris': Nothing gives loopback"),
        ("192.0.2.4,", "'2001:db8::4',", "is IPv6, and the network has IPv4 too"),
        ("192.0.2.4,", "'2001:db8::4%; reload',", "is malformed"),
        ("198.51.100.48/28", "'2001:db8::/48'", "no loopback of its family"),
        ("192.0.2.4,", "192.0.2.400,", "is malformed"),
        ("192.0.2.4,", "192.0.2.4/24,", "not one router's address"),
        ("192.0.2.4,", "127.0.0.1,", "not one router's address"),
        ("198.51.100.48/28", "198.51.100.49/28", "Did you mean 198.51.100.48/28?"),
        ("198.51.100.48/28", "198.51.100.48", "has no length"),
        ("198.51.100.48/28", "198.51.100.4/30", "overlaps 198.51.100.0/28 of 'London'"),
        ("198.51.100.48/28", "", "The list is empty"),
        ("[16000, 23999]", "[16000, 8000]", "the first label and the last"),
        ("[16000, 23999]", "16000-23999", "the first label and the last"),
        ("[16000, 23999]", "[1, 8000]", "from 16 to 1048575"),
        ("color: 100", "color: 0", "from 1 to 4294967295"),
        ("color: 100", "color: [1]", "Give one value"),
        ("IBGP-IN", '"x\\nreload"', "not safe in a command"),
        ("IBGP-IN", "enero-in", "enero's own"),
        ("import_policy: IBGP-IN", "", "Nothing gives import_policy"),
        ("10.2.1", "latest", "is no version"),
        ("route_reflector: false", "route_reflector: maybe", "Give true or false"),
        ("192.0.2.4,", "198.19.0.9,", "a loopback outside that block"),
        ("loopback: 192.0.2.13,", "", "'Lyon': Nothing gives loopback"),
        ("free_sequence: 1", "", "Nothing gives free_sequence"),
    ],
    ids=lambda value: value[:20],
)
def test_a_mistake_is_named_and_nothing_is_written(old, new, message):
    with pytest.raises(InputError, match=r"^inventory\.yaml") as refusal:
        exported(inventory=INVENTORY.replace(old, new, 1))
    assert message in str(refusal.value)
    assert not Path("out").exists()


def test_junos_needs_groups():
    with pytest.raises(InputError, match="Give the group's name"):
        exported("junos", INVENTORY.replace("[IBGP]", "192.0.2.99"))


def test_unquoted_names_stay_text():
    Path("names.yaml").write_text("format: 1\nnodes:\n  007:\n  7:\n  NO:\n  1e3:\n  null:\n")
    assert list(read_inventory(Path("names.yaml")).routers) == ["007", "7", "NO", "1e3", "null"]


@settings(max_examples=200)
@given(
    st.integers(0, 400), st.integers(0, 9), st.text("ab1 \n\t:-?,[]{}#&*!|>'\"%\\U/.\0", max_size=6)
)
def test_any_damage_gives_an_inventory_or_our_own_error(start, length, insert):
    text = "".join(INVENTORY.splitlines(keepends=True)[1:16])
    Path("damaged.yaml").write_text(text[:start] + insert + text[start + length :])
    with suppress(InputError):
        routers = read_inventory(Path("damaged.yaml")).routers
        assert all(label == router.label for label, router in routers.items())


def test_a_stored_inventory_of_format_4_exports():
    samples = ROOT / "tests/samples/later"
    inventory = (samples / "inventory-4.yaml").read_text()
    text = exported("frr", inventory, samples / "failure-target-plan.json")["a-1.conf"]
    assert "ipv6 route 2001:2::66/128 2001:db8::3 enero-watch" in text
