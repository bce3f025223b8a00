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
from enero.tracking.store import explaining_failures
from enero.tracking.training import train_run, with_start_fetched
from enero.training.chunk import run_chunk
from enero.training.runs import open_run
from enero.workspace import pipeline_state
from flows.stage import DATA, METRICS, MODELS, run_name, run_stage


def _may_pass_next_time(_task: Any, _run: Any, state: State) -> bool:
    return not isinstance(state.result(raise_on_failure=False), InputError)


RETRIES: dict[str, Any] = {
    "retries": 2,
    "retry_condition_fn": _may_pass_next_time,
    "cache_policy": NO_CACHE,
}


@task(task_run_name="train to iteration {stop}", **RETRIES)
def train_chunk(
    stop: int, folder: Path, settings: Settings, data: Path, on_iteration: Callable
) -> None:
    run_chunk(stop, folder, settings, data, on_iteration)


@flow(flow_run_name=run_name)
@explaining_failures()
def train(settings: Settings) -> None:
    state = pipeline_state()
    settings = with_start_fetched(state, settings)
    run, why = open_run(state / "checkpoints", settings, DATA)
    get_run_logger().info(why)
    record, _ = train_run(state, run, settings, DATA, MODELS, train_chunk)
    write_json(METRICS / "train.json", record.summary)


if __name__ == "__main__":
    run_stage(train)
