"""Agents and settings side by side: what to train, and the statistics of the results."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from enero.agents.catalogue import Model, require_agent
from enero.datasets.store import Network
from enero.evaluation.scores import Methods, all_methods, model_methods, score
from enero.settings import Settings, flatten
from enero.support.errors import InputError

RULES = ("igp", "random", "greedy_mlu", "greedy_potential", "greedy_forecast")
_SHARED_BY_ALL = (
    "data.",
    "train.seed",
    "train.cpu_seconds",
    "compare.",
    "tracking.",
    "promote.",
    "sweep.",
    "flows.",
    "cluster.",
)
_RESAMPLES = 2000


class Trial(NamedTuple):
    entry: str
    seed: int
    settings: Settings


def trials(settings: Settings) -> list[Trial]:
    """Every entry with every seed, at equal CPU time, all of which goes to the agent."""
    compare, found = settings.compare, []
    if not compare.entries:
        raise InputError(
            "params.yaml, compare.entries: There are none. Give some, such as "
            "{price: {agent.name: price}, dqn: {agent.name: dqn}}."
        )
    for name in (name for name in compare.models if name in (*compare.entries, *RULES)):
        raise InputError(f"params.yaml, compare.models: An entry or rule is {name!r}. Rename it.")
    common: dict = {"cpu_seconds": compare.cpu_seconds, "start_from": None, "guide.frozen": None}
    if compare.cpu_seconds:
        common |= {"iterations": 10**6, "chunk_iterations": 1000}
    for entry, changes in compare.entries.items():
        place = f"params.yaml, compare.entries.{entry}"
        for key in (key for key in flatten(changes) if key.startswith(_SHARED_BY_ALL)):
            raise InputError(f"{place}: {key} must be the same for all entries. Remove it here.")
        for seed in dict.fromkeys(compare.seeds):
            base = {"train": common | {"seed": seed}, "picker.frozen": True}
            found.append(Trial(entry, seed, settings.changed(base, place).changed(changes, place)))
        require_agent(found[-1].settings.agent.name)
    return found


def require_distinct(planned: list[Trial], run_ids: list[str]) -> None:
    entries: dict[str, str] = {}
    for trial, run_id in zip(planned, run_ids, strict=True):
        if entries.setdefault(run_id, trial.entry) != trial.entry:
            raise InputError(
                f"params.yaml, compare.entries: {entries[run_id]!r} and {trial.entry!r} would "
                "learn exactly the same. Remove one, or change a setting that its agent uses."
            )


def score_trial(
    trial: Trial, model: Model, untrained: Model | None, splits: dict[str, list[Network]]
) -> pd.DataFrame:
    """The episode alone. The rules without learning play the trial's own episode."""
    methods, frames = all_methods(model, untrained, [], trial.seed), []
    for split in ("heldout", "later") if model.policy.general else ("later",):
        networks = [each for each in splits[split] if model.policy.fits(each.table)]
        if not networks:
            raise InputError(
                f"params.yaml, compare.models: {trial.entry!r} has weights for one topology, "
                "which this workspace does not train on. Remove it."
            )
        frames.append(score(networks, methods).assign(split=split))
    return pd.concat(frames).assign(entry=trial.entry, seed=trial.seed)


def validation_scores(
    models: dict[tuple[str, int], Model], validation: list[Network]
) -> pd.DataFrame:
    """The trials that can win, by entry and seed, all on the same validation matrices.

    A run's own validation gap will not do, since some agents validate on fewer topologies. A model
    for one topology cannot be promoted, so it takes part only where all are such, and then only if
    it plays the first one's topology.
    """
    rivals = {trial: model for trial, model in models.items() if model.policy.general}
    if not rivals:
        validation = [x for x in validation if next(iter(models.values())).policy.fits(x.table)]
        rivals = {
            trial: model
            for trial, model in models.items()
            if all(model.policy.fits(network.table) for network in validation)
        }
    igp: Methods = {("igp", 0): lambda network: [{} for _ in network.volumes]}
    return pd.concat(
        score(validation, igp | model_methods("policy", model, [])).assign(entry=entry, seed=seed)
        for (entry, seed), model in rivals.items()
    )


def choose(scores: pd.DataFrame) -> tuple[pd.Series, int]:
    """From `validation_scores`: each entry's gap, best first, and the best entry's best seed."""
    played = scores[scores["method"] == "policy"]
    entries = {entry: _iqm(rows) for entry, rows in played.groupby("entry", sort=False)}
    gaps = pd.Series(entries).sort_values(kind="stable")
    best = played[played["entry"] == gaps.index[0]]
    return gaps, int(min(best["seed"].unique(), key=lambda seed: _iqm(best[best["seed"] == seed])))


def interquartile_mean(values: np.ndarray) -> np.ndarray:
    """Over the last axis: the mean without the lowest and the highest quarter."""
    count = values.shape[-1]
    return np.sort(values)[..., count // 4 : count - count // 4].mean(axis=-1)


def bootstrap_interval(scores: pd.DataFrame, seed: int) -> np.ndarray:
    """95%, for the IQM of the gap. It resamples the seeds, and each topology's matrices."""
    gaps = scores.pivot(index=["topology", "matrix"], columns="seed", values="gap")
    rng = np.random.default_rng(seed)
    seeds = rng.integers(gaps.shape[1], size=(_RESAMPLES, 1, gaps.shape[1]))
    draws = [
        own.to_numpy()[rng.integers(len(own), size=(_RESAMPLES, len(own), 1)), seeds]
        for _, own in gaps.groupby("topology")
    ]
    means = interquartile_mean(np.concatenate(draws, axis=1).reshape(_RESAMPLES, -1))
    return np.quantile(means, [0.025, 0.975])


def summarise(scores: pd.DataFrame, curves: pd.DataFrame, seed: int) -> pd.DataFrame:
    """A row an entry, lowest gap first, then the rules. Gaps are interquartile means.

    An entry that cannot play unseen topologies is scored on unseen matrices of its own. The table
    only reports: `choose` picks the winner. A model that came trained has no curve.
    """
    rows, ends = [], curves.groupby(["entry", "seed"]).last().groupby("entry").mean()
    splits = scores.groupby("entry", sort=False)["split"].first()
    for entry, split in splits.items():
        own = scores[(scores["entry"] == entry) & (scores["split"] == split)]
        methods = dict(iter(own.groupby("method")))
        baselines = {x: _iqm(methods[x]) for x in ("untrained", "random") if x in methods}
        effort = ends.reindex([entry]).iloc[0][["iteration", "cpu_seconds"]]
        rows.append({**_row(str(entry), methods["policy"], seed), **baselines, **effort})
    rows.sort(key=lambda row: (row["split"] != "heldout", row["gap"]))
    first = scores[(scores["entry"] == rows[0]["entry"]) & (scores["split"] == rows[0]["split"])]
    rules = [_row(rule, first[first["method"] == rule], seed) for rule in RULES]
    return pd.concat(
        [pd.DataFrame(rows).assign(learned=True), pd.DataFrame(rules).assign(learned=False)],
        ignore_index=True,
    )


def markdown(table: pd.DataFrame) -> str:
    lines = [
        "| Entry | Scored on | Gap | 95% interval | Untrained | Random | Iterations | CPU s |",
        "|---" * 8 + "|",
    ]
    for row in table.to_dict("records"):
        cells = [row["entry"].replace("|", r"\|"), row["split"], f"{row['gap']:.1%}"]
        cells.append(f"{row['low']:.1%} to {row['high']:.1%}")
        forms = {"untrained": ".1%", "random": ".1%", "iteration": ".0f", "cpu_seconds": ".0f"}
        cells += ["" if pd.isna(row[key]) else f"{row[key]:{form}}" for key, form in forms.items()]
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines) + "\n"


def _iqm(scores: pd.DataFrame) -> float:
    return float(interquartile_mean(scores["gap"].to_numpy()))


def _row(name: str, scores: pd.DataFrame, seed: int) -> dict:
    low, high = bootstrap_interval(scores, seed)
    return {
        "entry": name,
        "split": scores["split"].iloc[0],
        "gap": _iqm(scores),
        "low": low,
        "high": high,
    }
