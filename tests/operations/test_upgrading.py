import re
import shutil

import pytest
from ruamel.yaml import YAML

from tests.helpers import ROOT, TINY, run_enero
from tests.test_stored_formats import SAMPLES
from tests.workspaces import STAGES, shell, stages_in

pytestmark = pytest.mark.long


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
