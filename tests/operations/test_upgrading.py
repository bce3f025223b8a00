import json
import shutil

import pytest
from ruamel.yaml import YAML

from enero.pipeline.template import template_files
from enero.settings import load_settings
from tests.helpers import ROOT, TINY, run_enero
from tests.test_stored_formats import SAMPLES
from tests.workspaces import QUICK, STAGES, new_workspace, shell, stages_in


@pytest.fixture
def released(tmp_path):
    """A workspace with the flows, stages and deployments that the first release's `init` wrote."""
    compare = {"cpu_seconds": 2, "seeds": [1], "entries": {"price": {"agent.name": "price"}}}
    workspace = new_workspace(tmp_path / "old", **QUICK, compare=compare)
    shutil.rmtree(workspace / "flows")
    shell(workspace, "tar", "xzf", SAMPLES / "flows.tar.gz")
    return workspace


def as_released(workspace, release):
    files = json.loads((ROOT / f"enero/pipeline/released/{release}.json").read_text())["files"]
    for name, text in files.items():
        (workspace / name).parent.mkdir(parents=True, exist_ok=True)
        (workspace / name).write_text(text)
    shell(workspace, "git", "init")
    shell(workspace, "dvc", "init")
    return workspace


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


@pytest.mark.parametrize("release", ["ffc1ba1", "a105d46"])
def test_an_upgrade_gives_a_new_workspaces_files_and_keeps_edits(tmp_path, release):
    workspace = as_released(tmp_path / "old", release)
    edits = {
        "dvc.yaml": ("title: Validation gap", "title: Ours"),
        "prefect.yaml": ("0 2 * * *", "0 5 * * *"),
        ".gitignore": ("/.enero/\n", "/.enero/\n/notes\n"),
    }
    for name, change in edits.items():
        edit(workspace / name, *change)
    edit(workspace / "params.yaml", "seed: 9", "seed: 4  # ours")
    before = (workspace / "params.yaml").read_text()
    done = run_enero("init", workspace, "--upgrade")
    assert done.returncode == 0, done.stderr
    fresh = template_files()
    for name in fresh.keys() - {"params.yaml"}:
        assert (workspace / name).read_text() == fresh[name].replace(*edits.get(name, ("", "")))
    assert {f"flows/{x.name}" for x in workspace.glob("flows/*.py")} <= fresh.keys()
    assert (workspace / "params.yaml").read_text().startswith(before)
    assert load_settings(workspace / "params.yaml").sweep.space
    assert run_enero("init", workspace, "--upgrade").stdout == "It is up to date.\n"


def test_an_edit_that_conflicts_stays_and_goes_on_working(tmp_path):
    workspace = as_released(tmp_path / "old", "ffc1ba1")
    edit(workspace / "flows/train.py", "write_json(METRICS", "write_json(METRICS / 'ours'")
    own = (workspace / "flows/train.py").read_text()
    done = run_enero("init", "--upgrade", cwd=workspace)
    assert done.returncode == 1 and "flows/train.py: not changed" in done.stdout
    assert (workspace / "flows/train.py").read_text() == own
    assert (workspace / "flows/train.py.new").read_text() == template_files()["flows/train.py"]
    assert not (workspace / "flows/cluster.py").exists()
    shell(workspace, "python", "-c", "import flows.train")


def test_only_a_workspace_is_upgraded(tmp_path):
    assert "no workspace" in run_enero("init", "--upgrade").stderr
    assert "checkout of enero" in run_enero("init", ROOT, "--upgrade").stderr
    assert not any(tmp_path.iterdir())


def test_all_that_the_released_flows_and_served_model_import_is_there(released):
    modules = [f"flows.{path.stem}" for path in released.glob("flows/[a-z]*.py")]
    assert len(modules) == 11
    served = "from enero.formats.inputs import as_topology"
    shell(released, "python", "-c", f"import {', '.join(modules)}; {served}")


@pytest.mark.long
def test_every_released_flow_runs(released):
    retrain = "from flows.scheduled import retrain; retrain()"
    assert "models:/enero/1: **promoted**" in shell(released, "python", "-c", retrain)
    assert "price, seed 1, is models:/enero/" in shell(released, "python", "-m", "flows.compare")


@pytest.mark.long
def test_a_workspace_of_the_first_release_runs_before_and_after_its_upgrade(tmp_path):
    workspace = tmp_path / "old"
    as_released(workspace, "ffc1ba1")
    values = YAML(typ="safe").load(workspace / "params.yaml")
    for name, value in (TINY | {"train.iterations": 6}).items():
        section, key, *_ = name.split(".")
        if key in values[section] and name.count(".") == 1:
            values[section][key] = value
    YAML().dump(values, workspace / "params.yaml")
    assert stages_in(shell(workspace, "dvc", "repro")) == STAGES
    model = (workspace / "models/policy.npz").read_bytes()

    assert run_enero("init", "--upgrade", cwd=workspace).returncode == 0
    assert "from iteration 6 of 6" in shell(workspace, "dvc", "repro")
    assert (workspace / "models/policy.npz").read_bytes() == model
    assert "same as those of models:/enero/1" in shell(workspace, "enero", "remake", "1")
