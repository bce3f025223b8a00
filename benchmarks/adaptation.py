"""The gap against steps of adaptation, from meta-trained, plainly trained and random weights.

python -m benchmarks.adaptation OUTPUT    # after `dvc repro prepare`

It trains `adapt` and `dqn` for equally many steps, then continues each, and fresh weights, on five
held-out networks. Adaptation sees half of a network's matrices, and is scored on the other half.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from benchmarks.cases import use_one_core
from enero.agents.catalogue import Model, new_learner, save_model
from enero.datasets.store import Network, read_split
from enero.settings import Settings, load_settings
from enero.training.checkpoints import latest_checkpoint
from enero.training.chunk import run_chunk
from enero.training.loop import validate_policy
from enero.training.warm_start import settings_to_continue

DATA = Path("data")
SCORED_AT = (0, 1, 2, 4, 8)


def trained(settings: Settings, agent: str, folder: Path) -> dict[str, Model]:
    settings = settings.changed({"agent.name": agent, "picker.frozen": True}, agent)
    run_chunk(settings.train.iterations, folder, settings, DATA, lambda *_: None)
    checkpoint = latest_checkpoint(folder)
    assert checkpoint
    return {"best": checkpoint.winner()[1], "untrained": checkpoint.models["untrained"]}


def curves(settings: Settings, starts: dict[str, Model], network: Network) -> list[tuple]:
    seen, unseen = (
        replace(network, volumes=network.volumes[half::2], bounds=network.bounds[half::2])
        for half in (0, 1)
    )
    learner, rows = new_learner(settings, [seen]), []
    fresh = learner.state()
    for name, model in starts.items():
        learner.restore(fresh)
        learner.start_from(model.policy.weights)
        rng, steps = np.random.default_rng(0), 0.0
        for round_ in range(SCORED_AT[-1] + 1):
            steps += learner.iterate(round_ - 1, rng)["steps"] if round_ else 0
            if round_ in SCORED_AT:
                gap = validate_policy(learner.export(), [unseen])["validation/gap"]
                rows.append((network.name, name, round_, steps, gap))
    return rows


def plot(frame: pd.DataFrame, path: Path) -> None:
    figure = Figure((14, 3.4), layout="constrained")
    for axes, (name, own) in zip(figure.subplots(1, 5), frame.groupby("network"), strict=False):
        for start, curve in own.groupby("start", sort=False):
            axes.plot(curve["steps"], curve["gap"], "o-", label=start, markersize=4)
        axes.set(title=name, xlabel="Steps of adaptation", ylim=(0, None))
        axes.yaxis.set_major_formatter(PercentFormatter(1.0, decimals=0))
    figure.axes[0].set_ylabel("Gap on unseen matrices")
    handles = figure.axes[0].get_legend_handles_labels()
    figure.legend(*handles, loc="outside lower center", ncols=3, frameon=False)
    figure.savefig(path, dpi=90)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    output, settings = parser.parse_args().output, load_settings()
    use_one_core()
    meta, plain = (trained(settings, agent, output / agent) for agent in ("adapt", "dqn"))
    starts = {"meta-trained": meta["best"], "plainly trained": plain["best"]}
    starts["random"] = plain["untrained"]
    save_model(output / "meta.npz", meta["best"])
    settings = settings_to_continue(settings, output / "meta.npz", "unseen", SCORED_AT[-1])
    networks = read_split(DATA / "heldout")[:5]
    rows = [row for network in networks for row in curves(settings, starts, network)]
    frame = pd.DataFrame(rows, columns=["network", "start", "round", "steps", "gap"])
    plot(frame, output / "adaptation.png")
    print(frame.pivot_table(index="start", columns="round", values="gap").round(4))


if __name__ == "__main__":
    main()
