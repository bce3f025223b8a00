"""The MLflow store: opening it, and naming its pages without its secrets."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from mlflow import MlflowClient
from mlflow.entities import Run
from mlflow.exceptions import MlflowException

from enero.support.errors import InputError
from enero.support.workspace import tracking_uri
from enero.tracking.moving import follow_move

MODELS_EXPERIMENT = "enero~models"  # it holds the files of registered versions, and no run
_LOCAL_PAGES = "http://127.0.0.1:5000"  # where `enero ui` serves them


def open_client(state: Path) -> MlflowClient:
    if not os.environ.get("MLFLOW_TRACKING_URI") and not (state / "mlflow.db").exists():
        _create(state / "mlflow.db")
    if _is_own_store(state):
        follow_move(state)
    return MlflowClient(tracking_uri(state))


@contextmanager
def explaining_failures() -> Iterator[None]:
    try:
        yield
    except MlflowException as error:
        raise InputError(
            f"MLflow failed ({error}). Check MLFLOW_TRACKING_URI, and that its server is up."
        ) from None


def is_served(state: Path) -> bool:
    """A server has its own artifact store."""
    return tracking_uri(state).startswith("http")


def experiment_id(state: Path, name: str) -> str:
    client = open_client(state)
    if found := client.get_experiment_by_name(name):
        if found.lifecycle_stage == "deleted":
            client.restore_experiment(found.experiment_id)
        return found.experiment_id
    artifacts = None if is_served(state) else str(state / "artifacts")
    tags = {"mlflow.experimentKind": "custom_model_development"}
    return client.create_experiment(name, artifacts, tags)


def runs_page(state: Path) -> str:
    """The latest experiment's runs. By itself, MLflow opens on its pages for language models."""
    latest = open_client(state).search_experiments(
        filter_string=f"name != '{MODELS_EXPERIMENT}'", order_by=["creation_time DESC"]
    )
    page = f"experiments/{latest[0].experiment_id}/runs" if latest else "experiments"
    return f"/#/{page}?workflowType=machine_learning"


def find_run(state: Path, run_id: str | None) -> Run | None:
    """None once `mlflow gc` has removed it."""
    try:
        return open_client(state).get_run(run_id) if run_id else None
    except MlflowException as error:
        if error.error_code != "RESOURCE_DOES_NOT_EXIST":
            raise
        return None


def run_link(state: Path, run_id: str) -> str:
    """For a run that is gone, the registry's page."""
    address = urlsplit(
        tracking_uri(state)
        if is_served(state)
        else os.environ.get("ENERO_MLFLOW_PAGES", _LOCAL_PAGES)
    )
    server = f"{address.scheme}://{address.netloc.rpartition('@')[2]}{address.path.rstrip('/')}"
    if (run := find_run(state, run_id)) is None:
        return f"{server}/#/models"
    return f"{server}/#/experiments/{run.info.experiment_id}/runs/{run_id}"


def _is_own_store(state: Path) -> bool:
    """MLflow's own commands need MLFLOW_TRACKING_URI to name it, so users often set that."""
    uri, own = tracking_uri(state), state / "mlflow.db"
    return own.exists() and Path(uri.removeprefix("sqlite:///")).resolve() == own.resolve()


def _create(path: Path) -> None:
    """Under another name first: MLflow cannot open a store whose making was cut short."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        draft = Path(scratch) / path.name
        MlflowClient(f"sqlite:///{draft}").search_experiments()
        if not path.exists():
            draft.rename(path)
