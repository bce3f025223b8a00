"""An installation that its user cannot write, as a service or a container has it."""

import os
import shutil
import sys

import pytest

from tests.helpers import ROOT, find_program
from tests.workspaces import shell

FILES = {
    "inner.py": "@kernel\ndef inner():\n    return 1",
    "constants.py": "FACTOR = 10",
    "outer.py": (
        "from toy.constants import FACTOR\nfrom toy.inner import inner\n"
        "@kernel\ndef outer():\n    return FACTOR * inner()"
    ),
}
CALL = (  # it prints the result, and 1 if that needed no compiling
    "from enero.support.activity import on_compiling; from toy.outer import outer; kept = [1];"
    "on_compiling(kept.clear); print(outer(), len(kept))"
)


@pytest.fixture
def run(tmp_path):
    """Runs Python with `site` read-only. Root has to give up its right to write anywhere."""
    (site := tmp_path / "site").mkdir()
    user = []
    if os.getuid() == 0:
        user = [find_program("setpriv"), "--bounding-set=-dac_override", "--inh-caps=-all"]

    def run(*words, **variables):
        variables = {"NUMBA_CACHE_DIR": "", "XDG_CACHE_HOME": "", **variables}
        shell(tmp_path, "chmod", "-R", "a-w", site)
        try:
            paths = f"{site}{os.pathsep}{ROOT}"
            return shell(tmp_path, *user, sys.executable, *words, PYTHONPATH=paths, **variables)
        finally:
            shell(tmp_path, "chmod", "-R", "u+w", site)

    return run


@pytest.fixture
def toy(tmp_path, run):
    (package := tmp_path / "site/toy").mkdir()
    for name, text in FILES.items():
        (package / name).write_text(f"from enero.support.compiled import kernel\n{text}\n")
    return package


def test_compiled_code_is_kept_until_an_upgrade_changes_what_it_holds(run, toy, tmp_path):
    home = str(tmp_path / "home")
    assert [run("-c", CALL, HOME=home) for _ in range(2)] == ["10 0\n", "10 1\n"]
    for name, old, new, result in (("inner", "1", "2", 20), ("constants", "10", "30", 60)):
        path = toy / f"{name}.py"
        path.write_text(path.read_text().replace(old, new))
        assert run("-c", CALL, HOME=home) == f"{result} 0\n"


def test_with_no_folder_to_write_it_runs_and_names_the_setting(run, toy, tmp_path):
    output = run("-c", CALL, HOME=str(toy))
    assert output.count("Set NUMBA_CACHE_DIR") == 1 and output.startswith("10 0\n")
    chosen = {"HOME": str(toy), "NUMBA_CACHE_DIR": str(tmp_path / "kernels")}
    assert [run("-c", CALL, **chosen) for _ in range(2)] == ["10 0\n", "10 1\n"]


def test_a_new_workspace_can_be_edited(run, tmp_path):
    site, ignore = tmp_path / "site", shutil.ignore_patterns("__pycache__")
    for folder in ("enero", "flows", ".github"):
        shutil.copytree(ROOT / folder, site / folder, ignore=ignore)
    (site / "data/raw").mkdir(parents=True)
    for path in [
        *ROOT.glob("*.yaml"),
        *ROOT.glob(".*ignore"),
        ROOT / "data/raw/README.md",
        ROOT / "requirements.txt",
    ]:
        shutil.copy(path, site / path.relative_to(ROOT))
    run("-m", "enero", "init", "new", HOME=str(site))
    flows = [tmp_path / "new/flows", *tmp_path.glob("new/flows/*")]
    assert len(flows) > 5 and all(path.stat().st_mode & 0o200 for path in flows)
