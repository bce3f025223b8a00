"""A sweep in MLflow: one parent run, however often it is started, with a child for each trial."""

from contextlib import AbstractContextManager
from pathlib import Path

from enero.settings import Settings
from enero.tracking.runs import TrackedRun, running
from enero.tracking.store import experiment_id, open_client
from enero.training.sweeps import RUNNING, Trial

_ID_TAG, _GAP = "enero.sweep_id", "sweep/gap"


class TrackedSweep:
    def __init__(self, state: Path, settings: Settings, sweep_id: str) -> None:
        self._client = client = open_client(state)
        experiment = experiment_id(state, settings.tracking.experiment)
        found = client.search_runs([experiment], f"tags.`{_ID_TAG}` = '{sweep_id}'")
        name, tags = f"sweep {sweep_id[:4]}", {_ID_TAG: sweep_id}
        run = found[0] if found else client.create_run(experiment, None, tags, name)
        self.id = run.info.run_id
        client.log_dict(self.id, settings.sweep.model_dump(), "sweep.json")

    def running(self) -> AbstractContextManager[None]:
        return running(self._client, self.id)

    def show(self, trial: Trial, run: TrackedRun) -> None:
        tags = {
            "mlflow.parentRunId": self.id,
            "mlflow.runName": f"trial {trial.number}",
            "sweep.state": trial.state,
        }
        for key, value in tags.items():
            self._client.set_tag(run.id, key, value)
        logged = self._client.get_run(run.id).data
        for key in trial.values.keys() - logged.params.keys():  # a run omits a default
            self._client.log_param(run.id, key, trial.values[key])
        if trial.state != RUNNING and trial.gaps and _GAP not in logged.metrics:
            self._client.log_metric(run.id, _GAP, trial.gaps[-1])

    def finish(self, winner: Trial, command: str) -> None:
        self._client.set_tag(self.id, "best", f"trial {winner.number}")
        self._client.set_tag(self.id, "command", command)
