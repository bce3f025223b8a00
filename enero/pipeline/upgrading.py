"""Brings a workspace's files up to date, by a three-way merge that keeps the user's edits."""

import re
import subprocess
import tempfile
from difflib import SequenceMatcher
from pathlib import Path
from typing import NamedTuple

from ruamel.yaml import YAML

from enero.pipeline.template import FORMAT, RECORD, template_files, write_record
from enero.settings import load_settings
from enero.support.stored import read_json, write_bytes
from enero.support.text import read_text
from enero.support.workspace import PARAMETERS

# What `enero init` wrote in the releases that left no record in the workspace.
_RELEASED = Path(__file__).parent / "released"
_LISTS = (".gitignore", ".dvcignore")  # where both sides' lines can stay


class Upgrade(NamedTuple):
    done: list[str]
    conflicts: list[str]


def upgrade(workspace: Path) -> Upgrade:
    """Running it again after a crash is safe, since the record is written last."""
    load_settings(workspace / PARAMETERS)
    old, new, result = _written_before(workspace), template_files(), Upgrade([], [])
    for name, text in new.items():
        path, base = workspace / name, old.get(name)
        own = read_text(path) if path.exists() else None
        merged: str | None
        if name == str(PARAMETERS):
            merged, how = _with_new_sections(own or "", text), "new sections added"
        elif text == base:
            continue
        elif own is None and base is not None:
            result.done.append(f"{name}: left out, since you deleted it")
            continue
        elif own in (None, base):
            merged, how = text, "updated" if own else "added"
        else:
            merged, how = _merged(name, own or "", base or "", text), "merged with your edits"
        if merged is None:
            write_bytes(workspace / f"{name}.new", text.encode())
            result.conflicts.append(name)
        elif merged != own:
            write_bytes(path, merged.encode())
            result.done.append(f"{name}: {how}")
    result.done.extend(_remove_outdated(workspace, {x: old[x] for x in old if x not in new}))
    write_record(workspace, new)
    return result


def _written_before(workspace: Path) -> dict[str, str]:
    if (workspace / RECORD).exists():
        return read_json(workspace / RECORD, "template", FORMAT)["files"]

    def likeness(files: dict[str, str]) -> float:
        return sum(
            SequenceMatcher(None, read_text(workspace / name).split("\n"), text.split("\n")).ratio()
            for name, text in files.items()
            if (workspace / name).exists()
        ) / len(files)

    known = (read_json(path, "template", FORMAT)["files"] for path in _RELEASED.glob("*.json"))
    return max(known, key=likeness)


def _with_new_sections(own: str, template: str) -> str:
    """No value changes, since a new default would silently change what is trained."""
    read = YAML(typ="safe").load
    blocks = [block.strip() for block in template.split("\n\n") if read(block)]
    missing = [block for block in blocks if not read(block).keys() & read(own).keys()]
    return "\n\n".join([own.rstrip(), *missing]) + "\n" if missing else own


def _merged(name: str, own: str, base: str, new: str) -> str | None:
    """None where both sides changed the same lines."""
    with tempfile.TemporaryDirectory() as scratch:
        sides = {
            Path(scratch, side): x for side, x in {"own": own, "base": base, "new": new}.items()
        }
        for path, text in sides.items():
            path.write_text(text, "utf-8")
        how = ["--union"] if name in _LISTS else []
        done = subprocess.run(["git", "merge-file", "-p", *how, *sides], capture_output=True)
    return None if done.returncode else done.stdout.decode()


def _remove_outdated(workspace: Path, outdated: dict[str, str]) -> list[str]:
    """But for a file that the user edited, or that a file which stays still names."""
    present = {name: text for name, text in outdated.items() if (workspace / name).exists()}
    going = {name for name, text in present.items() if read_text(workspace / name) == text}
    files = [*workspace.glob("flows/**/*.py"), *workspace.glob("*.py"), *workspace.glob("*.yaml")]
    for _ in present:  # one that stays may need another
        staying = (x for x in files if x.relative_to(workspace).as_posix() not in going)
        text = "\n".join(path.read_text("utf-8", "replace") for path in staying)
        going = {x for x in going if not re.search(rf"(flows[./]|from \.){Path(x).stem}\b", text)}
    for name in going:
        (workspace / name).unlink()
    return [f"{x}: {'removed' if x in going else 'kept, since your files use it'}" for x in present]
