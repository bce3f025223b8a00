"""A version outlives its run, through the real `mlflow gc`."""

from dataclasses import replace
from pathlib import Path

import mlflow
import pytest

import enero
from enero.agents.catalogue import load_model, save_model
from enero.support.stored import digest
from enero.support.workspace import tracking_uri
from enero.tracking.registry import Registry, fetch_model
from enero.tracking.registry.versions import list_versions, roll_back
from enero.tracking.runs import TrackedRun
from enero.tracking.store import open_client, run_link, runs_page
from tests.helpers import hand_made_model, run_enero
from tests.registries import BAD, FAIR, GOOD, RECORD, aliases
from tests.workspaces import background, fetch, free_port, shell, wait_for


@pytest.fixture(params=["local", pytest.param("served", marks=pytest.mark.long)])
def store(request, state, monkeypatch):
    """The workspace's SQLite store, or a server on it that proxies artifacts."""
    if request.param == "local":
        yield state
        return
    port = free_port()
    address = f"http://127.0.0.1:{port}"
    options = (
        "--backend-store-uri",
        tracking_uri(state),
        "--artifacts-destination",
        state / "proxied",
    )
    command = "mlflow", "server", *options, "--port", port, "--workers", 1
    with background(state, *command, MLFLOW_SERVER_ENABLE_JOB_EXECUTION="false"):
        wait_for(lambda: fetch(f"{address}/health"))
        monkeypatch.setenv("MLFLOW_TRACKING_URI", address)
        yield state


def register_in_its_run(state, steepness, name="enero", **tags):
    """As the first release did: the files are among the run's artifacts."""
    record = replace(RECORD, id=f"old{steepness}", parameters={"agent.name": "price"})
    run, folder = TrackedRun(state, "enero", record), Path(f"old{steepness}")
    save_model(policy := folder / "artifacts/policy.npz", hand_made_model(steepness))
    (folder / "MLmodel").write_text("flavors: {}\n")
    client, weights = run.client, digest(policy)
    client.log_artifacts(run.id, str(folder), f"model-{weights}")
    client.log_metric(run.id, "later/gap/policy", 0.25)
    if not client.search_registered_models(f"name = '{name}'"):
        client.create_registered_model(name)
    source = f"{client.get_run(run.id).info.artifact_uri}/model-{weights}"
    return client.create_model_version(name, source, run.id, {"weights": weights, **tags})


def collect_every_run(state):
    client = open_client(state)
    experiment = client.get_experiment_by_name("enero").experiment_id
    count = len(client.search_runs([experiment]))
    client.delete_experiment(experiment)
    stores = "--tracking-uri", tracking_uri(state), "--backend-store-uri"
    output = shell(state.parent, "mlflow", "gc", *stores, f"sqlite:///{state}/mlflow.db")
    assert output.count("Run with ID") == count > 0


def as_mlflow_finds_it(state, name, number):
    """The way of `mlflow models serve`, which knows nothing of enero's tags."""
    source = open_client(state).get_model_version_download_uri(name, str(number))
    return Path(mlflow.artifacts.download_artifacts(source, tracking_uri=tracking_uri(state)))


def test_old_and_new_versions_outlive_their_runs(store, submit):
    register_in_its_run(store, FAIR, heldout_gap="0.5", **{"dataset.heldout": "aa"})
    register_in_its_run(store, BAD, "mine", **{"dataset.later": "bb"})
    open_client(store).set_registered_model_alias("enero", "champion", "1")
    assert submit(GOOD) == (2, "promoted")
    assert open_client(store).get_experiment_by_name("enero").experiment_id in runs_page(store)
    collect_every_run(store)

    assert mlflow.models.Model.load(as_mlflow_finds_it(store, "enero", 2)).signature
    assert fetch_model(store, "models:/enero/1")[0].digest == hand_made_model(FAIR).digest
    registry = Registry(store, "enero")
    rows = list_versions(registry) + list_versions(Registry(store, "mine"))
    assert [(row["agent"], row["gap"], row["files"], row["run"]) for row in rows] == [
        ("price", None, "kept", None),
        ("price", 0.5, "kept", None),
        ("price", 0.25, "kept", None),
    ]
    assert load_model(as_mlflow_finds_it(store, "mine", 1)).digest == hand_made_model(BAD).digest
    assert run_link(store, registry.champion().run_id).endswith("/#/models")  # for the drift check
    assert submit(FAIR) == (1, "rejected")
    assert roll_back(registry) == ("models:/enero/1", "models:/enero/2")
    assert registry.cache_champion()[0].digest == hand_made_model(FAIR).digest


def test_a_version_whose_files_are_gone_blocks_nothing(store, submit, caplog):
    for alias, steepness in (("previous", BAD), ("champion", GOOD)):
        number = register_in_its_run(store, steepness).version
        open_client(store).set_registered_model_alias("enero", alias, number)
    collect_every_run(store)

    registry = Registry(store, "enero")
    assert "The files of version 2 are gone" in run_enero("models").stdout
    with pytest.raises(enero.InputError, match=r"enero/1: Its files are gone.*backup"):
        roll_back(registry)
    assert registry.cache_champion() is None
    assert "The champion is passed over. models:/enero/2: Its files are gone" in caplog.text
    assert submit(FAIR) == (3, "promoted")
    assert "version 2, are gone" in registry.version(3).tags["reason"]
    assert submit(GOOD) == (2, "promoted")  # the same weights bring the files back
    assert aliases(store) == {"champion": 2, "previous": 3}
    assert load_model(as_mlflow_finds_it(store, "enero", 2)).digest == hand_made_model(GOOD).digest
    assert [row["files"] for row in list_versions(registry)] == ["kept", "kept", "lost"]
