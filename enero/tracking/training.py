"""Takes a run to its end, chunk by chunk, with MLflow kept level."""

from collections.abc import Callable
from pathlib import Path

from enero.agents.catalogue import save_model
from enero.settings import Settings
from enero.tracking.registry import fetch_model
from enero.tracking.runs import TrackedRun
from enero.training.checkpoints import latest_checkpoint
from enero.training.chunk import run_chunk
from enero.training.progress import TrainingProgress
from enero.training.results import Record, record_of, write_results
from enero.training.runs import Run, at_this_commit


def with_start_fetched(state: Path, settings: Settings) -> Settings:
    """`train.start_from` may be an MLflow URI, and a chunk needs a file."""
    if ":/" not in (uri := settings.train.start_from or ""):
        return settings
    model, _ = fetch_model(state, uri)
    save_model(path := state / "starts" / f"{model.digest}.npz", model)
    return settings.changed({"train.start_from": str(path)}, uri)


def train_run(
    state: Path,
    run: Run,
    settings: Settings,
    data: Path,
    results: Path,
    chunk: Callable[..., None] = run_chunk,
    quiet: bool = False,
) -> tuple[Record, TrackedRun]:
    """`chunk` takes the arguments of `run_chunk`. The best model goes into the folder `results`."""
    total = settings.train.iterations
    tracked = TrackedRun(state, settings.tracking.experiment, record_of(run, settings))
    if not run.is_finished(settings):
        run = at_this_commit(run)
        with tracked.running(), TrainingProgress(run.iteration, total, quiet) as progress:
            while not run.is_finished(settings):
                stop = min(run.iteration + settings.train.chunk_iterations, total)
                chunk(stop, run.folder, settings, data, progress.advance)
                tracked.catch_up(record_of(run, settings))
    record, checkpoint = record_of(run, settings), latest_checkpoint(run.folder)
    assert checkpoint
    write_results(results, record, checkpoint)
    return record, tracked
