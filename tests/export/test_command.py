import os
from pathlib import Path

import pytest

from enero import InputError, export_plan
from tests.export.exporting import INVENTORY, TUNNELS, exported, of_head_ends, write_plan
from tests.helpers import ROOT, run_enero


def test_the_manuals_example_is_exported_without_the_compiler():
    write_plan([("London", "Lyon", "Paris")])
    options = "--to", "frr", "--inventory", ROOT / "examples/inventory.yaml", "-o", "config"
    timing = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    done = run_enero("export", "plan.json", *options, env=timing)
    assert "enero.export" in done.stderr and "numba" not in done.stderr
    manual = (ROOT / "docs/reference/routers.md").read_text()
    assert f"```text\n{Path('config/London-1.conf').read_text()}```" in manual


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--to frr", "Give --to, --inventory and -o together"),
        ("-o out --template new.yaml", "--template FILE alone"),
        ("--to ios-xr --inventory inventory.yaml -o out", "Did you mean 'iosxr'?"),
        ("--to frr --inventory inventory.yaml -o plan.json", "This is a file"),
        ("--to frr --inventory inventory.yaml -o plan.json/out", "a place that can be written"),
        ("--template inventory.yaml", "will not overwrite"),
    ],
)
def test_bad_input_exits_with_one_message(arguments, message):
    exported(plan=write_plan([("London", "Lyon", "Paris")]))
    done = run_enero("export", "plan.json", *arguments.split())
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert message in done.stderr


@pytest.mark.parametrize(
    ("plan", "message"),
    [
        ({"tunnels": [("London", "Paris")]}, "tunnel 1: Its via is empty"),
        ({"tunnels": [("London", "Paris", "Paris")]}, "distinct nodes"),
        ({"tunnels": TUNNELS * 2}, "tunnel 3: Its demand is listed already"),
        ({"removed": TUNNELS}, "changes: The demand .* is listed already"),
        ({"changes": 5}, "Its changes is 5. Give keys"),
    ],
)
def test_a_bad_plan_is_refused(plan, message):
    with pytest.raises(InputError, match=message):
        exported(plan=write_plan(**plan))


def test_a_plan_for_single_paths_is_refused_but_can_be_taken_out():
    with pytest.raises(InputError, match="Plan with --routing ecmp"):
        exported(plan=write_plan(routing="single"))
    assert exported(plan=write_plan([], removed=TUNNELS, routing="single"))


def test_a_template_cannot_be_deployed():
    export_plan(write_plan(), template=Path("blank.yaml"))
    with pytest.raises(InputError, match="Nothing gives sid_index"):
        exported(inventory=Path("blank.yaml").read_text())


def test_an_earlier_export_moves_aside_with_the_users_edits(capsys):
    first = exported()
    assert exported() == first
    edited = first["London-1.conf"] + "! reviewed\n"
    Path("out/London-1.conf").write_text(edited)
    Path("out/notes.conf").write_text("mine")
    files = exported(plan=write_plan([("Madrid", "Lyon", "Paris")]))
    assert files.pop("superseded/1/London-1.conf") == edited
    assert files.pop("superseded/1/remove/London-1.conf") == first["remove/London-1.conf"]
    assert sorted(of_head_ends(files)) == ["Madrid-14.conf", "notes.conf", "remove/Madrid-14.conf"]
    assert "no file for London-1" in capsys.readouterr().err
    emptied = exported(plan=write_plan([]))
    assert [name for name in emptied if "superseded" not in name] == ["notes.conf"]


def test_a_file_of_the_users_is_never_overwritten():
    Path("London-1.conf").write_text("mine")
    with pytest.raises(InputError, match="enero did not write this file"):
        exported(folder=".")
    assert Path("London-1.conf").read_text() == "mine"


def test_it_repeats_the_plans_warnings_and_marks_invented_traffic():
    run_enero("optimize", ROOT / "examples/backbone.graph", "gravity", "-o", "plan.json")
    arguments = "--to", "frr", "--inventory", ROOT / "examples/inventory.yaml", "-o", "out"
    done = run_enero("export", "plan.json", *arguments)
    assert "Note: From the plan: The traffic is invented" in done.stderr
    assert done.stderr.splitlines()[-1].startswith("Note: This plan was made for invented")
    files = [path for path in Path("out").glob("*.conf") if ".sid" not in path.suffixes]
    assert files and all("made for invented traffic" in path.read_text() for path in files)


@pytest.mark.parametrize(
    ("tunnel", "partial", "two"),
    [
        (("London", "Lyon", "Paris"), True, False),
        (("Paris", "Lyon", "Milan", "Bern"), False, True),
    ],
)
def test_it_says_where_routers_may_not_do_what_was_planned(tunnel, partial, two, capsys):
    nodes = {"London": "", "Lyon": "", "Milan": "", "Bern": "", "Paris": "prefixes: [10.0.0.0/8]"}
    inventory = INVENTORY.partition("nodes:")[0] + "nodes:\n"
    for number, (name, more) in enumerate(nodes.items(), start=1):
        inventory += f"  {name}: {{loopback: 192.0.2.{number}, sid_index: {number}, {more}}}\n"
    exported(inventory=inventory, plan=write_plan([tunnel]))
    notes = capsys.readouterr().err
    assert ("'prefixes' steers only part of those to 'Paris'" in notes) == partial
    assert ("Policies that need S-BFD, and have none: 1." in notes) == two
