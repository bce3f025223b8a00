"""One chunk of training in a fresh process, so that memory never builds up over a long run.

The parent sends the job as JSON on standard input, and reads one JSON line an iteration.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from enero.network.errors import InputError
from enero.settings import Settings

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
        try:
            with child.stdin:
                json.dump(job, child.stdin)
            for line in child.stdout:
                message = json.loads(line.removeprefix(_MARK)) if line.startswith(_MARK) else {}
                refusal = message.get("refusal", refusal)
                if "iteration" in message:
                    on_iteration(message["iteration"], message["metrics"])
            child.wait()
        finally:
            child.kill()
        if refusal:
            raise InputError(refusal)
        if child.returncode:
            noise.seek(0)
            raise RuntimeError(
                f"The chunk ended with status {child.returncode}:\n{noise.read()[-4000:]}"
            )


def _send(**message: object) -> None:
    # Fails once the parent is gone, so an orphan stops within an iteration.
    print(_MARK + json.dumps(message), flush=True)


def _main() -> None:
    job = json.load(sys.stdin)
    import tensorflow as tf

    from enero.training.loop import train_until

    # One thread fixes the order of sums, and these matrices are too small to gain from more.
    tf.config.threading.set_intra_op_parallelism_threads(1)
    tf.config.threading.set_inter_op_parallelism_threads(1)
    tf.config.experimental.enable_op_determinism()
    try:
        train_until(
            job["stop"],
            Path(job["folder"]),
            Settings.model_validate(job["settings"]),
            Path(job["data"]),
            lambda iteration, metrics: _send(iteration=iteration, metrics=metrics),
        )
    except InputError as error:
        _send(refusal=str(error))


if __name__ == "__main__":
    _main()
