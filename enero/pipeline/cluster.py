"""Training on Ray's workers, for a comparison or a sweep."""

from collections.abc import Callable

from enero.pipeline.runner import RunAll, Runner
from enero.pipeline.training import RETRIES
from enero.settings import Settings
from enero.support.workspace import DATA, pipeline_state
from enero.tracking import remote
from enero.tracking.runs import TrackedRun
from enero.training.results import record_of
from enero.training.runs import Run


class Cluster:
    """The datasets go to the workers once, among the artifacts of the MLflow run `parent`."""

    def __init__(self, runner: Runner, run_all: RunAll, parent: str) -> None:
        self._runner, self._run_all, self._state = runner, run_all, pipeline_state()
        self._data = {"data_run_id": parent, "hashes": remote.send_data(self._state, parent, DATA)}

    def train(
        self, runs: list[tuple[Settings, Run]], train: Callable[..., None] = remote.train_remotely
    ) -> None:
        """It leaves each run's last checkpoint here, as if it had trained here."""
        waiting, jobs = [], []
        for settings, run in runs:
            if not run.is_finished(settings):
                record = record_of(run, settings)
                tracked = TrackedRun(self._state, settings.tracking.experiment, record)
                waiting.append((tracked, run))
                jobs.append({"settings": settings, "run_id": tracked.id, **self._data})
        self._run_all(self._runner.step(train, "train run {run_id}", RETRIES), jobs)
        for tracked, run in waiting:
            remote.fetch_checkpoint(tracked.client, tracked.id, run.folder)
