"""Stage 3: training, in chunks that each resume from the last checkpoint."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from prefect import flow, get_run_logger, task
from prefect.cache_policies import NO_CACHE
from prefect.states import State

from enero.formats.stored import write_json
from enero.network.errors import InputError
from enero.settings import Settings
from enero.tracking.runs import TrackedRun
from enero.training.checkpoints import latest_checkpoint
from enero.training.chunk import run_chunk
from enero.training.progress import TrainingProgress
from enero.training.results import record_of, write_results
from enero.training.runs import at_this_commit, open_run
from enero.workspace import pipeline_state
from flows.stage import DATA, METRICS, MODELS, run_name, run_stage


def _may_pass_next_time(_task: Any, _run: Any, state: State) -> bool:
    return not isinstance(state.result(raise_on_failure=False), InputError)


@task(
    task_run_name="train to iteration {stop}",
    retries=2,
    retry_condition_fn=_may_pass_next_time,
    cache_policy=NO_CACHE,
)
def train_chunk(stop: int, folder: Path, settings: Settings, on_iteration: Callable) -> None:
    run_chunk(stop, folder, settings, DATA, on_iteration)


@flow(flow_run_name=run_name)
def train(settings: Settings) -> None:
    state, total = pipeline_state(), settings.train.iterations
    run, why = open_run(state / "checkpoints", settings, DATA)
    get_run_logger().info(why)
    tracked = TrackedRun(state, settings.tracking.experiment, record_of(run, settings))
    if run.iteration < total:
        run = at_this_commit(run)
        with tracked.running(), TrainingProgress(run.iteration, total) as progress:
            while (done := run.iteration) < total:
                stop = min(done + settings.train.chunk_iterations, total)
                train_chunk(stop, run.folder, settings, progress.advance)
                tracked.catch_up(record_of(run, settings))
    record, checkpoint = record_of(run, settings), latest_checkpoint(run.folder)
    assert checkpoint
    write_results(MODELS, record, checkpoint)
    write_json(METRICS / "train.json", record.summary)


if __name__ == "__main__":
    run_stage(train)
