"""Asks git about a folder."""

import subprocess
from pathlib import Path


def git_output(*arguments: object, folder: Path = Path()) -> str:
    """Empty where git fails, as it does outside a repository."""
    command = ["git", "-C", folder, *arguments]
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
    return done.stdout.strip() if done.returncode == 0 else ""
