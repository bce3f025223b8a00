"""Where a registered version's files are kept.

`mlflow gc` deletes a run's artifacts even if a version points at them, so each version's files are
a logged model, in an experiment that holds nothing else. The first release kept them in the run.
MLflow cannot point a version elsewhere, so such a version gets a copy, which a tag names.
"""

import re
import shutil
import tempfile
from importlib.metadata import version as installed_version
from pathlib import Path

import mlflow
from mlflow.entities import LoggedModel
from mlflow.entities.model_registry import ModelVersion
from mlflow.store.artifact.artifact_repo import ArtifactRepository
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

import enero
from enero.support.workspace import tracking_uri
from enero.tracking.runs import TrackedRun
from enero.tracking.signature import EXAMPLE, SIGNATURE
from enero.tracking.store import MODELS_EXPERIMENT, experiment_id, find_run, open_client
from enero.training.recipes import RECIPE

WEIGHTS_TAG, AGENT_TAG, _COPY_TAG = "weights", "agent", "files"
KEPT, IN_ITS_RUN, LOST = "kept", "in its run", "lost"
_PLANNING_PACKAGES = (
    "defusedxml",
    "highspy",
    "mlflow",
    "networkx",
    "numba",
    "numpy",
    "openpyxl",
    "pandas",
)


def log_policy(state: Path, name: str, policy: Path, run: TrackedRun) -> LoggedModel:
    """As a pyfunc that carries enero's code, and the recipe that lies beside the weights."""
    package = Path(enero.__file__).parent
    with tempfile.TemporaryDirectory() as scratch:
        folder = str(Path(scratch) / "model")
        mlflow.pyfunc.save_model(
            folder,
            python_model=str(package / "tracking" / "served.py"),
            artifacts={"policy": str(policy)},
            code_paths=[str(package)],
            signature=SIGNATURE,
            input_example=EXAMPLE,
            pip_requirements=[f"{each}=={installed_version(each)}" for each in _PLANNING_PACKAGES],
        )
        if (recipe := policy.with_name(RECIPE)).is_dir():
            shutil.copytree(recipe, Path(folder) / RECIPE)
        parameters = {key: str(value) for key, value in run.parameters.items()}
        return _log_folder(state, name, folder, run.id, parameters)


def add_texts(state: Path, version: ModelVersion, texts: dict[str, str]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        for name, text in texts.items():
            (Path(scratch) / name).write_text(text, "utf-8")
        for location in {location_of(state, version), str(version.source)}:
            _repository(state, location).log_artifacts(scratch)


def fetch_recipe(state: Path, version: ModelVersion, scratch: Path) -> Path:
    """The folder is missing for a version that is older than recipes."""
    repository = _repository(state, location_of(state, version))
    if repository.list_artifacts(RECIPE):
        repository.download_artifacts(RECIPE, str(scratch))
    return scratch / RECIPE


def location_of(state: Path, version: ModelVersion) -> str:
    return version.tags.get(_COPY_TAG) or open_client(state).get_model_version_download_uri(
        version.name, version.version
    )


def model_id_of(version: ModelVersion) -> str | None:
    """MLflow's SQL registry does not keep it, but it is part of the files' place."""
    found = re.search(
        r"/(m-[0-9a-f]{32})/artifacts$", version.tags.get(_COPY_TAG) or str(version.source)
    )
    return found[1] if found else None


def condition_of(state: Path, version: ModelVersion) -> str:
    if not _holds_model(state, location_of(state, version)):
        return LOST
    return IN_ITS_RUN if _began_in_its_run(version) and _COPY_TAG not in version.tags else KEPT


def why_lost(version: ModelVersion) -> str:
    return (
        f"models:/{version.name}/{version.version}: Its files are gone from {version.source}, as "
        "after `mlflow gc` of its run. Restore them from a backup, promote the same weights again, "
        "or use another version: `enero models` lists them, and `enero rollback` restores the "
        "previous champion."
    )


def use_copy(state: Path, version: ModelVersion, copy: LoggedModel) -> None:
    client, location = open_client(state), copy.artifact_location
    client.set_model_version_tag(version.name, version.version, _COPY_TAG, location)
    _put_back(state, version, location)


def protect_versions(state: Path) -> None:
    """Make every version of every model of enero's independent of its run."""
    client = open_client(state)
    for version in client.search_model_versions(f"tags.{WEIGHTS_TAG} != ''"):
        if _COPY_TAG in version.tags:
            _put_back(state, version, version.tags[_COPY_TAG])
        elif _began_in_its_run(version) and _holds_model(state, str(version.source)):
            for key, value in facts_in_run(state, version).items():
                client.set_model_version_tag(version.name, version.version, key, value)
            with tempfile.TemporaryDirectory() as scratch:
                folder = _repository(state, str(version.source)).download_artifacts("", scratch)
                use_copy(state, version, _log_folder(state, version.name, folder))


def facts_in_run(state: Path, version: ModelVersion) -> dict[str, str]:
    """As tags, what the first release recorded of a version only in its run."""
    if AGENT_TAG in version.tags or not (run := find_run(state, version.run_id)):
        return {}
    facts: dict[str, object] = {}
    if later := version.tags.get("dataset.later"):
        facts[f"later_gap.{later}"] = run.data.metrics.get("later/gap/policy")
    elif "dataset.heldout" not in version.tags:
        facts["later_gap"] = run.data.metrics.get("later/gap/policy")
    facts[AGENT_TAG] = run.data.params.get("agent.name")
    return {key: str(x) for key, x in facts.items() if x is not None and key not in version.tags}


def _began_in_its_run(version: ModelVersion) -> bool:
    return str(version.source).endswith(f"/model-{version.tags.get(WEIGHTS_TAG)}")


def _put_back(state: Path, version: ModelVersion, copy: str) -> None:
    """MLflow's own commands, such as `mlflow models serve`, look only at the version's source."""
    if not _holds_model(state, source := str(version.source)) and _holds_model(state, copy):
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(_repository(state, copy).download_artifacts("", scratch))
            # The file that marks a model as whole goes last.
            mark = (folder / "MLmodel").read_bytes()
            (folder / "MLmodel").unlink()
            _repository(state, source).log_artifacts(str(folder))
            (folder / "MLmodel").write_bytes(mark)
            _repository(state, source).log_artifact(str(folder / "MLmodel"))


def _log_folder(
    state: Path,
    name: str,
    folder: str,
    run_id: str | None = None,
    parameters: dict[str, str] | None = None,
) -> LoggedModel:
    client, experiment = open_client(state), experiment_id(state, MODELS_EXPERIMENT)
    model = client.create_logged_model(
        experiment, name.replace(".", "-"), run_id, params=parameters
    )
    client.log_model_artifacts(model.model_id, folder)
    return client.finalize_logged_model(model.model_id, "READY")


def _holds_model(state: Path, location: str) -> bool:
    """A store that does not answer raises an error, so it is never taken for an empty one."""
    files = _repository(state, location).list_artifacts("")
    return any(Path(file.path).name == "MLmodel" for file in files)


def _repository(state: Path, location: str) -> ArtifactRepository:
    return get_artifact_repository(location, tracking_uri(state))
