"""One chunk of training in a fresh process, so that memory never builds up over a long run.

The parent sends the job as JSON on standard input, and reads one JSON line an iteration. It
keeps that input open, and the chunk ends when it closes.
"""

import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path

from enero.settings import Settings
from enero.support.errors import DivergedError, InputError
from enero.support.processes import when_parent_ends

_MARK = "enero-chunk "  # libraries print to standard output too


def run_chunk(
    stop: int,
    folder: Path,
    settings: Settings,
    data: Path,
    on_iteration: Callable[[int, dict[str, float]], None],
) -> None:
    job = {
        "stop": stop,
        "folder": str(folder),
        "settings": settings.model_dump(by_alias=True),
        "data": str(data),
    }
    refusal = None
    with (
        tempfile.TemporaryFile("w+") as noise,
        subprocess.Popen(
            [sys.executable, "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=noise,
            text=True,
            env={**os.environ, "KERAS_BACKEND": "tensorflow"},
        ) as child,
    ):
        assert child.stdin and child.stdout
        limit = settings.train.iteration_timeout
        alarm = _Alarm(child.kill, limit)
        try:
            print(json.dumps(job), file=child.stdin, flush=True)
            for line in child.stdout:
                message = json.loads(line.removeprefix(_MARK)) if line.startswith(_MARK) else {}
                refusal = message if "refusal" in message else refusal
                if "iteration" in message:
                    alarm.reset()
                    on_iteration(message["iteration"], message["metrics"])
            child.wait()
        finally:
            alarm.cancel()
            child.kill()
        if refusal:
            raise (DivergedError if refusal["diverged"] else InputError)(refusal["refusal"])
        if child.returncode == -signal.SIGINT:
            raise KeyboardInterrupt  # so that it is not tried again
        if alarm.rang:
            raise TimeoutError(f"No iteration ended within train.iteration_timeout ({limit:g} s).")
        if child.returncode:
            noise.seek(0)
            raise RuntimeError(
                f"The chunk ended with status {child.returncode}:\n{noise.read()[-4000:]}"
            )


class _Alarm:
    def __init__(self, action: Callable[[], None], seconds: float) -> None:
        self._action, self._seconds, self.rang = action, seconds, False
        self._start()

    def cancel(self) -> None:
        self._timer.cancel()

    def reset(self) -> None:
        self.cancel()
        self._start()

    def _start(self) -> None:
        self._timer = threading.Timer(min(self._seconds, threading.TIMEOUT_MAX), self._ring)
        self._timer.start()

    def _ring(self) -> None:
        self.rang = True
        self._action()


def _send(**message: object) -> None:
    print(_MARK + json.dumps(message), flush=True)


def use_one_thread() -> None:
    """It fixes the order of sums, and these matrices are too small to gain from more."""
    import tensorflow as tf

    tf.config.threading.set_intra_op_parallelism_threads(1)
    tf.config.threading.set_inter_op_parallelism_threads(1)
    tf.config.experimental.enable_op_determinism()


def _main() -> None:
    job = json.loads(sys.stdin.readline())
    when_parent_ends(lambda: os._exit(1))
    use_one_thread()
    from enero.training.loop import train_until

    try:
        train_until(
            job["stop"],
            Path(job["folder"]),
            Settings.model_validate(job["settings"]),
            Path(job["data"]),
            lambda iteration, metrics: _send(iteration=iteration, metrics=metrics),
        )
    except InputError as error:
        _send(refusal=str(error), diverged=isinstance(error, DivergedError))
    os._exit(0)  # all is saved, and unloading TensorFlow takes a second


if __name__ == "__main__":
    _main()
