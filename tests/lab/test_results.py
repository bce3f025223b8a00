"""What needs no virtual machine: a stored result in the report, and input that is refused."""

import json
from pathlib import Path

import pytest

import enero
from enero.lab.folder import start_folder
from enero.model.notes import has_note
from tests.helpers import ROOT
from tests.lab.cases import FILES
from tests.lab.test_rehearsal import LINKS, write_small_case

STORED = ROOT / "tests/samples/later/lab-result.json"


def test_a_stored_result_opens_in_the_report_of_its_own_plan():
    write_small_case("e", "d")
    page = enero.report(*FILES, lab=STORED).html
    assert "In a lab of 5 routers with FRR 10.3" in page and "Failure of node b" in page
    assert "did not hold" not in page
    write_small_case("c", "d")
    with pytest.raises(enero.InputError, match="the lab of another plan"):
        enero.report(*FILES, lab=STORED)
    with pytest.raises(enero.InputError, match="no result of `enero lab`"):
        Path("other.json").write_text('{"format": 1, "rounds": [{}]}')
        enero.report(*FILES, lab="other.json")


def test_a_round_that_lost_packets_is_an_objection():
    write_small_case("e", "d")
    document = json.loads(STORED.read_text())
    document["rounds"][1] |= {"agrees": False, "wrong_at": ["<d>"], "packets_lost": 8000}
    Path("lost.json").write_text(json.dumps(document))
    page = enero.report(*FILES, lab="lost.json").html
    assert "8,000 were lost, and the plan says 0. They differ at &lt;d&gt;." in page
    assert "Ready" in enero.report(*FILES, lab=STORED).html and "Ready" not in page


def test_the_report_repeats_the_labs_own_warnings_and_notices_other_traffic():
    write_small_case("e", "d")
    document, other = json.loads(STORED.read_text()), "The lab had another topology or traffic"
    document["notes"].append({"code": "hold-time", "severity": "warning", "text": "It <waited>."})
    Path("warned.json").write_text(json.dumps(document))
    page = enero.report(*FILES, lab="warned.json").html
    assert "<li>It &lt;waited&gt;.</li>" in page and other not in page
    assert page.count("The IGP weights were read") == 1
    write_small_case("e", "d", demands={("a", "d"): 1.234})
    assert other in enero.report(*FILES, lab=STORED).html


def test_an_earlier_lab_moves_aside_and_a_users_file_is_never_overwritten():
    Path("database.txt").write_text("mine")
    with pytest.raises(enero.InputError, match=r"database\.txt: No lab wrote this"):
        start_folder(Path(), "steps", {})
    assert [x.read_text() for x in Path().iterdir()] == ["mine"]

    start_folder(lab := Path("lab"), "steps", {Path("a.conf"): "old"})
    (lab / "result.json").write_text("agrees")
    start_folder(lab, "steps", {Path("b.conf"): "new"})
    assert {x.relative_to(lab).as_posix() for x in lab.rglob("*.*")} == {
        *("loaded/b.conf", "loaded/rollout.txt"),
        *(f"superseded/1/{x}" for x in ("result.json", "loaded/a.conf", "loaded/rollout.txt")),
    }


def test_a_network_in_two_parts_is_refused():
    write_small_case("e", "d", links=[*LINKS, ("x", "y", 10, 10)])
    with pytest.raises(enero.InputError, match="no path leads from 'a' to 'x'"):
        enero.rehearse(*FILES)


def test_frr_drains_parallel_links_only_all_together():
    def drains(*down):
        plan = enero.optimize(*FILES[:2], down=down)
        found = enero.rollout(
            *FILES[:2], plan, to="frr", inventory="inventory.yaml", output=down[0]
        )
        return len(list(Path(down[0]).glob("drain/*"))), has_note(found.notes, "no-drain-file")

    write_small_case("e", "d", links=[*LINKS, LINKS[0]])
    inventory = json.loads(Path("inventory.yaml").read_text()) | {"wide_metrics": True}
    inventory["nodes"]["a"]["interfaces"] = {"b (link 0)": "eth1", "b (link 12)": "eth2"}
    inventory["nodes"]["b"]["interfaces"] = {"a (link 1)": "eth1", "a (link 13)": "eth2"}
    Path("inventory.yaml").write_text(json.dumps(inventory))
    assert (drains("a - b"), drains("link 0")) == ((4, False), (0, True))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"to": "junos"}, "A lab cannot run 'junos'"),
        ({"debian": "../x"}, "is no release"),
        ({"debian": "absent"}, "sudo apt install qemu-system-x86"),
    ],
)
def test_what_cannot_run_is_refused_before_anything_starts(options, message, monkeypatch):
    write_small_case("e", "d")
    monkeypatch.setenv("PATH", "")
    with pytest.raises(enero.InputError, match=message):
        enero.rehearse(*FILES, **options)
