"""A comparison in MLflow: a parent run with a child for each trial, and its winner at the gate."""

from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from enero.agents.catalogue import load_model, save_model
from enero.datasets.store import read_split
from enero.evaluation.comparison import Trial, choose, interquartile_mean, validation_scores
from enero.evaluation.scores import all_methods, score
from enero.settings import Settings
from enero.tracking.promotion import submit
from enero.tracking.registry import Registry
from enero.tracking.runs import TrackedRun, running
from enero.tracking.store import experiment_id, open_client
from enero.training.checkpoints import CPU_SECONDS, VALIDATION_GAPS
from enero.training.results import POLICY, UNTRAINED, Record

_GAP = VALIDATION_GAPS["policy"]


@dataclass(frozen=True, eq=False)
class Result:
    trial: Trial
    folder: Path
    record: Record
    scores: pd.DataFrame

    @property
    def curve(self) -> pd.DataFrame:
        rows = [
            (self.trial.entry, self.trial.seed, iteration, row.get(CPU_SECONDS, 0.0), row[_GAP])
            for iteration, row in enumerate(self.record.history)
            if _GAP in row
        ]
        return pd.DataFrame(rows, columns=["entry", "seed", "iteration", "cpu_seconds", "gap"])


class TrackedComparison:
    def __init__(self, state: Path, settings: Settings, name: str) -> None:
        self._state, self._settings, self._client = state, settings, open_client(state)
        experiment = experiment_id(state, settings.tracking.experiment)
        self.id = self._client.create_run(experiment, run_name=name).info.run_id
        self._client.log_dict(self.id, settings.compare.model_dump(), "compare.json")

    def running(self) -> AbstractContextManager[None]:
        return running(self._client, self.id)

    def _adopt(self, result: Result, validated: pd.DataFrame) -> None:
        run, trial = self._tracked(result), result.trial
        tags = {"mlflow.parentRunId": self.id, "compare.entry": trial.entry}
        for key, value in tags.items():
            self._client.set_tag(run.id, key, value)
        own = validated[(validated["entry"] == trial.entry) & (validated["seed"] == trial.seed)]
        run.log_scores(_figures(pd.concat([result.scores, own])))

    def log_files(self, folder: Path) -> None:
        self._client.log_artifacts(self.id, str(folder))

    def finish(self, table: pd.DataFrame, results: list[Result], data: Path) -> str:
        """Send the best entry's best seed to the gate, and say what it decided.

        The gate judges on the held-out topologies, so the winner is chosen without them.
        """
        by_trial = {(result.trial.entry, result.trial.seed): result for result in results}
        models = {trial: load_model(result.folder / POLICY) for trial, result in by_trial.items()}
        validated = validation_scores(models, read_split(data / "validation"))
        validated["split"] = "selection"
        for result in results:
            self._adopt(result, validated)
        gaps, seed = choose(validated)
        best = str(gaps.index[0])
        winner = by_trial[best, seed]
        settings, registry = self._settings, Registry(self._state, self._settings.tracking.model)
        model, untrained = (load_model(winner.folder / name) for name in (POLICY, UNTRAINED))
        # Only the agent was trained, so it joins the picker that is in use.
        if (champion := registry.champion()) is not None and winner.trial.settings.picker.frozen:
            model = replace(model, picker=registry.model(champion).picker)
            save_model(winner.folder / POLICY, model)
        methods = all_methods(model, untrained, settings.picker.budgets, settings.evaluate.seed)
        scores = score(read_split(data / "heldout"), methods) if model.policy.general else None
        version = registry.register(
            winner.folder / POLICY, self._tracked(winner), winner.record.tags
        )
        decision, reason = submit(registry, version, scores, data / "heldout", settings.promote)
        registry.mirror_champion()
        for key, value in {"best": best, "decision": decision}.items():
            self._client.set_tag(self.id, key, value)
        split = table.loc[table["entry"] == best, "split"].iloc[0]
        entry = pd.concat(result.scores for result in results if result.trial.entry == best)
        figures = _figures(entry[entry["split"] == split])
        for key, gap in self._tracked(winner).named_by_data(figures).items():
            if key.endswith("/gap_iqm/policy"):
                self._client.log_metric(self.id, key, gap)
        ranking = ", ".join(f"{name} {gap:.1%}" for name, gap in gaps.items())
        others = ", ".join(dict.fromkeys(name for name, _ in by_trial if name not in gaps.index))
        aside = f" Not ranked, as they cannot play them all: {others}." if others else ""
        return (
            f"Gaps on the same validation matrices choose the winner: {ranking}.{aside}\n\n"
            f"{best}, seed {seed}, is {registry.uri(version)}: {decision}. {reason}"
        )

    def _tracked(self, result: Result) -> TrackedRun:
        return TrackedRun(self._state, self._settings.tracking.experiment, result.record)


def _figures(scores: pd.DataFrame) -> dict[str, float]:
    figures = {}
    for (split, method), rows in scores.groupby(["split", "method"]):
        figures[f"{split}/gap/{method}"] = float(rows["gap"].mean())
        figures[f"{split}/gap_iqm/{method}"] = float(interquartile_mean(rows["gap"].to_numpy()))
    return figures
