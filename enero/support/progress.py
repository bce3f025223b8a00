"""A progress bar with the time left, or a line now and then where output goes to a log."""

import time
from datetime import timedelta
from typing import Self

from rich.console import Console, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

_SECONDS_BETWEEN_LINES = 30


class ProgressDisplay:
    """The bar goes by the clock, so it moves between updates."""

    def __init__(self, quiet: bool = False) -> None:
        self._console = Console(stderr=True, quiet=quiet, highlight=False)
        self._started = self._printed = time.monotonic()
        self._text, self._end = "Starting", 0.0
        self._live = Live(console=self._console, get_renderable=self._bar, transient=True)

    def __enter__(self) -> Self:
        if self._console.is_terminal:
            self._live.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._live.stop()

    def update(self, text: str, seconds_left: float | None, now: bool = False) -> None:
        """`now` gives a log a line, however recent its last one is."""
        clock = time.monotonic()
        self._text, self._end = text, 0 if seconds_left is None else clock + seconds_left
        is_due = now or clock - self._printed > _SECONDS_BETWEEN_LINES
        if is_due and not self._console.is_terminal:
            self._printed = clock
            self.say(self._line())

    def say(self, line: str) -> None:
        self._console.print(Text(line), soft_wrap=True)

    def _line(self) -> str:
        if not self._end:
            return self._text
        left = round(self._end - time.monotonic())
        return f"{self._text}: {f'about {as_clock(left)} left' if left > 0 else 'nearly done'}"

    def _bar(self) -> RenderableType:
        spent, total = time.monotonic() - self._started, self._end and self._end - self._started
        row = Table.grid(padding=(0, 1))
        row.add_row(ProgressBar(total or None, min(spent, 0.99 * total), 14), Text(self._line()))
        return row


def as_clock(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds))).removeprefix("0:")
