"""`enero init`."""

import shutil
import subprocess
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

from enero.support.errors import InputError, require_pipeline
from enero.support.git import git_output
from enero.support.workspace import PARAMETERS, silence_telemetry


def init(
    directory: Annotated[Path, Argument(help="A new or empty folder.")] = Path(),
    upgrade: Annotated[
        bool, Option("--upgrade", help="Bring the workspace there up to date, and keep your edits.")
    ] = False,
) -> None:
    """Make a new workspace, ready for `dvc repro`, or upgrade one."""
    require_pipeline("A workspace")
    if not shutil.which("git"):
        raise InputError("A workspace needs git, which is not on the PATH. Install it.")
    try:
        (_upgrade if upgrade else _create)(directory)
    except OSError as error:
        raise InputError(f"{directory}: {error.strerror}. Give another folder.") from None


def _create(directory: Path) -> None:
    from enero.pipeline.template import VERSION_FILE, installed_from, template_files, write_record
    from enero.support.stored import write_bytes
    from enero.support.version import full_version

    if directory.exists() and (not directory.is_dir() or any(directory.iterdir())):
        remedy = ", or --upgrade" if (directory / "dvc.yaml").is_file() else ""
        raise InputError(f"{directory}: This is not an empty folder. Give a new one{remedy}.")
    files = template_files()
    for name, text in (files | {VERSION_FILE: f"{full_version()}\n"}).items():
        write_bytes(directory / name, text.encode())
    subprocess.run(["git", "init", "--quiet"], cwd=directory, check=True)
    silence_telemetry()
    from dvc.repo import Repo

    with Repo.init(str(directory)) as project, project.config.edit() as config:
        config["core"].update(analytics=False, check_update=False)
    write_record(directory, files)
    _commit(directory)
    echo(f"Made {directory}. Run `dvc repro` there, with enero's Python first on the PATH.")
    if not installed_from():
        echo("For its GitHub workflow, set the repository's variable ENERO_SOURCE.")


def _commit(directory: Path) -> None:
    """So that the first run has a commit to record, and experiments a baseline."""
    is_known = git_output("var", "GIT_COMMITTER_IDENT", folder=directory)
    author = () if is_known else ("-c", "user.name=enero", "-c", "user.email=enero@localhost")
    git_output("add", "--all", folder=directory)
    if not git_output(*author, "commit", "--message", "Make an enero workspace", folder=directory):
        echo("Note: git would not commit the new files. Commit them before you run.", err=True)


def _upgrade(directory: Path) -> None:
    from enero.pipeline.upgrading import upgrade

    if not all((directory / name).is_file() for name in (PARAMETERS, "dvc.yaml")):
        raise InputError(f"{directory}: This is no workspace. Give the folder with its dvc.yaml.")
    if (directory / "enero/__init__.py").is_file():
        raise InputError(f"{directory}: This is a checkout of enero. Upgrade it with `git pull`.")
    done, conflicts = upgrade(directory)
    for line in done:
        echo(line)
    for name in conflicts:
        echo(f"{name}: not changed, since your edits conflict. Carry them over to {name}.new")
    if conflicts:
        sys.exit("Then rename each .new file to take the place of yours.")
    echo("Review it with `git diff`, then run `dvc repro`." if done else "It is up to date.")
