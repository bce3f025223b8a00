"""Training's progress: on a display of its own, or as lines for that of the whole pipeline."""

import os
import sys
import time

from enero.support.progress import ProgressDisplay

REPORT, REPORTING = "enero-progress ", "ENERO_REPORT_PROGRESS"


class TrainingProgress(ProgressDisplay):
    def __init__(self, done: int, total: int, quiet: bool = False) -> None:
        self._is_reporting = REPORTING in os.environ and not quiet
        super().__init__(quiet or self._is_reporting)
        self._first, self._total, self._timed_from, self._gap = done, total, time.monotonic(), ""

    def advance(self, iteration: int, metrics: dict[str, float]) -> None:
        now, timed, left = time.monotonic(), iteration - self._first - 1, None
        if timed > 0:
            left = (now - self._timed_from) / timed * (self._total - iteration)
        else:
            self._timed_from = now  # the first iteration also loads TensorFlow and compiles
        if (gap := metrics.get("validation/gap")) is not None:
            self._gap = f", validation gap {gap:.1%}"
        text = f"Training, iteration {iteration} of {self._total}{self._gap}"
        self.update(text, left, now=iteration == self._total)
        if self._is_reporting:
            seconds = -1 if left is None else left
            print(f"{REPORT}{iteration} {self._total} {seconds:.0f}", file=sys.stderr, flush=True)
