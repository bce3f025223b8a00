"""enero's version: the release's number, and a hash that tells any two states of its code apart."""

from functools import cache
from importlib.metadata import version
from pathlib import Path

from enero.support.stored import digest

PACKAGE = Path(__file__).parent.parent
_KINDS = (".css", ".html", ".j2", ".js", ".npz", ".py")


@cache
def full_version() -> str:
    """The same for a checkout and for its wheel, which also carries a workspace's template."""
    files = (path for path in sorted(PACKAGE.rglob("*")) if path.suffix in _KINDS)
    own = [
        path
        for path in files
        if not path.is_relative_to(PACKAGE / "template") and not path.name.startswith(".")
    ]
    return f"{version('enero')}+{digest(*own)[:12]}"
