import re
import shutil

from tests.helpers import ROOT


def test_the_python_example_runs(capsys):
    shutil.copytree(ROOT / "examples", "examples")
    (code,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/planning.md").read_text(), re.DOTALL)
    names = {}
    exec(code, names)
    assert len(names["plan"].tunnels) == 5
    assert names["tuesday"].to_json() in capsys.readouterr().out


def test_links_between_pages_lead_somewhere():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for target in re.findall(r"]\((?!http|#)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
