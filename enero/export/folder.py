"""The output folder holds one export. An earlier one moves aside, since it is the way back."""

from collections.abc import Iterable
from itertools import count
from pathlib import Path

from enero.export.vendors import BACK, DRAINS, LIVENESS, METRICS, REMOVALS, RUNBOOK, SIDS, SIGNATURE
from enero.model.notes import Notes
from enero.support.errors import InputError
from enero.support.stored import write_bytes

_BY_STEP = METRICS, DRAINS


def write_folder(folder: Path, files: dict[Path, str]) -> Notes:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: This is a file. Give -o a folder.")
    contents = {name: text.encode() for name, text in files.items()}
    earlier = {
        path.relative_to(folder): path.read_bytes()
        for place in ("", BACK, REMOVALS, *_BY_STEP, *(f"{REMOVALS}/{x}" for x in _BY_STEP))
        for path in (folder / place).glob("*")
        if _is_exported(path)
    }
    if earlier == contents:
        return Notes()
    for name in sorted(contents.keys() - earlier.keys()):
        if (folder / name).exists():
            raise InputError(
                f"{folder / name}: enero did not write this file, and will not overwrite it. "
                "Move it, or give -o another folder."
            )
    (folder / REMOVALS).mkdir(parents=True, exist_ok=True)
    notes = Notes()
    if earlier:
        archive = supersede(folder, earlier)
        notes.info("superseded", f"The earlier export is now in {archive}.")
        if any(METRICS in name.parent.parts for name in earlier):
            notes.warn(
                "metrics-stay",
                "Its metric changes stay on the routers unless this plan, made with --from, sets "
                f"them anew. The files in {archive / REMOVALS / METRICS} undo them.",
            )
        if dropped := sorted(_head_ends(earlier) - _head_ends(contents)):
            notes.warn(
                "policies-stay",
                f"This export has no file for {', '.join(dropped)}. Where their policies are "
                f"still deployed, apply the files in {archive / REMOVALS}.",
            )
    for name, data in contents.items():
        write_bytes(folder / name, data)
    return notes


def supersede(folder: Path, names: Iterable[Path]) -> Path:
    """Moves those into a new folder within, which it returns."""
    choices = (folder / "superseded" / str(number) for number in count(1))
    archive = next(choice for choice in choices if not choice.exists())
    for name in names:
        (archive / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).rename(archive / name)
    return archive


def _head_ends(files: dict[Path, bytes]) -> set[str]:
    names = (x for x in files if x.parent.name not in _BY_STEP and x.name != RUNBOOK)
    return {name.stem for name in names if not {LIVENESS, SIDS} & {*name.suffixes}}


def _is_exported(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return SIGNATURE.encode() in file.read(200)


def write_new_folder(folder: Path, files: dict[Path, str]) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(
            f"{folder}: It exists, and enero will not overwrite it. Give a new folder."
        )
    for name, text in files.items():
        write_bytes(folder / name, text.encode())
