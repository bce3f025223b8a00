"""What enero writes for IOS XR, against Cisco's own models."""

from pathlib import Path

import pytest

from enero.export.inventory import read_inventory
from enero.export.vendors import VENDORS
from tests.export import yang
from tests.export.exporting import ODD_NAMES, commands, exported, exported_ring, write_plan
from tests.export.test_foreign_tunnels import GOLD, OWN
from tests.export.test_foreign_tunnels import plan_of as changed_plan
from tests.export.test_liveness_and_ipv6 import DUAL, ONLY_6
from tests.export.test_metrics import ROUTERS, THERE, metric_plan
from tests.export.test_wider_routes import LONG, WITH_LABELS, plan_of
from tests.helpers import find_program

pytestmark = pytest.mark.long

EXTREME = f"""\
format: 4
srgb: [16, 1048575]
color: 4294967295
bgp_as: 4294967295
bgp_neighbors: [{"g" * 63}, 192.0.2.99, "2001:db8::99"]
import_policy: {"p" * 63}
sbfd_interval: 30000
nodes:
  London: {{loopback: 192.0.2.1, sid_index: 1}}
  Lyon: {{loopback: 192.0.2.2, sid_index: 0, color: 1}}
  Milan: {{loopback: 192.0.2.3, sid_index: 3}}
  {"n" * 80}: {{loopback: 192.0.2.4, sid_index: 1048559, prefixes: [198.51.100.1/32, 10.0.0.0/8]}}
"""


def exports():
    """Each needs an empty working directory."""
    yield exported("iosxr", DUAL)
    yield exported("iosxr", ONLY_6)
    yield exported_ring("iosxr", ODD_NAMES)
    far = [("London", "Lyon", "Milan", "n" * 80), ("London", "Milan", "Lyon")]
    yield exported("iosxr", EXTREME, write_plan(far))
    yield exported("iosxr", WITH_LABELS, plan_of((LONG, 0.999), ([{"link": 1}], 0.001)))
    split = [OWN | {"via": via, "share": 0.5} for via in (["Lyon", "Milan"], ["Berlin"])]
    for deployed in (split, [GOLD]):
        yield exported("iosxr", plan=changed_plan([OWN], deployed))
    yield exported("iosxr", plan=changed_plan([], split, split))
    for igp, family, level, area, highest in (
        ("isis", "ipv4", "1", "0", 16_777_214),
        ("isis", "ipv6", "2", "0", 16_777_214),
        ("ospf", "ipv4", "2", "999999999", 65_535),
        ("ospf", "ipv4", "2", "255.255.255.255", 65_535),
    ):
        inventory = f"wide_metrics: true\nmetric_family: {family}\n" + ROUTERS.format(igp=igp)
        inventory = inventory.replace("level: 2", f"level: {level}").replace("0.0.0.0", area)
        files = exported("iosxr", inventory, metric_plan([THERE | {"before": 1, "after": highest}]))
        router = read_inventory(Path("inventory.yaml")).routers["London"]
        yield files | VENDORS["iosxr"].overload_files(router, Path("drain.cfg"))


@pytest.fixture(scope="module")
def models():
    find_program("yanglint")
    return yang.fetch_models()


@pytest.fixture(scope="module")
def texts(tmp_path_factory):
    found = []
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("export"))
        for files in exports():
            found += [text for name, text in files.items() if str(name).endswith(".cfg")]
            patch.chdir(tmp_path_factory.mktemp("export"))
    return [text for text in found if commands(text)]


def spoilt(texts, old, new):
    return next(text for text in texts if old in text).replace(old, new)


def test_the_models_accept_every_file(models, texts):
    assert yang.complaints(models, texts) == ""


def test_the_files_use_every_row_of_the_table(texts):
    assert {row for text in texts for row in yang.instance_data(text)[1]} == set(yang.ROWS)


@pytest.mark.parametrize(
    ("old", "new", "node"),
    [
        ("label 1048575", "label 1048576", "mpls-label"),
        ("color 4294967295 ", "color 4294967296 ", "color"),
        ("color 1 ", "color 0 ", "color"),
        ("weight 999", "weight 0", "weight"),
        ("metric 16777214", "metric 16777216", "metric"),
        ("cost 65535", "cost 65536", "cost"),
        ("no policy GOLD", "no policy " + "G" * 60, "policy-name"),
        ("ospf CORE", "ospf " + "C" * 33, "process-name"),
        ("remote-target ipv6", "remote-target ipv4", "address"),
    ],
)
def test_the_models_refuse_a_wrong_value(models, texts, old, new, node):
    assert f"/{node}" in yang.complaints(models, [texts[0], spoilt(texts, old, new), texts[0]])


@pytest.mark.parametrize(("old", "new"), [("end-point", "endpoint"), ("  exit\n", "")])
def test_a_command_that_its_mode_lacks_is_refused(texts, old, new):
    with pytest.raises(LookupError, match="has no command"):
        yang.instance_data(spoilt(texts, old, new))
