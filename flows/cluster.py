"""Where tasks run: here or, with `cluster.address` in params.yaml, on Ray."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from prefect import Task
from prefect.task_runners import TaskRunner, ThreadPoolTaskRunner

from enero.extras import require_extra
from enero.network.errors import InputError
from enero.settings import Settings

Jobs = list[dict[str, Any]]


class Pool:
    def __init__(self, runner: TaskRunner[Any] | None) -> None:
        self._runner = runner

    def run(self, task: Task[..., Any], jobs: Jobs) -> list[Any]:
        """The results, in the jobs' order. Ray runs a task again if its worker dies."""
        if self._runner is None:
            return [task(**job) for job in jobs]
        return [future.result() for future in [self._runner.submit(task, job) for job in jobs]]


@contextmanager
def open_pool(settings: Settings, threads: int = 1) -> Iterator[Pool]:
    runner: TaskRunner[Any]
    if address := settings.cluster.address:
        require_extra("cluster.address", "cluster", "prefect_ray")
        from prefect_ray import RayTaskRunner

        # Workers have enero installed, and are sent the flows.
        environment = {"py_modules": [str(Path(__file__).parent)], "excludes": ["__pycache__"]}
        runner = RayTaskRunner(address, init_kwargs={"runtime_env": environment})
    elif threads > 1:
        runner = ThreadPoolTaskRunner(threads)
    else:
        yield Pool(None)
        return
    try:
        with runner:
            yield Pool(runner)
    except ConnectionError as error:
        raise InputError(
            f"params.yaml, cluster.address: {error} Start Ray, or remove it."
        ) from None
