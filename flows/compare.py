"""Agents or settings, each with several seeds, at equal CPU time. The best goes to the gate."""

from pathlib import Path
from typing import Any

import pandas as pd
from prefect import flow, get_run_logger, task
from prefect.cache_policies import NO_CACHE
from prefect.task_runners import ThreadPoolTaskRunner

from enero.agents.catalogue import load_model
from enero.evaluation.comparison import (
    Trial,
    markdown,
    require_distinct,
    score_trial,
    summarise,
    trials,
)
from enero.formats.stored import write_bytes
from enero.report.comparison_plot import comparison_plot
from enero.settings import Settings
from enero.tracking.comparison import Result, TrackedComparison
from enero.tracking.training import train_run
from enero.training.results import POLICY, UNTRAINED
from enero.training.runs import Run, open_run
from enero.workspace import pipeline_state
from flows.stage import DATA, REPORTS, run_name, run_stage
from flows.train import train_chunk


@task(task_run_name="{trial.entry}, seed {trial.seed}", cache_policy=NO_CACHE)
def run_trial(trial: Trial, run: Run, state: Path) -> Result:
    folder = run.folder / "results"
    record, _ = train_run(state, run, trial.settings, DATA, folder, train_chunk, quiet=True)
    model, untrained = (load_model(folder / name) for name in (POLICY, UNTRAINED))
    return Result(trial, folder, record, score_trial(trial, model, untrained, DATA))


@flow(flow_run_name=run_name)
def compare(settings: Settings) -> None:
    state, folder, planned = pipeline_state(), REPORTS / "compare", trials(settings)
    runs = [open_run(state / "checkpoints", trial.settings, DATA)[0] for trial in planned]
    require_distinct(planned, [run.id for run in runs])
    parent, results = TrackedComparison(state, settings, run_name()), []
    with parent.running():
        with ThreadPoolTaskRunner[Any](settings.compare.workers) as pool:
            jobs = (
                {"trial": t, "run": r, "state": state} for t, r in zip(planned, runs, strict=True)
            )
            for future in [pool.submit(run_trial, job) for job in jobs]:
                results.append(future.result())
                parent.adopt(results[-1])
        curves = pd.concat([result.curve for result in results])
        table = summarise(
            pd.concat([each.scores for each in results]), curves, settings.evaluate.seed
        )
        write_bytes(folder / "table.md", markdown(table).encode())
        write_bytes(folder / "table.csv", table.round(6).to_csv(index=False).encode())
        comparison_plot(folder / "comparison.png", table, curves)
        outcome = parent.finish(folder, table, results, DATA)
    get_run_logger().info(f"{folder} has the table and the plot.\n{markdown(table)}{outcome}")


if __name__ == "__main__":
    run_stage(compare)
