"""The folder of `enero lab -o` holds one lab. An earlier one moves aside."""

from pathlib import Path

from enero.analyse.rehearsed import RESULT
from enero.export.folder import supersede
from enero.export.vendors import RUNBOOK
from enero.lab.read_back import COUNTERS, DATABASE
from enero.model.notes import Notes
from enero.support.errors import InputError
from enero.support.stored import save

_LOADED = "loaded"


def start_folder(folder: Path, runbook: str, texts: dict[Path, str]) -> Notes:
    """Before the run, so that a bad place costs none, and one that fails leaves no old verdict."""
    notes, loaded = Notes(), folder / _LOADED
    if taken := [Path(x) for x in (RESULT, DATABASE, COUNTERS, _LOADED) if (folder / x).exists()]:
        if not (loaded / RUNBOOK).exists():
            raise InputError(
                f"{folder / taken[0]}: No lab wrote this, and enero will not overwrite it. Give -o "
                "another folder."
            )
        notes.info("superseded", f"The earlier lab is now in {supersede(folder, taken)}.")
    for name, text in ({Path(RUNBOOK): runbook} | texts).items():
        save(loaded / name, text.encode(errors="surrogateescape"))
    return notes
