import re
import shutil

import pytest
from ruamel.yaml import YAML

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
    run_enero("init", workspace)
    for folder in ("flows", "data"):
        shutil.rmtree(workspace / folder)
    shell(workspace, "tar", "xzf", SAMPLES / "workspace.tar.gz")
    values = YAML(typ="safe").load(workspace / "params.yaml")
    for name, value in (TINY | {"train.iterations": 6}).items():
        section, key, *_ = name.split(".")
        if key in values[section] and name.count(".") == 1:
            values[section][key] = value
    YAML().dump(values, workspace / "params.yaml")
    assert stages_in(shell(workspace, "dvc", "repro")) == STAGES
    model = (workspace / "models/policy.npz").read_bytes()

    guide = (ROOT / "docs/operations.md").read_text()
    shell(workspace, "bash", "-c", re.search(r"enero init \.\./fresh.*", guide)[0])
    assert "from iteration 6 of 6" in shell(workspace, "dvc", "repro")
    assert (workspace / "models/policy.npz").read_bytes() == model
