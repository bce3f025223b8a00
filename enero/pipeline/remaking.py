"""Trains a registered version again from what it keeps, and compares the weights."""

import tempfile
from ast import literal_eval
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from ruamel.yaml import YAML

from enero.agents.catalogue import Model
from enero.datasets.store import split_hash
from enero.settings import Settings, load_settings, nested, validated
from enero.support.errors import InputError
from enero.support.workspace import DATA, LOCK, PARAMETERS
from enero.tracking.registry import ModelVersion, Registry, files
from enero.tracking.store import find_run
from enero.training.checkpoints import latest_checkpoint
from enero.training.chunk import run_chunk
from enero.training.progress import TrainingProgress
from enero.training.recipes import START

_SPLITS = ("train", "validation")
_LEARNING = ("agent", "episode", "picker", "train")


class Remade(NamedTuple):
    model: Model
    differences: dict[str, float]  # the largest in any weight, for each part that was trained


def remake(registry: Registry, version: ModelVersion) -> Remade:
    """Each part trains to the iteration that was kept, so no clock decides anything."""
    registered = model = registry.model(version)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        recipe = files.fetch_recipe(registry.state, version, scratch)
        settings = _settings(registry, version, recipe)
        data = _datasets(registry, version, recipe, scratch)
        frozen = {"policy": False, "picker": settings.picker.frozen}
        frozen["guide"] = settings.is_guide_frozen or registered.guide is None
        stops = {
            part: int(version.tags.get(f"best_iteration.{part}", 0))
            for part in frozen
            if not frozen[part]
        }
        last = max(*stops.values(), 1)
        limits = {"iterations": last, "validate_every": last, "cpu_seconds": None}
        changes = {"train": limits, "train.guide.frozen": frozen["guide"]}
        settings, done = settings.changed(changes, PARAMETERS), 0
        with TrainingProgress(0, last) as progress:
            for part in sorted(stops, key=lambda part: stops[part]):
                while done < max(stops[part], 1):
                    done = min(done + settings.train.chunk_iterations, max(stops[part], 1))
                    run_chunk(done, scratch / "run", settings, data, progress.advance)
                checkpoint = latest_checkpoint(scratch / "run")
                assert checkpoint
                trained = checkpoint.models["latest" if stops[part] else "untrained"]
                model = replace(model, **{part: getattr(trained, part)})
    return Remade(model, {part: _difference(model, registered, part) for part in stops})


def _difference(one: Model, other: Model, part: str) -> float:
    ours, theirs = getattr(one, part).weights, getattr(other, part).weights
    if {k: x.shape for k, x in ours.items()} != {k: x.shape for k, x in theirs.items()}:
        return np.inf
    return max(float(np.abs(1.0 * ours[key] - theirs[key]).max(initial=0)) for key in ours)


def _settings(registry: Registry, version: ModelVersion, recipe: Path) -> Settings:
    if (recipe / PARAMETERS).exists():
        settings, start = load_settings(recipe / PARAMETERS), recipe / START
    else:
        settings = _from_its_run(registry, version)
        start = registry.state / "starts" / f"{settings.train.start_from}.npz"
    if not settings.train.start_from:
        return settings
    if not start.exists():
        raise InputError(f"{registry.uri(version)}: The weights that it started from are gone.")
    return settings.changed({"train.start_from": str(start)}, PARAMETERS)


def _from_its_run(registry: Registry, version: ModelVersion) -> Settings:
    """A version that is older than recipes has only its run's parameters, which are text."""
    if (run := find_run(registry.state, version.run_id)) is None:
        raise InputError(
            f"{registry.uri(version)}: Only its run had its settings, and that is gone."
        )
    now = load_settings(registry.state.parent / PARAMETERS).model_dump(by_alias=True)
    unrecorded = ("iterations", "chunk_iterations", "restart_on_code_change")
    values: dict[str, Any] = {f"train.{key}": now["train"][key] for key in unrecorded}
    for key, text in run.data.params.items():
        if key.partition(".")[0] in _LEARNING or key == "data.lower_bound":
            values[key] = text
            with suppress(ValueError, SyntaxError):
                values[key] = text if key == "train.start_from" else literal_eval(text)
    recorded = nested(values)
    recorded["agent"] = {key: now["agent"][key] for key in ("width", "rounds")} | recorded["agent"]
    recorded["data"] = now["data"] | recorded.get("data", {})
    return validated(now | recorded, registry.uri(version))


def _datasets(registry: Registry, version: ModelVersion, recipe: Path, scratch: Path) -> Path:
    """The folder that has the very splits that it trained on."""

    def has_them(folder: Path) -> bool:
        with suppress(OSError):
            return all(split_hash(folder / x) == version.tags.get(f"dataset.{x}") for x in _SPLITS)
        return False

    workspace = registry.state.parent
    for folder in (workspace / DATA, registry.state / "adapt" / registry.name):
        if has_them(folder):
            return folder
    if (recipe / LOCK).exists():
        _check_out(workspace, YAML(typ="safe").load(recipe / LOCK), scratch / DATA)
    if not has_them(scratch / DATA):
        raise InputError(
            f"{registry.uri(version)}: Its training data is neither in this workspace nor in DVC's "
            "cache or remote. Bring back the settings and files that it had, and run "
            "`dvc repro prepare`."
        )
    return scratch / DATA


def _check_out(workspace: Path, lock: dict[str, Any], folder: Path) -> None:
    """In a DVC project of its own, which shares the workspace's cache and remotes."""
    from dvc.exceptions import DvcException
    from dvc.repo import Repo

    folder.mkdir()
    Repo.init(str(folder), no_scm=True).close()
    for out in lock["stages"].get("prepare", {}).get("outs", []):
        if (split := Path(out["path"]).name) in _SPLITS:
            YAML().dump({"outs": [out | {"path": split}]}, folder / f"{split}.dvc")
    with Repo(str(workspace)) as own:
        remote = own.config["core"].get("remote")
        shared = {key: dict(own.config[key]) for key in ("cache", "remote")}
        shared["cache"]["dir"] = own.cache.local_cache_dir
    shared["core"] = {"no_scm": True} | ({"remote": remote} if remote else {})
    with Repo(str(folder), config=shared) as project, suppress(DvcException):
        project.pull() if remote else project.checkout()
