"""`enero init`."""

import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, echo

from enero.support.errors import InputError, require_pipeline
from enero.support.workspace import silence_telemetry

_PACKAGE = Path(__file__).parent.parent
# A wheel carries the template; a checkout is the template.
TEMPLATE = _PACKAGE / "template" if (_PACKAGE / "template").is_dir() else _PACKAGE.parent


def init(directory: Annotated[Path, Argument(help="A new or empty folder.")]) -> None:
    """Make a new workspace, ready for `dvc repro`."""
    require_pipeline("A workspace")
    if directory.exists() and (not directory.is_dir() or any(directory.iterdir())):
        raise InputError(f"{directory}: This is not an empty folder. Give a new one.")
    if not shutil.which("git"):
        raise InputError("A workspace needs git, which is not on the PATH. Install it.")
    try:
        directory.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{directory}: {error.strerror}. Give another folder.") from None
    flows = [path.relative_to(TEMPLATE) for path in TEMPLATE.glob("flows/**/*.py")]
    others = "params.yaml", "prefect.yaml", ".dvcignore", ".gitignore", "data/raw/README.md"
    for name in (*flows, *map(Path, others)):
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(TEMPLATE / name, directory / name)  # not its mode, which may be read-only
    # enero's source is installed elsewhere, so the stages cannot depend on its files.
    stages = re.sub(r"(?m)^ +- enero/.*\n", "", (TEMPLATE / "dvc.yaml").read_text())
    (directory / "dvc.yaml").write_text(stages)
    silence_telemetry()
    dvc = [sys.executable, "-m", "dvc"]
    for command in (
        ["git", "init", "--quiet"],
        [*dvc, "init", "--quiet"],
        [*dvc, "config", "core.analytics", "false"],
        [*dvc, "config", "core.check_update", "false"],
    ):
        subprocess.run(command, cwd=directory, check=True)
    echo(f"Made {directory}. Run `dvc repro` there, with enero's Python first on the PATH.")
