"""All five stages through DVC, in a new workspace. The tests share it, and run in order."""

import json
import re
import shutil
import sys
from contextlib import suppress
from pathlib import Path

import pandas as pd
import psutil
import pytest
from ruamel.yaml import YAML

from enero.datasets.store import SPLITS, split_hash
from enero.tracking.registry import Registry
from enero.tracking.store import open_client
from tests.helpers import ROOT, find_program, run_enero
from tests.workspaces import (
    PROXY,
    STAGES,
    ask,
    background,
    check_behind_proxy,
    fetch,
    free_port,
    is_alive,
    new_workspace,
    set_parameters,
    shell,
    stages_in,
    wait_for,
)

pytestmark = pytest.mark.slow


def reproduce(workspace, status=0, login_shell="/bin/sh", **changes):
    set_parameters(workspace, **changes)
    output = shell(workspace, "dvc", "repro", status=status, SHELL=login_shell)
    return stages_in(output), output


def runs(workspace):
    client = open_client(workspace / ".enero")
    return client.search_runs([client.get_experiment_by_name("enero").experiment_id])


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    folder = tmp_path_factory.mktemp("smoke") / "my workspace"
    assert run_enero("init", folder).returncode == 0
    set_parameters(folder)
    assert stages_in(shell(folder, "python", "-m", "flows.repro")) == STAGES
    return folder


def test_smoke_run_ends_with_a_champion_that_plans(workspace, square_files):
    metrics = json.loads((workspace / "metrics/evaluate.json").read_text())["heldout"]
    assert metrics["gap/policy"] < metrics["gap/untrained"] <= metrics["gap/igp"]
    assert (workspace / "reports/data_docs/index.html").is_file()
    script = (
        "import enero, sys; plan = enero.optimize(*sys.argv[1:], method='policy');"
        "heavy = {'mlflow', 'prefect', 'tensorflow', 'great_expectations'};"
        "print(plan.model, heavy & set(sys.modules))"
    )
    output = shell(workspace, sys.executable, "-c", script, *square_files)
    assert output == "models:/enero/1 (champion) set()\n"


def test_the_verdict_reads_the_same_everywhere(workspace):
    verdict = json.loads((workspace / "metrics/promote.json").read_text())["verdict"]
    gain = json.loads((workspace / "metrics/headline.json").read_text())["heldout"]["plan_gain"]
    assert f"a gain of {gain:+.2%} (95% interval " in verdict
    assert (workspace / ".enero/pipeline.log").read_text().count(verdict) == 2  # both stages
    assert (
        open_client(workspace / ".enero").get_model_version("enero", "1").tags["verdict"] == verdict
    )
    card = shell(workspace, "enero", "models", "1")
    assert verdict in card and verdict in shell(workspace, "enero", "models")
    assert "| under 50 nodes, " in card


def test_mlflow_has_the_lineage_of_the_run_and_its_version(workspace):
    client, (run,) = open_client(workspace / ".enero"), runs(workspace)
    run = client.get_run(run.info.run_id)
    inputs = {x.dataset.name: x.dataset.digest for x in run.inputs.dataset_inputs}
    assert inputs == {split: split_hash(workspace / "data" / split) for split in SPLITS}
    assert run.data.tags["git.commit"] == shell(workspace, "git", "rev-parse", "HEAD").strip()
    assert run.data.tags["enero.version"] == (workspace / "enero-version.txt").read_text().strip()
    assert "system/cpu_utilization_percentage" in run.data.metrics
    kept = Path(client.download_artifacts(run.info.run_id, "evaluation/recipe"))
    assert (kept / "params.yaml").read_text() == (workspace / "params.yaml").read_text()
    locks = [YAML(typ="safe").load(folder / "dvc.lock")["stages"] for folder in (kept, workspace)]
    assert locks[0]["train"] == locks[1]["train"] and "evaluate" not in locks[0]

    model = client.get_logged_model(run.outputs.model_outputs[0].model_id)
    assert model.artifact_location == client.get_model_version("enero", "1").source
    scores = {x.key: (x.value, x.dataset_digest) for x in model.metrics}
    gap = json.loads((workspace / "metrics/evaluate.json").read_text())["heldout"]["plan_gap/full"]
    assert scores["heldout/plan_gap/full"] == (gap, inputs["heldout"])
    assert len(client.get_metric_history(run.info.run_id, "heldout/plan_gap/full")) == 1
    card = shell(workspace, "enero", "models", "1")
    assert f"| **Plans with this model** | {gap:.2%} |" in card and ": promoted." in card


def test_the_stages_prefect_server_ends_with_its_command(workspace):
    with suppress(psutil.NoSuchProcess):
        server = psutil.Process(int((workspace / ".enero/prefect/server.pid").read_text()))
        assert wait_for(lambda: not is_alive(server), 30)


@pytest.mark.long
def test_only_what_changed_runs_again(workspace):
    assert reproduce(workspace)[0] == []
    assert reproduce(workspace, promote__topology_margin=0.05)[0] == ["promote"]
    assert reproduce(workspace)[0] == ["promote"]  # not replayed from DVC's run cache


def test_another_enero_puts_every_stage_out_of_date(workspace, tmp_path):
    shutil.copytree(ROOT / "enero", tmp_path / "enero", ignore=shutil.ignore_patterns("__py*"))
    for change, stale in (("", set()), ("# changed", set(STAGES))):
        with (tmp_path / "enero/search/solve.py").open("a") as file:
            file.write(change)
        shell(workspace, "dvc", "repro", "enero", PYTHONPATH=str(tmp_path))
        assert json.loads(shell(workspace, "dvc", "status", "--json")).keys() - {"enero"} == stale


@pytest.mark.long
def test_a_stage_runs_under_tcsh(workspace):
    tcsh = find_program("tcsh")
    assert reproduce(workspace, login_shell=tcsh, promote__topology_margin=0.04)[0] == ["promote"]


@pytest.mark.long
def test_raising_iterations_continues_the_same_run(workspace):
    stages, output = reproduce(workspace, train__iterations=13)
    assert stages == ["train", "evaluate", "promote"]
    assert "from iteration 12 of 13" in output
    (run,) = runs(workspace)
    client = open_client(workspace / ".enero")
    steps = [
        metric.step
        for name in ("imitation/regret", "ppo/kl")
        for metric in client.get_metric_history(run.info.run_id, name)
    ]
    assert sorted(steps) == list(range(1, 14))
    assert run.info.status == "FINISHED"
    assert {
        "heldout/plan_gain",
        "heldout/closed",
        "validation/gap",
        "speed/steps_per_second",
    } <= set(run.data.metrics)
    pictures = {file.path for file in client.list_artifacts(run.info.run_id, "evaluation")}
    assert {"evaluation/learning.png", "evaluation/heldout_gap.png"} <= pictures


@pytest.mark.long
def test_killing_dvc_ends_the_training_and_its_workers(tmp_path):
    changes = {"train__iterations": 10_000, "train__guide__topologies_per_iteration": 4}
    with background(new_workspace(tmp_path / "workspace", **changes), "dvc", "repro") as dvc:
        family = psutil.Process(dvc.pid)

        def workers():
            with suppress(psutil.Error):
                commands = [x.as_dict(["cmdline"]) for x in family.children(True)]  # zombies too
                return "spawn_main" in str(commands)

        assert wait_for(workers)
        started = family.children(recursive=True)
        family.kill()
        assert wait_for(lambda: not any(map(is_alive, started)), 30)


@pytest.mark.long
def test_an_experiment_in_a_copy_lands_in_the_same_store(workspace):
    shell(workspace, "git", "add", ".")
    shell(workspace, "git", "commit", "--message", "Baseline")
    changes = ["-S", "train.learning_rate=0.001", "-S", "train.iterations=2"]
    shell(workspace, "dvc", "exp", "run", "--temp", "--name", "slower", *changes)
    rates = {run.data.params["train.learning_rate"] for run in runs(workspace)}
    assert rates == {"0.005", "0.001"}
    assert "slower" in shell(workspace, "dvc", "exp", "show", "--csv")
    assert re.search(r"enero remake \d .*experiment slower", shell(workspace, "enero", "models"))


def check_one_run_holds_the_stages(api):
    (whole,) = ask(api, "flow_runs/filter", flows={"name": {"any_": ["pipeline"]}})
    within = {"parent_flow_run_id": {"any_": [whole["id"]]}}
    stages = ask(api, "flow_runs/filter", flow_runs=within, sort="START_TIME_ASC")
    assert [run["name"].split()[0] for run in stages] == STAGES
    assert {run["state_name"] for run in (whole, *stages)} == {"Completed"}
    chunks = ask(api, "task_runs/filter", flow_runs={"id": {"any_": [stages[2]["id"]]}})
    assert {task["name"] for task in chunks} == {"train to iteration 6", "train to iteration 12"}
    (summary,) = ask(api, "artifacts/filter", artifacts={"key": {"any_": ["pipeline"]}})
    assert re.search(r"(?s)promoted.*MLflow\]\(http.*Data Docs\]\(http", summary["data"])


@pytest.mark.long
def test_the_pages_are_served_and_stop_with_the_command(workspace):
    ports = {"/health": free_port(), "/api/health": free_port(), "/index.html": free_port()}
    options = "--mlflow-port", ports["/health"], "--prefect-port", ports["/api/health"]
    options += "--docs-port", ports["/index.html"]
    pages = [f"http://127.0.0.1:{port}{path}" for path, port in ports.items()]
    with background(workspace, "enero", "ui", *options, "--mlflow-url", PROXY) as ui:
        wait_for(lambda: ui.log.read_text().count("http://127.0.0.1") == 3)
        check_one_run_holds_the_stages(f"http://127.0.0.1:{ports['/api/health']}/api")
        assert [fetch(page, timeout=60).status for page in pages] == [200] * 3
        # Prefect's own copy of its pages must not go into an installation, which may be read-only.
        assert list(workspace.glob(".enero/prefect/pages/*/index.html"))
        check_behind_proxy(f"http://127.0.0.1:{ports['/health']}")
    for page in pages:
        with pytest.raises(OSError):
            fetch(page, timeout=5)


@pytest.mark.long
def test_a_comparison_nests_its_runs_and_sends_the_best_to_the_gate(workspace):
    entries = {"mlp": {"agent.name": "mlp"}, "routers": {"agent.name": "routers"}}
    compare = {"cpu_seconds": 3, "seeds": [1], "workers": 2, "entries": entries}
    set_parameters(workspace, compare=compare | {"models": {"first": "models:/enero/1"}})
    output = shell(workspace, "python", "-m", "flows.compare")
    assert re.search(r"mlp, seed 1, is models:/enero/\d: (promoted|rejected)", output)
    table = pd.read_csv(workspace / "reports/compare/table.csv", index_col="entry")
    assert table.loc["first", "gap"] < table.loc["first", "random"]
    table = table.drop("first")
    assert list(table["split"][:3]) == ["heldout", "later", "heldout"]
    assert table.loc["mlp", "gap"] < table.loc["mlp", "random"] < table.loc["igp", "gap"]
    assert (table["cpu_seconds"][:2] >= 3).all()
    winner = re.search(r"is models:/enero/(\d)", output)[1]  # a clock stopped its training
    assert "policy's weights are the same" in shell(workspace, "enero", "remake", winner)
    (parent,) = (run for run in runs(workspace) if "best" in run.data.tags)
    parents = [run.data.tags.get("mlflow.parentRunId") for run in runs(workspace)]
    assert parents.count(parent.info.run_id) == 2


@pytest.mark.long
def test_a_model_for_one_topology_is_registered_and_refused(workspace):
    before = Registry(workspace / ".enero", "enero").champion().version
    changes = {"agent__name": "routers", "picker__frozen": True, "train__iterations": 3}
    assert "cannot be promoted for unseen networks" in reproduce(workspace, **changes)[1]
    assert list(json.loads((workspace / "metrics/evaluate.json").read_text())) == ["later"]
    assert Registry(workspace / ".enero", "enero").champion().version == before


@pytest.mark.long
def test_adapting_registers_under_the_networks_name(workspace):
    champion = Registry(workspace / ".enero", "enero").champion().version
    files = ROOT / "examples/backbone.graph", ROOT / "examples/backbone.0000.demands"
    done = run_enero("adapt", *files, "--rounds", 4, "--json", cwd=workspace)
    result = json.loads(done.stdout)
    assert (result["model"], result["matrices"]) == ("models:/backbone/1", 20)
    assert f"models:/enero/{champion} " in result["adapted_from"]
    promoted = Registry(workspace / ".enero", "backbone").champion() is not None
    assert promoted == (result["decision"] == "promoted") == result["reason"].startswith("Better")
    assert Registry(workspace / ".enero", "enero").champion().version == champion


def test_bad_data_stops_the_pipeline_before_training(workspace):
    shell(workspace, "git", "add", ".")
    shell(workspace, "git", "commit", "--message", "Good data")
    stages, output = reproduce(workspace, 255, data__heldout__topologies=["EliBackbone", "Goodnet"])
    assert stages == ["prepare", "validate"]
    assert output.count("no operator's network is in two splits") == 1
    assert "Traceback" not in output


@pytest.mark.long
def test_a_version_is_made_again_elsewhere_from_data_that_is_only_in_the_cache(workspace, tmp_path):
    shutil.rmtree(workspace / "data/train")
    moved = workspace.rename(tmp_path / "moved")
    try:
        command = json.loads(shell(moved, "enero", "models", "--json"))["versions"][-1]["command"]
        assert shell(moved, *command.split()).count("the same as those of models:/enero/1") == 3
    finally:
        moved.rename(workspace)


def test_the_failed_validation_can_be_undone_and_its_report_stays(workspace):
    pages = {path: path.read_bytes() for path in workspace.glob("reports/data_docs/**/*.html")}
    assert b"fa-times" in pages[workspace / "reports/data_docs/index.html"]  # the mark of failure
    shell(workspace, "git", "checkout", "dvc.lock", "params.yaml", "metrics")
    shell(workspace, "dvc", "checkout")
    assert (workspace / "reports/validated.json").is_file()
    assert {path: path.read_bytes() for path in pages} == pages
