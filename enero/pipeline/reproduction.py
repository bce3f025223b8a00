"""Every stage that is out of date, through `dvc repro`, with a summary of what came of it."""

import json
import os
import subprocess
import sys
from collections import deque
from pathlib import Path

from enero.pipeline.runner import Runner
from enero.support.errors import InputError, quoted, without_secrets
from enero.support.processes import child_process
from enero.support.workspace import DATA_DOCS, DOCS_PAGES, METRICS, MODELS, pipeline_state

_LAST_LINES = 40


def reproduce(runner: Runner) -> None:
    """It shows the stages' output as it comes."""
    summary: list[str] = []
    try:
        reproduce_stages(runner, summary, shown=True)
    except Exception as error:
        summary.insert(0, f"**Failed.**\n\n{quoted(str(error))}")
        raise
    finally:
        runner.publish("pipeline", without_secrets("\n\n".join(summary)))


def reproduce_stages(runner: Runner, summary: list[str], shown: bool = False) -> bool:
    """Whether any was out of date. The summary has the Data Docs also after a failure."""
    if not json.loads(run_module(runner, "dvc", "status", "--json")):
        summary.append("Every stage is up to date, so nothing ran.")
        return False
    try:
        run_module(runner, "dvc", "repro", shown=shown)
        summary += _outcome()
    finally:
        if (index := DATA_DOCS / "index.html").exists():
            address = os.environ.get("ENERO_DOCS_PAGES", DOCS_PAGES)
            summary.append(f"[The Data Docs]({address}), from `{index}`")
    return True


def _outcome() -> list[str]:
    # Only now, since these take seconds and memory that the stages need.
    from enero.settings import load_settings
    from enero.tracking.registry import Registry
    from enero.tracking.runs import TrackedRun
    from enero.tracking.store import run_link
    from enero.training.results import read_record

    outcome, state = json.loads((METRICS / "promote.json").read_text()), pipeline_state()
    tracking = load_settings().tracking
    registry = Registry(state, tracking.model)
    if not registry.has_versions():
        return ["The outputs came from DVC's cache, and the registry is empty."]
    version, decision = registry.version(outcome["version"]), outcome["decision"]
    reason = version.tags.get("reason", "")
    if decision == "unchanged":
        reason = "Training found nothing better than these weights, which are the champion."
    run = TrackedRun(state, tracking.experiment, read_record(MODELS))
    return [
        f"{registry.uri(version)}: **{decision}**. {reason}",
        f"[The training run in MLflow]({run_link(state, run.id)})",
    ]


def run_module(runner: Runner, *words: str, shown: bool = False) -> str:
    """A Python module's output. The flows that it starts are nested in the runner's."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ.get('PATH', '')}"
    inherited = {key: value for key, value in os.environ.items() if "PREFECT__" not in key}
    environment = inherited | runner.environment | {"PATH": path, "PYTHONUNBUFFERED": "1"}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT if shown else subprocess.PIPE}
    with child_process(*words, env=environment, **pipes) as process:
        last: deque[str] = deque(maxlen=_LAST_LINES)
        for line in process.stdout if shown and process.stdout else ():
            print(line, end="", file=sys.stderr, flush=True)
            last.append(line)
        output, errors = process.communicate()
    if process.returncode:
        # What was shown needs only its cause repeated.
        cause = errors or "".join(line for line in last if line.lower().startswith("error"))
        raise InputError(without_secrets(f"{' '.join(words)} failed:\n{cause[-3000:]}".strip()))
    return output
