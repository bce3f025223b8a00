import sys

import pytest

from enero.support.version import full_version
from tests.helpers import ROOT
from tests.workspaces import QUICK, STAGES, set_parameters, shell, stages_in

pytestmark = pytest.mark.long
FILES = ROOT / "examples/links.csv", ROOT / "examples/traffic.csv"


def install(folder, requirement):
    """Returns what runs a command of that environment alone."""
    shell(folder, "uv", "venv", "--python", sys.executable, "own")
    pins = "--constraint", ROOT / "requirements.txt"
    shell(folder, "uv", "pip", "install", "--python", "own", *pins, requirement)
    variables = {"PATH": f"{folder}/own/bin:/usr/bin:/bin", "PYTHONPATH": ""}
    return lambda *command, cwd=folder, status=0: shell(cwd, *command, status=status, **variables)


def test_from_git_it_plans_and_exports_with_no_heavy_package(tmp_path):
    run = install(tmp_path, f"git+file://{ROOT}")
    assert "2.1042 -> " in run("enero", "optimize", *FILES, "--target-mlu", "1", "-o", "plan.json")
    run("enero", "report", *FILES, "plan.json")
    inventory = ROOT / "examples/inventory.yaml"
    run("enero", "export", "plan.json", "--to", "frr", "--inventory", inventory, "-o", "config")
    installed = {path.name for path in tmp_path.glob("own/lib/*/site-packages/*")}
    assert "enero" in installed
    assert not installed & {"tensorflow", "prefect", "mlflow", "dvc", "great_expectations", "flows"}
    for command in (
        ["init", "new"],
        ["ui"],
        ["sweep"],
        ["import-model", "ckpt_ACT-1", "-o", "model.npz"],
        ["schedule"],
        ["models"],
        ["remake", "1"],
        ["rollback"],
        ["adapt", *FILES],
        ["evaluate", *FILES],
    ):
        assert "pip install '.[pipeline]'" in run("enero", *command, status=2)


def test_from_a_wheel_a_new_workspace_runs_the_pipeline(tmp_path):
    shell(tmp_path, "uv", "build", "--wheel", "--out-dir", ".", ROOT)
    (wheel,) = tmp_path.glob("*.whl")
    run, workspace = install(tmp_path, f"{wheel}[pipeline]"), tmp_path / "workspace"
    run("enero", "init", workspace)
    assert (workspace / "prefect.yaml").is_file()
    assert run("enero", "--version").strip() == full_version()
    set_parameters(workspace, **QUICK)
    assert stages_in(run("dvc", "repro", cwd=workspace)) == STAGES
    assert "champion" in run("enero", "models", cwd=workspace)
