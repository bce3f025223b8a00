"""The flows that prefect.yaml schedules. Each goes through DVC, and leaves a summary."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock
from prefect import flow, get_run_logger
from prefect.artifacts import create_markdown_artifact

from enero.datasets.intake import take_in
from enero.datasets.store import SPLITS, split_hash
from enero.evaluation.scores import model_methods, score
from enero.formats.stored import write_bytes
from enero.settings import load_settings
from enero.tracking.registry import Registry
from enero.tracking.runs import TrackedRun
from enero.tracking.store import run_link
from enero.training.results import read_record
from enero.training.runs import code_digest
from enero.training.warm_start import start_from
from enero.workspace import pipeline_state, without_secrets
from flows.stage import DATA, METRICS, MODELS, REPORTS, run_name


@flow(flow_run_name=run_name)
def retrain() -> None:
    """Bring every stage up to date."""
    with _alone("retrain") as summary, _new_traffic(summary):
        _reproduce(summary)


@flow(flow_run_name=run_name)
def check_drift() -> None:
    """Score the champion on new traffic, and retrain from its weights if it has fallen behind."""
    with _alone("check-drift") as summary, _new_traffic(summary) as drifted:
        if drifted:
            _reproduce(summary)


@flow(flow_run_name=run_name)
def compare_agents() -> None:
    """Run the comparison, unless its data, settings and code are as they were last time."""
    with _alone("compare-agents") as summary, _new_traffic(summary) as drifted:
        if drifted:
            _reproduce(summary)
        _run("dvc", "repro", "validate")
        hashes = [split_hash(DATA / split) for split in SPLITS]
        inputs = json.dumps([*hashes, code_digest(), load_settings().model_dump()]).encode()
        last = pipeline_state() / "last-comparison.json"
        if last.exists() and last.read_bytes() == inputs:
            summary.append("Nothing has changed since the last comparison.")
            return
        _run("flows.compare")
        summary.append((REPORTS / "compare" / "summary.md").read_text())
        write_bytes(last, inputs)


@contextmanager
def _alone(key: str) -> Iterator[list[str]]:
    """One scheduled run at a time. The lines given to the list become its Prefect artifact."""
    summary: list[str] = []
    with FileLock(pipeline_state() / "scheduled.lock"):
        try:
            yield summary
        except Exception as error:
            summary.append(f"**Failed.**\n\n{_quoted(str(error))}")
            raise
        finally:
            get_run_logger().info(text := without_secrets("\n\n".join(summary)))
            create_markdown_artifact(text, key=key)


@contextmanager
def _new_traffic(summary: list[str]) -> Iterator[bool]:
    """Set bad files aside. If the rest show drift, point training at the champion, and say so.

    They count as new until the block has ended well, so a run that dies is made up for.
    """
    settings, state = load_settings(), pipeline_state()
    arrivals = take_in(DATA / "raw", state / "intake.json", settings)
    summary += [
        f"Set aside:\n\n{_quoted(f'{to}: {why}')}" for to, why in arrivals.set_aside.items()
    ]
    registry, drifted = Registry(state, settings.tracking.model), False
    if not arrivals.networks:
        summary.append("No new traffic was accepted.")
    elif (champion := registry.champion()) is None:
        summary.append("New traffic was accepted. There is no champion to score on it.")
    else:
        model, uri = registry.model(champion), registry.uri(champion)
        scores = score(arrivals.networks, model_methods("champion", model, []))
        gaps = scores.groupby("topology")["gap"].mean()
        drifted = bool(gaps.max() > settings.drift.gap)
        summary += [
            f"The gap of [{uri}]({run_link(state, str(champion.run_id))}) on new traffic is "
            f"{'past' if drifted else 'within'} the limit of {settings.drift.gap:.1%}:",
            _quoted("\n".join(f"{name}: {gap:.1%}" for name, gap in gaps.items())),
        ]
        if drifted:
            start_from(Path("params.yaml"), uri, model.policy)
            summary.append(f"Training now starts from {uri}.")
    yield drifted
    arrivals.record(state / "intake.json")


def _reproduce(summary: list[str]) -> None:
    if not json.loads(_run("dvc", "status", "--json")):
        summary.append("Every stage is up to date, so nothing ran.")
        return
    _run("dvc", "repro")
    outcome, state = json.loads((METRICS / "promote.json").read_text()), pipeline_state()
    tracking = load_settings().tracking
    registry = Registry(state, tracking.model)
    if not registry.has_versions():
        summary.append("The outputs came from DVC's cache, and the registry is empty.")
        return
    version, decision = registry.version(outcome["version"]), outcome["decision"]
    reason = version.tags.get("reason", "")
    if decision == "unchanged":
        reason = "Training found nothing better than these weights, which are the champion."
    run = TrackedRun(state, tracking.experiment, read_record(MODELS))
    summary += [
        f"{registry.uri(version)}: **{decision}**. {reason}",
        f"[The training run in MLflow]({run_link(state, run.id)})",
    ]


def _run(*words: str) -> str:
    """A Python module's output. The stages are flow runs of their own, with their own logs."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ.get('PATH', '')}"
    environment = {key: value for key, value in os.environ.items() if "PREFECT__" not in key}
    command = [sys.executable, "-m", *words]
    done = subprocess.run(command, env=environment | {"PATH": path}, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(without_secrets(f"{' '.join(words)} failed:\n{done.stderr[-3000:]}"))
    return done.stdout


def _quoted(text: str) -> str:
    """As a block of code, in which a user's names stay text."""
    return "\n".join(f"    {line}" for line in text.splitlines())
