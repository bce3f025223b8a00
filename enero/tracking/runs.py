"""One MLflow run for each training run.

MLflow is brought level with the run's checkpointed history rather than told of each step as it
happens. So a resume logs no step twice, and a lost store fills again.
"""

import json
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from mlflow import MlflowClient
from mlflow.entities import Dataset, DatasetInput, Metric, Param, RunTag

from enero.tracking.store import experiment_id, open_client
from enero.training.results import Record

_ID_TAG = "enero.run_id"
_DESCRIPTION = """\
A **gap** is MLU / lower bound − 1, so lower is better. A training step is an iteration.

- `validation/`: unseen matrices of the training topologies. They pick the best checkpoint.
- `heldout/`: unseen topologies. They decide promotion. `closed` is the share of the distance from \
IGP routing to the bound that the policy covers.
- `few_tunnels`: the picker, as a mean over the budgets in `picker.budgets`.
- `test/`: unseen topologies that are only reported.
"""


@contextmanager
def running(client: MlflowClient, run_id: str) -> Iterator[None]:
    client.update_run(run_id, "RUNNING")
    status = "FAILED"
    try:
        yield
        status = "FINISHED"
    finally:
        client.set_terminated(run_id, status)


class TrackedRun:
    def __init__(self, state: Path, experiment: str, record: Record) -> None:
        self.client = open_client(state)
        self.experiment_id = experiment_id(state, experiment)
        found = self.client.search_runs([self.experiment_id], f"tags.`{_ID_TAG}` = '{record.id}'")
        tags = {_ID_TAG: record.id, "mlflow.note.content": _DESCRIPTION}
        run = (
            found[0]
            if found
            else self.client.create_run(self.experiment_id, None, tags, record.name)
        )
        self.id = run.info.run_id
        new = {key: value for key, value in record.parameters.items() if key not in run.data.params}
        self.client.log_batch(
            self.id, params=[Param(key, str(value)) for key, value in new.items()]
        )
        self.catch_up(record)
        if not found:
            hashes = {k: v for k, v in record.lineage.items() if k.startswith("dataset.")}
            inputs = [
                _dataset(key.removeprefix("dataset."), value) for key, value in hashes.items()
            ]
            self.client.log_inputs(self.id, inputs)
            self.client.set_terminated(self.id)

    def catch_up(self, record: Record) -> None:
        elapsed = [row.get("total/seconds", 0.0) for row in record.history]
        times = [round((time.time() - elapsed[-1] + seconds) * 1000) for seconds in elapsed]
        missing = []
        for key in sorted({key for row in record.history for key in row}):
            logged = {metric.step for metric in self.client.get_metric_history(self.id, key)}
            missing += [
                Metric(key, row[key], times[step], step)
                for step, row in enumerate(record.history)
                if key in row and step not in logged
            ]
        tags = {
            **record.tags,
            "mlflow.source.git.commit": record.lineage["git.commit"],
            "mlflow.source.name": "flows/train.py",
            "train.iterations": max(len(record.history) - 1, 0),
        }
        self.client.log_batch(self.id, missing, tags=[RunTag(k, str(v)) for k, v in tags.items()])

    def running(self) -> AbstractContextManager[None]:
        return running(self.client, self.id)

    def log_scores(self, scores: dict[str, float], files: Path | None = None) -> None:
        """A changed score goes one step past the last, so that MLflow shows the newest."""
        now, changed = round(time.time() * 1000), []
        for key, value in scores.items():
            earlier = sorted(self.client.get_metric_history(self.id, key), key=lambda m: m.step)
            if not earlier or earlier[-1].value != value:
                changed.append(Metric(key, value, now, len(earlier)))
        self.client.log_batch(self.id, changed)
        if files:
            self.client.log_artifacts(self.id, str(files), "evaluation")


def _dataset(split: str, digest: str) -> DatasetInput:
    return DatasetInput(Dataset(split, digest, "local", json.dumps({"uri": f"data/{split}"})))
