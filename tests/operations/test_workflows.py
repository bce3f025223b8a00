"""The GitHub workflows, of this project and of a new workspace."""

import json
import re
import shutil
import sys
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from enero.pipeline import template
from enero.support.version import full_version
from tests.helpers import ROOT, run_enero
from tests.workspaces import shell


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ci") / "new"
    assert run_enero("init", folder).returncode == 0
    return folder


def steps_of(workspace):
    workflow = YAML(typ="safe").load(workspace / ".github/workflows/model.yml")
    return {step.get("name"): step for step in workflow["jobs"]["model"]["steps"]}


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not installed")
def test_actionlint_accepts_them(workspace):
    for folder in (ROOT, workspace):
        assert shell(folder, "actionlint", *folder.glob(".github/workflows/*.yml")) == ""


def test_a_workspace_pins_the_enero_that_made_it(workspace):
    pinned = YAML(typ="safe").load(workspace / ".github/workflows/model.yml")["env"]
    assert pinned["ENERO_VERSION"] == run_enero("--version").stdout.strip() == full_version()
    assert "THE_SOURCE" not in pinned["ENERO_SOURCE"]
    assert shell(workspace, "git", "status", "--porcelain") == ""


@pytest.mark.parametrize(
    ("remote", "source"),
    [
        ("https://me:secret@example.org/a/enero.git", "git+https://example.org/a/enero.git@"),
        ("git@example.org:a/enero.git", "git+https://example.org/a/enero.git@"),
        ("/home/me/enero", None),
        ("https://example.org/a'}}", None),
    ],
)
def test_the_pinned_source_is_public_and_holds_no_password(tmp_path, monkeypatch, remote, source):
    shell(tmp_path, "git", "init")
    shell(tmp_path, "git", "commit", "--allow-empty", "--message", "First")
    shell(tmp_path, "git", "remote", "add", "origin", remote)
    (record := tmp_path / "enero-9.dist-info").mkdir()
    (record / "direct_url.json").write_text(json.dumps({"url": tmp_path.as_uri(), "dir_info": {}}))
    monkeypatch.syspath_prepend(tmp_path)
    commit = shell(tmp_path, "git", "rev-parse", "HEAD").strip()
    assert template.installed_from() == (source + commit if source else "")


def test_the_summary_sets_a_change_beside_main_or_stands_alone(tmp_path):
    for side, gap in {"base": 0.05, "new": 0.03}.items():
        (reports := Path(side, "reports/evaluation")).mkdir(parents=True)
        (reports / "learning.csv").write_text(f"iteration,validation/gap\n0,0.5\n2,{gap}\n")
        Path(side, "metrics").mkdir()
        Path(side, "metrics/evaluate.json").write_text(json.dumps({"heldout": {"gap/policy": gap}}))
    summary = shell(tmp_path, sys.executable, ROOT / ".github/summary.py", "base", "new")
    assert "| `heldout/gap/policy` | 5.00% | 3.00% | -2.00 points |" in summary
    assert re.findall("line .*", summary) == ["line [50.0, 5.0]", "line [50.0, 3.0]"]
    alone = shell(tmp_path, sys.executable, ROOT / ".github/summary.py", "failed", "new")
    assert "|  | 3.00% |  |" in alone and alone.count("line [") == 1


@pytest.mark.long
def test_a_workspaces_jobs_run(workspace, tmp_path):
    for side in ("base", "new"):
        shell(tmp_path, "git", "clone", workspace, side)
    parameters, summary = tmp_path / "new/params.yaml", tmp_path / "summary.md"
    parameters.write_text(parameters.read_text().replace("seed: 9", "seed: 10"))
    variables = {"GITHUB_STEP_SUMMARY": str(summary), "MLFLOW_TRACKING_URI": "", "SHELL": "/bin/sh"}
    variables["RUNNER_TEMP"] = str(tmp_path)

    def run(name):
        step = steps_of(workspace)[name]
        folder = tmp_path / step.get("working-directory", ".")
        shell(folder, "bash", "-e", "-c", step["run"], **variables)

    for name in ("Run main", "Run this change", "Compare them"):
        run(name)
    assert re.search(r"`heldout/gap/igp` .* \+0.00 points", summary.read_text())
    assert re.search(r"`heldout/gap/untrained` .* [+-](?!0.00)", summary.read_text())
    assert summary.read_text().count("line [") == 4
    shell(tmp_path / "new", "dvc", "remote", "add", "--default", "ours", tmp_path / "remote")
    run("Retrain")
    assert "    Next:" in summary.read_text() and any(tmp_path.glob("remote/files/md5/*"))
