"""What all stages share: where files go, and how a flow runs as a DVC stage."""

import logging
import sys
from collections.abc import Callable
from datetime import datetime
from pathlib import Path

from filelock import FileLock
from prefect.runtime import flow_run

from enero.credentials import without_secrets
from enero.network.errors import InputError
from enero.settings import Settings, load_settings

DATA = Path("data")
MODELS = Path("models")
REPORTS = Path("reports")
EVALUATION = REPORTS / "evaluation"
METRICS = Path("metrics")


def run_name() -> str:
    return f"{flow_run.flow_name} {datetime.now():%Y-%m-%d %H:%M:%S}"


def run_stage(flow: Callable[[Settings], object]) -> None:
    """One stage at a time in a working copy. Bad input ends with one message and status 2."""
    for name in ("prefect.flow_runs", "prefect.task_runs"):
        logging.getLogger(name).addFilter(_not_about_input)
    try:
        with FileLock(".dvc/tmp/enero-stage.lock"):
            flow(load_settings())
    except InputError as error:
        print(without_secrets(f"Error: {error}"), file=sys.stderr)
        sys.exit(2)
    except OSError as error:  # such as a full disk
        sys.exit(
            without_secrets(f"Error: {error}. Run the same command again once that is mended.")
        )


def _not_about_input(record: logging.LogRecord) -> bool:
    """Prefect would repeat the message, with a traceback."""
    raised = record.exc_info and isinstance(record.exc_info[1], InputError)
    return not raised and InputError.__name__ not in record.getMessage()
