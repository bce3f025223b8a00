"""A recipe: the files that say how a model was trained, kept with its run and its version."""

import io
import shutil
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from enero.agents.catalogue import load_model, save_model
from enero.settings import Settings, load_settings
from enero.support.stored import write_bytes
from enero.support.workspace import DATA, LOCK, PARAMETERS, STAGES

RECIPE, START = "recipe", "start.npz"


def write_recipe(folder: Path, settings: Settings, data: Path, stage: str = "train") -> None:
    """The settings, the hashes of what the stages before `stage` made, and any starting weights."""
    shutil.rmtree(folder, ignore_errors=True)
    if (start := settings.train.start_from) and stage == "train":
        save_model(folder / START, load_model(Path(start)))
    write_bytes(folder / PARAMETERS, _as_written(settings))
    if data == DATA and LOCK.exists():
        lock = YAML().load(LOCK)
        for later in STAGES[STAGES.index(stage) :]:  # their entries are an earlier run's
            lock["stages"].pop(later, None)
        write_bytes(folder / LOCK, _dumped(lock))


def _as_written(settings: Settings) -> bytes:
    """The user's own file, unless a comparison, a sweep or an adaptation changed its values."""

    def values(of: Settings) -> dict[str, Any]:
        dumped = of.model_dump(by_alias=True)
        dumped["train"]["start_from"] = of.train.start_from and START
        return dumped

    if PARAMETERS.exists() and values(load_settings()) == values(settings):
        return PARAMETERS.read_bytes()
    return _dumped(values(settings))


def _dumped(document: object) -> bytes:
    YAML().dump(document, text := io.BytesIO())
    return text.getvalue()
