"""A search for better settings. Trials train a chunk at a time, and weak ones stop early."""

from contextlib import suppress
from pathlib import Path

from ruamel.yaml import YAML

from enero.pipeline.cluster import Cluster
from enero.pipeline.runner import Runner, open_pool
from enero.pipeline.training import chunk_step, train_run, with_start_fetched
from enero.settings import Settings
from enero.support.errors import DivergedError, InputError
from enero.support.workspace import DATA, pipeline_state
from enero.tracking import remote
from enero.tracking.runs import TrackedRun
from enero.tracking.store import explaining_failures, run_link
from enero.tracking.sweeps import TrackedSweep
from enero.training.checkpoints import VALIDATION_GAPS
from enero.training.results import record_of
from enero.training.runs import Run, open_run
from enero.training.sweeps import DIVERGED, RUNNING, Sweep, Trial, experiment_command


@explaining_failures()
def sweep(settings: Settings, runner: Runner) -> str:
    """Returns the command that trains the winner."""
    state, metric = pipeline_state(), VALIDATION_GAPS[settings.sweep.part]
    search = Sweep(state / "sweeps", with_start_fetched(state, settings), DATA)
    tracked = TrackedSweep(state, settings, search.id)
    done = sum(trial.state != RUNNING for trial in search.trials)
    runner.log.info(f"Sweep {search.id}: {done} of {settings.sweep.trials} trials have ended.")

    def train_chunk(trial: Trial, own: Settings, run: Run) -> float | None:
        """The best validation gap so far, or None if training diverged."""
        with suppress(DivergedError):
            chunk = chunk_step(runner)
            record, _ = train_run(state, run, own, DATA, run.results, chunk, quiet=True)
            return record.summary[metric]
        return None

    with tracked.running(), open_pool(runner, settings, settings.sweep.workers) as run_all:
        cluster = Cluster(runner, run_all, tracked.id) if settings.cluster.address else None
        step = runner.step(train_chunk, "trial {trial.number}")
        while trials := search.next_trials():
            chunks = [_next_chunk(search, trial) for trial in trials]
            children = [
                TrackedRun(state, own.tracking.experiment, record_of(run, own))
                for own, run in chunks
            ]
            for trial, child in zip(trials, children, strict=True):
                tracked.show(trial, child)
            jobs = [
                {"trial": trial, "own": own, "run": run}
                for trial, (own, run) in zip(trials, chunks, strict=True)
            ]
            if cluster:
                cluster.train(chunks, _train_remotely)
            gaps = [step(**job) for job in jobs] if cluster else run_all(step, jobs)
            for trial, (_, run), child, gap in zip(trials, chunks, children, gaps, strict=True):
                if gap is None:
                    trial.state = DIVERGED
                else:
                    search.report(trial, gap, run.is_finished(search.settings_of(trial)))
                tracked.show(trial, child)
                search.save()
                if trial.state != RUNNING:
                    runner.log.info(f"Trial {trial.number} {trial.state}: {_described(trial)}")
        if (winner := search.winner) is None:
            raise InputError("params.yaml, sweep.space: Every trial diverged. Lower the rates.")
        listed = YAML(typ="safe").load(Path("params.yaml"))
        command = experiment_command(winner.values | search.needed, listed)
        tracked.finish(winner, command)
    runner.publish("sweep", _summary(search, winner, command, run_link(state, tracked.id)))
    return command


def _next_chunk(search: Sweep, trial: Trial) -> tuple[Settings, Run]:
    """A run's last iteration is always validated, so its settings end with this chunk."""
    whole = search.settings_of(trial)
    stop = min((len(trial.gaps) + 1) * whole.train.chunk_iterations, whole.train.iterations)
    own = whole.changed({"train.iterations": stop}, "params.yaml")
    return own, open_run(search.folder / f"trial-{trial.number}", own, DATA)[0]


def _train_remotely(
    settings: Settings, run_id: str, data_run_id: str, hashes: dict[str, str]
) -> None:
    """One trial's divergence must not fail the others. It shows again when the driver goes on."""
    with suppress(DivergedError):
        remote.train_remotely(settings, run_id, data_run_id, hashes)


def _described(trial: Trial) -> str:
    values = ", ".join(f"{key}={value}" for key, value in trial.values.items())
    return f"{trial.gaps[-1]:.2%} with {values}" if trial.gaps else values


def _summary(search: Sweep, winner: Trial, command: str, link: str) -> str:
    keys = list(search.own.space)
    rows = [["Trial", *keys, VALIDATION_GAPS[search.own.part], "Chunks", "End"]]
    rows.append(["---"] * len(rows[0]))
    for trial in search.trials:
        values = [str(trial.values[key]) for key in keys]
        gap = f"{trial.gaps[-1]:.2%}" if trial.gaps else ""
        rows.append([str(trial.number), *values, gap, str(len(trial.gaps)), trial.state])
    table = "\n".join(f"| {' | '.join(row)} |" for row in rows)
    if len(search.trials) < search.own.trials:
        table += "\n\nThe space holds no more values to try."
    return (
        f"The trials, which are also in [MLflow]({link}):\n\n{table}\n\n"
        f"Trial {winner.number} is best on the validation data. To put it through the pipeline:"
        f"\n\n    {command}"
    )
