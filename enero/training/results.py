"""A run's public record, and the files that a finished run hands to the later stages."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from enero.agents.catalogue import save_model
from enero.settings import Settings, flatten
from enero.support.stored import read_json, write_json
from enero.training.checkpoints import VALIDATION_GAPS, Checkpoint, latest_checkpoint
from enero.training.runs import Run

FORMAT = 1
POLICY, UNTRAINED, RECORD = "policy.npz", "untrained.npz", "training.json"


@dataclass(frozen=True)
class Record:
    """Enough to make the run again in any MLflow store."""

    id: str
    name: str
    parameters: dict[str, Any]
    lineage: dict[str, str]
    history: list[dict[str, float]]
    best_iterations: dict[str, int]

    @property
    def summary(self) -> dict[str, float]:
        rows = {
            VALIDATION_GAPS[part]: self.history[at] for part, at in self.best_iterations.items()
        }
        best = {gap: row[gap] for gap, row in rows.items() if gap in row}
        return {name: round(gap, 6) for name, gap in best.items()}

    @property
    def tags(self) -> dict[str, str]:
        best = {f"best_iteration.{part}": str(at) for part, at in self.best_iterations.items()}
        return self.lineage | best


def record_of(run: Run, settings: Settings) -> Record:
    checkpoint = latest_checkpoint(run.folder)
    data = settings.data.model_dump(exclude={"heldout", "test"})
    hashes = {key: value for key, value in run.identity.items() if key.startswith("dataset.")}
    return Record(
        run.id,
        run.name,
        parameters={**flatten(data, "data."), **run.identity},
        lineage={**hashes, "code": run.identity["code"], **run.git},
        history=checkpoint.history if checkpoint else [],
        best_iterations=checkpoint.winner()[0] if checkpoint else {},
    )


def write_results(folder: Path, record: Record, checkpoint: Checkpoint) -> None:
    save_model(folder / POLICY, checkpoint.winner()[1])
    save_model(folder / UNTRAINED, checkpoint.models["untrained"])
    write_json(
        folder / RECORD, {"format": FORMAT, "kind": "training record", "run": asdict(record)}
    )


def read_record(folder: Path) -> Record:
    return Record(**read_json(folder / RECORD, "training record", FORMAT)["run"])
