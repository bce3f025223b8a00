import csv
import json
import re
import shutil
from pathlib import Path

import pytest
from prometheus_client.parser import text_string_to_metric_families

import enero
from tests.helpers import ROOT, run_enero, shared
from tests.project.conftest import LINKS, write_project, write_traffic


def reasons():
    return [note.code for note in enero.check().reasons]


def test_check_exits_by_what_must_be_done(small):
    write_project('name: say "hi"')
    done = run_enero("check", "--prometheus", "enero.prom")
    assert done.returncode == 3 and "Intact   120.0% (target 100%) on a -> b" in done.stdout
    families = text_string_to_metric_families(Path("enero.prom").read_text())
    samples = {x.name.removeprefix("enero_check_"): x.samples[0] for x in families}
    assert [samples[x].value for x in ("must_act", "mlu", "worst_failure")] == [1, 1.2, 1.2]
    assert samples["mlu"].labels == {"network": 'say "hi"'}
    write_traffic("day2.csv", 9)
    assert run_enero("check").returncode == 0
    assert run_enero("check", "--failure-target", "0.85", "--target-mlu", "1").returncode == 3


@pytest.mark.parametrize(("large", "said"), [(0, "no traffic at all"), (1e-7, "unit")])
def test_traffic_that_would_meet_any_target_is_bad_input(large, said, small):
    write_traffic("day2.csv", large, large)
    with pytest.raises(enero.InputError, match=said):
        enero.check()


def test_a_choice_is_recorded_with_its_history_and_can_be_taken_back(small):
    write_project("vendor: junos")
    answer = enero.plan(ticket="=CHG-1")
    keep, fewest, _ = answer.rows()
    assert (keep["mlu"], keep["meets_targets"], answer.advised) == (1.2, False, "fewest")
    assert [fewest[x] for x in ("changes", "mlu", "worst_failure", "added_delay")] == [
        1,
        0.6,
        1.2,
        2,
    ]
    assert reasons() == ["target-mlu"]
    enero.accept()
    assert reasons() == []
    shutil.rmtree("plans")
    assert Path("state/history/1/config/back/a-1.set").exists()
    assert enero.plan().advised == "keep"
    enero.accept(".", "state/history/1/before.json")
    assert reasons() == ["target-mlu"]
    rows = csv.DictReader(Path("state/history/log.csv").read_text().splitlines())
    assert [(x["ticket"], x["tunnels"], x["changes"]) for x in rows] == [
        ("'=CHG-1", "1", "1"),
        ("", "0", "1"),
    ]


def test_only_a_plan_from_the_recorded_state_is_accepted(small):
    enero.plan()
    Path("mine.json").write_text(
        '{"format": 1, "tunnels": [{"source": "b", "destination": "d", "via": ["c"]}]}'
    )
    enero.accept(".", "mine.json")
    with pytest.raises(enero.InputError, match="starts from another state"):
        enero.accept(".", "fewest")
    enero.plan()
    enero.accept(".", "fewest")
    tunnels = enero.read_plan("state/deployed.json").tunnels
    assert [(x.source, x.foreign) for x in tunnels] == [("a", False), ("b", True)]
    with pytest.raises(enero.InputError, match="deployed already"):
        enero.accept(".", "fewest")
    assert sorted(path.name for path in Path("plans").iterdir()) == ["1", "2"]


def test_a_target_out_of_reach_exits_with_3_and_says_why(small):
    done = run_enero("plan", "--target-mlu", "0.1")
    assert done.returncode == 3 and "no routing gets below" in done.stdout
    assert "Not ready" in Path("plans/1/knee/report.html").read_text()


def test_check_sees_links_that_changed_and_tunnels_that_broke(small):
    enero.plan()
    enero.accept()
    Path("links.csv").write_text(LINKS.replace("b,c,20,5", "b,c,40,6"))
    assert enero.check().compared["links-changed"][0] == (
        "b -> c has capacity 4e+10 (was 2e+10) and metric 6 (was 5)"
    )
    enero.accept(".", "keep")
    assert reasons() == []
    write_project("constraints: {never_via: [c]}")
    assert reasons() == ["forbidden-tunnels"]
    write_project()
    Path("links.csv").write_text(re.sub(r"\bc,", "e,", LINKS))
    assert reasons() == ["target-mlu", "broken-tunnels", "links-changed"]
    assert enero.plan().choices["fewest"].plan.tunnels[0].via == ("e",)


def test_the_topology_may_be_saved_before_or_after_a_metric_changes(small):
    write_project("max_metric_changes: 1", "max_tunnels: 0", "vendor: frr")
    change = enero.plan().choices["fewest"].plan.metric_changes[0]
    assert list(Path("plans/1/fewest/config/metrics").glob("*.conf"))
    enero.accept()
    assert reasons() == [] and "metrics-unconfirmed" in [x.code for x in enero.check().notes]

    def set_metric(metric):
        rows = [line.split(",") for line in LINKS.splitlines()]
        for row in (x for x in rows if {*x[:2]} == {change.source, change.destination}):
            row[3] = str(metric)
        Path("links.csv").write_text("\n".join(map(",".join, rows)))

    set_metric(change.after)
    assert reasons() == [] and "metrics-unconfirmed" not in [x.code for x in enero.check().notes]
    set_metric(change.after + 77)
    assert "links-changed" in reasons()


def test_check_compares_the_counters_with_the_deployed_state(small):
    write_traffic("day2.csv", 8)
    write_project("measured: loads.csv")
    links = "ab", "bd", "ac", "cd", "bc"
    for loads, expected in (((8, 10, 0, 0, 0), []), ((0, 2, 8, 8, 0), ["counters-differ"])):
        rows = (f"{a},{b},{x}\n{b},{a},0" for (a, b), x in zip(links, loads, strict=True))
        Path("loads.csv").write_text("\n".join(["router,neighbour,out (Gbps)", *rows]))
        assert reasons() == expected


def test_a_stored_project_opens():
    shutil.copytree(ROOT / "tests/samples/project-1", "project")
    answer = enero.check("project")
    assert (answer.must_act, answer.figures()["mlu"], answer.figures()["links_changed"]) == (
        False,
        0.6,
        0,
    )
    with pytest.raises(enero.InputError, match="deployed already"):
        enero.accept("project")


@pytest.mark.long
def test_three_weeks_of_a_realistic_backbone():
    folder = shared("cases/backbone")
    for name in ("isis.txt", "links.csv", "week1.csv"):
        shutil.copyfile(folder / name, name)
    enero.start("isis.txt", "week1.csv", capacities="links.csv", target_mlu=0.5, failure_target=0.9)
    for name in ("week1.csv", "week2.csv", "week3.csv"):
        shutil.copyfile(folder / name, name)
        if enero.check().must_act:
            answer = enero.plan(max_changes=8)
            assert answer.meets_targets
            enero.accept()
        assert not enero.check().must_act
    record = json.loads(Path("state/deployed.json").read_text())
    assert record["tunnels"] and not any("-er" in x["via"][0] for x in record["tunnels"])
