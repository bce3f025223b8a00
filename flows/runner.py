"""Runs a stage's steps as Prefect tasks: here or, with `cluster.address` in params.yaml, on Ray."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

from prefect import get_run_logger, task
from prefect.artifacts import create_markdown_artifact
from prefect.cache_policies import NO_CACHE
from prefect.runtime import flow_run
from prefect.states import State
from prefect.task_runners import TaskRunner, ThreadPoolTaskRunner

from enero import pipeline


class PrefectRunner(pipeline.Runner):
    def __init__(self) -> None:
        self.name, self.log = run_name(), get_run_logger()

    def step(self, function: Callable[..., Any], name: str, retries: int = 0) -> Any:
        return task(
            task_run_name=name,
            cache_policy=NO_CACHE,
            retries=retries,
            retry_condition_fn=_may_pass_next_time,
        )(function)

    def publish(self, key: str, markdown: str) -> None:
        self.log.info(markdown)
        create_markdown_artifact(markdown, key=key)

    @contextmanager
    def workers(self, address: str | None, threads: int) -> Iterator[Any]:
        """Ray runs a task again if its worker dies."""
        if not address and threads == 1:
            with super().workers(address, threads) as one_by_one:
                yield one_by_one
            return
        with _ray(address) if address else ThreadPoolTaskRunner[Any](threads) as pool:
            yield lambda step, jobs: [x.result() for x in [pool.submit(step, job) for job in jobs]]


def run_name() -> str:
    return f"{flow_run.flow_name} {datetime.now():%Y-%m-%d %H:%M:%S}"


def run_stage(flow: Callable[[pipeline.Settings], object]) -> None:
    for name in ("prefect.flow_runs", "prefect.task_runs"):
        logging.getLogger(name).addFilter(_not_about_input)
    pipeline.run_stage(flow)


def _not_about_input(record: logging.LogRecord) -> bool:
    """The stage prints that message itself. Prefect would repeat it, with a traceback."""
    raised = record.exc_info and isinstance(record.exc_info[1], pipeline.InputError)
    return not raised and "InputError" not in record.getMessage()


def _may_pass_next_time(_task: Any, _run: Any, state: State) -> bool:
    return not isinstance(state.result(raise_on_failure=False), pipeline.InputError)


def _ray(address: str) -> TaskRunner[Any]:
    from prefect_ray import RayTaskRunner

    # Workers have enero installed, and are sent the flows.
    environment = {"py_modules": [str(Path(__file__).parent)], "excludes": ["__pycache__"]}
    return RayTaskRunner(address, init_kwargs={"runtime_env": environment})
