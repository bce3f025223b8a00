"""What the pipeline's tools cost, and whether memory grows.

python -m benchmarks.orchestration overhead FOLDER    # `dvc repro` beside the same work, bare
python -m benchmarks.orchestration memory FOLDER      # 200 iterations in one process, after that

Both use the default parameters, in a new workspace.
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path

import psutil

from enero.settings import load_settings


def bare_pipeline(folder: Path) -> None:
    """The stages' own work in one process: no DVC, Prefect, MLflow or chunks."""
    from enero.datasets.splits import build_split
    from enero.datasets.store import SPLITS, read_split, write_split
    from enero.datasets.validation import validate_data
    from enero.evaluation import files
    from enero.evaluation.scores import all_methods, score
    from enero.training.checkpoints import latest_checkpoint
    from enero.training.chunk import use_one_thread
    from enero.training.loop import train_until

    settings = load_settings()
    use_one_thread()
    for split in SPLITS:
        write_split(folder / split, build_split(settings.data, split))
    validate_data(folder, settings.validation.reserved, folder / "docs")
    train_until(settings.train.iterations, folder / "run", settings, folder, lambda *_: None)
    checkpoint = latest_checkpoint(folder / "run")
    assert checkpoint
    model, untrained = checkpoint.winner()[1], checkpoint.models["untrained"]
    for split in files.TITLES:
        methods = all_methods(model, untrained, settings.picker.budgets, settings.evaluate.seed)
        files.write_scores(folder, split, score(read_split(folder / split), methods))
    files.write_learning(folder, checkpoint.history)
    files.write_utilisation(folder, model.policy, read_split(folder / "heldout"))


def overhead() -> None:
    started = time.perf_counter()
    bare_pipeline(Path("bare"))
    bare = time.perf_counter() - started
    subprocess.run(["dvc", "repro"], check=True, capture_output=True)
    whole = time.perf_counter() - started - bare
    print(f"Bare {bare:.0f} s, `dvc repro` {whole:.0f} s: orchestration is {1 - bare / whole:.1%}")


def memory() -> None:
    from enero.training.chunk import use_one_thread
    from enero.training.loop import train_until

    def show(iteration: int, _: object) -> None:
        if iteration % 20 == 0:
            print(f"{iteration:4}{psutil.Process().memory_info().rss / 2**20:6.0f} MiB", flush=True)

    lighter = {
        "train.iterations": 200,
        "train.validate_every": 50,
        "picker.topologies_per_iteration": 1,
    }
    use_one_thread()
    train_until(200, Path("memory"), load_settings().changed(lighter, ""), Path("bare"), show)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=("overhead", "memory"))
    parser.add_argument("folder", type=Path)
    given = parser.parse_args()
    if not given.folder.exists():
        subprocess.run([sys.executable, "-m", "enero", "init", given.folder], check=True)
    os.chdir(given.folder)
    (overhead if given.measure == "overhead" else memory)()


if __name__ == "__main__":
    main()
