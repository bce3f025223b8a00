"""Shows on a terminal what a command is busy with, once it has taken two seconds."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from enero.support.activity import activity, is_compiling

_PATIENCE, _SECONDS_A_FRAME = 2.0, 0.2
_COMPILING = "Compiling, which is needed only once"


@contextmanager
def showing_progress() -> Iterator[None]:
    """A log gets one line, and only if the wait is for the compiler."""
    done, started = threading.Event(), time.monotonic()

    def on_a_terminal() -> None:
        from rich.console import Console

        with Console(stderr=True).status("") as status:
            while True:
                busy = _COMPILING if is_compiling() else activity()
                status.update(f"{busy} ({time.monotonic() - started:.0f} s)")
                if done.wait(_SECONDS_A_FRAME):
                    return

    def in_a_log() -> None:
        while not is_compiling():
            if done.wait(_SECONDS_A_FRAME):
                return
        print(f"{_COMPILING}. `enero warm-up` does it ahead.", file=sys.stderr, flush=True)

    watcher = threading.Timer(_PATIENCE, on_a_terminal if sys.stderr.isatty() else in_a_log)
    watcher.start()
    try:
        yield
    finally:
        watcher.cancel()
        done.set()
        watcher.join()
