import json
from pathlib import Path

import pytest

import enero
from tests.helpers import ROOT, run_enero, square

TUNNEL = {"source": "a", "destination": "d", "via": ["c"]}


@pytest.mark.parametrize(
    ("more", "message"),
    [
        (
            {"tunnels": [TUNNEL | {"share": 0.5}]},
            "tunnel 1: A plan of format 1 has no shares",
        ),
        ({"metric_changes": []}, "no key 'metric_changes'"),
        ({"Routing": "single"}, "Did you mean 'routing'"),
        ({"changes": {"remove": [], "removed": []}}, "changes: .* 'removed'"),
        ({"changes": {"remove": [], "add": [{"colour": 1}]}}, "add 1: .* 'colour'"),
        ({"links": [{"metric": 1}]}, "link 0: .* 'metric'"),
        ({"protection": {"nodes": 1}}, "protection: .* 'nodes'"),
        ({"tunnels": [TUNNEL | {"via": ["A"]}]}, "names a node twice"),
        ({"tunnels": [TUNNEL, TUNNEL | {"source": "A"}]}, "tunnel 2: Its demand has a tunnel"),
    ],
)
def test_what_could_be_misread_is_refused(more, message):
    with pytest.raises(enero.InputError, match=message):
        enero.optimize(*square(), from_plan={"format": 1, "tunnels": [TUNNEL], **more})


@pytest.mark.parametrize("command", ["failures", "report", "export"])
def test_every_command_refuses_an_unknown_or_repeated_key(command, square_files):
    inventory = "--to", "frr", "--inventory", ROOT / "examples/inventory.yaml", "-o", "out"
    arguments = ("plan.json", *inventory) if command == "export" else (*square_files, "plan.json")
    text = json.dumps({"format": 1, "tunnels": [TUNNEL | {"colour": 5}]})
    for plan, message in (
        (text, "no key 'colour'"),
        (text.replace("colour", "via"), "comes twice"),
    ):
        Path("plan.json").write_text(plan)
        done = run_enero(command, *arguments)
        assert done.returncode == 2 and message in done.stderr


def test_a_report_repeats_that_the_plans_traffic_was_invented(square_files):
    graph, demands = square_files
    run_enero("optimize", graph, "gravity", "-o", "plan.json")
    for traffic, whose in (("gravity", "on this page"), (demands, "that the plan was made for")):
        done = run_enero("report", graph, traffic, "plan.json")
        assert done.stderr.count("The traffic is invented") == 1
        assert f"The traffic {whose} is invented" in Path("report.html").read_text()
