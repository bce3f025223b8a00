"""A progress bar with the time left, or a line now and then where output goes to a log."""

import time
from datetime import timedelta
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress

from enero.training.checkpoints import VALIDATION_GAPS

_SECONDS_BETWEEN_LINES = 15


class TrainingProgress:
    def __init__(self, done: int, total: int, quiet: bool = False) -> None:
        self._console = Console(stderr=True, quiet=quiet)
        self._bar = Progress(
            "Training",
            BarColumn(),
            MofNCompleteColumn(),
            "{task.description}",
            console=self._console,
            transient=not self._console.is_terminal,
        )
        self._task = self._bar.add_task("starting", total=total, completed=done)
        self._first, self._total = done, total
        self._started = self._printed = time.monotonic()
        self._gap = ""

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._bar.stop()

    def advance(self, iteration: int, metrics: dict[str, float]) -> None:
        now = time.monotonic()
        if iteration <= self._first + 1:
            self._started = now  # the first iteration also loads TensorFlow and compiles
        timed = iteration - self._first - 1
        left = "estimating the time"
        if timed > 0:
            pace = (now - self._started) / timed
            left = str(timedelta(seconds=round(pace * (self._total - iteration))))
        if (gap := metrics.get(VALIDATION_GAPS["policy"])) is not None:
            self._gap = f", validation gap {gap:.1%}"
        self._bar.update(self._task, completed=iteration, description=f"{left} left{self._gap}")
        due = now - self._printed > _SECONDS_BETWEEN_LINES or iteration == self._total
        if due and not self._console.is_terminal:
            self._printed = now
            self._console.print(self._bar.get_renderable())
