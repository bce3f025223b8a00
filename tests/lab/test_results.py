"""What needs no virtual machine: a stored result in the report, and input that is refused."""

import json
from pathlib import Path

import pytest

import enero
from tests.helpers import ROOT
from tests.lab.cases import FILES
from tests.lab.test_rehearsal import write_small_case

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
