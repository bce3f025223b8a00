"""The files that `enero init` writes. A workspace keeps a record of them, for upgrades."""

import json
import re
from importlib.metadata import distribution
from pathlib import Path
from urllib.parse import unquote, urlsplit

from enero.support.git import git_output
from enero.support.stored import write_json
from enero.support.version import PACKAGE, full_version

# A wheel carries the template; a checkout is the template.
TEMPLATE = PACKAGE / "template" if (PACKAGE / "template").is_dir() else PACKAGE.parent
FORMAT, RECORD = 1, Path(".dvc/enero-template.json")
VERSION_STAGE, VERSION_FILE = "enero", "enero-version.txt"
_COPIED = (
    ".dvcignore",
    ".github/smoke.args",
    ".github/summary.py",
    ".gitignore",
    "data/raw/README.md",
    "params.yaml",
    "prefect.yaml",
)
_FIRST_STAGE = f"""stages:
  # enero is installed elsewhere, so the stages depend on its version. This takes no time.
  {VERSION_STAGE}:
    cmd: env PATH="$DVC_ROOT/.venv/bin:$PATH" python -m enero --version > {VERSION_FILE}
    always_changed: true
    outs:
      - {VERSION_FILE}:
          cache: false

"""


def template_files() -> dict[str, str]:
    def read(name: object) -> str:
        return (TEMPLATE / str(name)).read_text("utf-8")

    flows = sorted(path.relative_to(TEMPLATE).as_posix() for path in TEMPLATE.glob("flows/**/*.py"))
    stages = re.sub(
        r"(?m)(^ +- )enero/.*\n(^ +- enero/.*\n)*", rf"\1{VERSION_FILE}\n", read("dvc.yaml")
    )
    workflow = read(".github/workspace/model.yml").replace("THE_VERSION", full_version())
    return {name: read(name) for name in (*_COPIED, *flows)} | {
        "dvc.yaml": stages.replace("stages:\n", _FIRST_STAGE, 1),
        ".github/constraints.txt": read("requirements.txt"),
        ".github/workflows/model.yml": workflow.replace("THE_SOURCE", installed_from()),
    }


def write_record(workspace: Path, files: dict[str, str]) -> None:
    write_json(workspace / RECORD, {"format": FORMAT, "kind": "template", "files": files})


def installed_from() -> str:
    """An address from which pip gets this very enero on another machine, or nothing."""
    origin = json.loads(distribution("enero").read_text("direct_url.json") or "{}")
    url, commit = origin.get("url", ""), origin.get("vcs_info", {}).get("commit_id")
    if url.startswith("file:") and "archive_info" not in origin:
        checkout = Path(unquote(urlsplit(url).path))
        commit = commit or git_output("rev-parse", "HEAD", folder=checkout)
        url = git_output("remote", "get-url", "origin", folder=checkout)
    url = re.sub(r"^git@([\w.-]+):", r"https://\1/", url)
    # Without a user and a password, and with nothing that YAML or a shell would read.
    if not (found := re.fullmatch(r"https://(?:[^/]*@)?([\w.:/~+%-]+)", url)):
        return ""
    return f"git+https://{found[1]}@{commit}" if commit else f"https://{found[1]}"
