"""Agents or settings, each with several seeds, at equal CPU time. The best goes to the gate."""

from pathlib import Path

import pandas as pd
from prefect import flow, get_run_logger, task
from prefect.cache_policies import NO_CACHE

from enero.agents.catalogue import load_model
from enero.datasets.store import read_split
from enero.evaluation import comparison
from enero.evaluation.comparison import Trial
from enero.formats.stored import write_bytes
from enero.report.comparison_plot import comparison_plot
from enero.settings import Settings
from enero.tracking import remote
from enero.tracking.comparison import Result, TrackedComparison
from enero.tracking.runs import TrackedRun
from enero.tracking.store import explaining_failures, run_link
from enero.tracking.training import train_run
from enero.training.results import POLICY, UNTRAINED, Record, record_of
from enero.training.runs import Run, open_run
from enero.workspace import pipeline_state
from flows.cluster import Pool, open_pool
from flows.stage import DATA, REPORTS, run_name, run_stage
from flows.train import RETRIES, train_chunk

train_on_worker = task(**RETRIES)(remote.train_remotely)
score_trial = task(task_run_name="score {trial.entry}, seed {trial.seed}", cache_policy=NO_CACHE)(
    comparison.score_trial
)


@task(task_run_name="{trial.entry}, seed {trial.seed}", cache_policy=NO_CACHE)
def train_here(trial: Trial, run: Run, state: Path) -> Record:
    return train_run(state, run, trial.settings, DATA, run.results, train_chunk, quiet=True)[0]


def train_on_cluster(pool: Pool, runs: list[tuple[Trial, Run]], state: Path, parent: str) -> None:
    """It leaves each run's last checkpoint here, as if it had trained here."""
    data = {"data_run_id": parent, "hashes": remote.send_data(state, parent, DATA)}
    waiting = [
        (
            trial.settings,
            run,
            TrackedRun(state, trial.settings.tracking.experiment, record_of(run, trial.settings)),
        )
        for trial, run in runs
        if not run.is_finished(trial.settings)
    ]
    pool.run(train_on_worker, [{"settings": s, "run_id": t.id, **data} for s, _, t in waiting])
    for _, run, tracked in waiting:
        remote.fetch_checkpoint(tracked.client, tracked.id, run.folder)


@flow(flow_run_name=run_name)
@explaining_failures()
def compare(settings: Settings) -> None:
    state, folder, planned = pipeline_state(), REPORTS / "compare", comparison.trials(settings)
    runs = [(trial, open_run(state / "checkpoints", trial.settings, DATA)[0]) for trial in planned]
    comparison.require_distinct(planned, [run.id for _, run in runs])
    splits = {split: read_split(DATA / split) for split in ("heldout", "later")}
    parent = TrackedComparison(state, settings, run_name())
    with parent.running():
        with open_pool(settings, settings.compare.workers) as pool:
            if settings.cluster.address:
                train_on_cluster(pool, runs, state, parent.id)
            jobs = [{"trial": trial, "run": run, "state": state} for trial, run in runs]
            records = (Pool(None) if settings.cluster.address else pool).run(train_here, jobs)
            models = [
                [load_model(run.results / name) for name in (POLICY, UNTRAINED)] for _, run in runs
            ]
            jobs = [
                {"trial": trial, "model": model, "untrained": untrained, "splits": splits}
                for trial, (model, untrained) in zip(planned, models, strict=True)
            ]
            scores = pool.run(score_trial, jobs)
        results = [
            Result(trial, run.results, record, frame)
            for (trial, run), record, frame in zip(runs, records, scores, strict=True)
        ]
        curves = pd.concat([result.curve for result in results])
        table = comparison.summarise(pd.concat(scores), curves, settings.evaluate.seed)
        write_bytes(folder / "table.csv", table.round(6).to_csv(index=False).encode())
        comparison_plot(folder / "comparison.png", table, curves)
        outcome = parent.finish(table, results, DATA)
        summary = (
            f"{comparison.markdown(table)}\n{outcome}\n\n[MLflow]({run_link(state, parent.id)})\n"
        )
        write_bytes(folder / "summary.md", summary.encode())
        parent.log_files(folder)
    get_run_logger().info(f"{folder} has the table and the plot.\n{summary}")


if __name__ == "__main__":
    run_stage(compare)
