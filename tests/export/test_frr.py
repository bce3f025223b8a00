"""FRR's own parser reads what enero writes."""

import subprocess
from pathlib import Path

import pytest

from tests.export.exporting import ODD_NAMES, WITH_PREFIXES, exported, exported_ring, write_plan
from tests.helpers import find_program


@pytest.fixture(autouse=True)
def needs_vtysh():
    find_program("vtysh")


def dry_run(text):
    """The status can be 0 after a bad line, so the output counts too."""
    # With a settings folder of its own, vtysh needs no access to /etc/frr.
    Path("vtysh.conf").touch()
    Path("check.conf").write_text(text)
    command = ["vtysh", "--config_dir", Path.cwd(), "--dryrun", "--inputfile", "check.conf"]
    done = subprocess.run(command, capture_output=True, text=True)
    return done.returncode, done.stdout + done.stderr


@pytest.mark.parametrize("version", ["10.2.1", "11.0"])
@pytest.mark.parametrize("policy", ["IBGP-IN", "none"])
def test_frr_accepts_each_file(policy, version):
    inventory = WITH_PREFIXES.replace("10.2.1", version)
    inventory = inventory.replace("IBGP-IN", policy).replace("[IBGP]", "[IBGP, 192.0.2.99]")
    inventory = inventory.replace("198.51.100.48/28", "198.51.100.48/28, 203.0.113.1/32")
    inventory = inventory.replace("sid_index: 7}", "sid_index: 7, color: 4294967295}")
    plan = write_plan(removed=[("London", "Lyon", "Milan"), ("Madrid", "Lyon", "Paris")])
    results = [dry_run(text) for text in exported("frr", inventory, plan).values()]
    assert results == 12 * [(0, "")]  # for two head-ends and four stops, with their removals


def test_frr_accepts_odd_names():
    assert dry_run("".join(exported_ring("frr", ODD_NAMES).values())) == (0, "")


@pytest.mark.parametrize(
    ("good", "bad"),
    [
        ("label 16004", "label 2000000"),
        ("endpoint 192.0.2.4", "endpoint Paris"),
        ("192.0.2.4 color 100", "192.0.2.4 color blue"),
        (" traffic-eng\n", ""),
    ],
)
def test_the_dry_run_rejects_bad_configuration(good, bad):
    _, complaint = dry_run(exported()["London-1.conf"].replace(good, bad))
    assert "Unknown command" in complaint
