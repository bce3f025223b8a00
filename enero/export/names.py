"""A node's label, made safe for a name or a comment. The unique SID index keeps names apart."""

import re
import unicodedata
from urllib.parse import quote

from enero.export.inventory import Router


def policy_name(destination: Router) -> str:
    """At most 26 characters: Junos's telemetry allows 53 for a path and its segment list."""
    return f"enero-{_unique(destination, letters=12)}"


def file_stem(head_end: Router) -> str:
    return _unique(head_end, letters=40)


def comment(label: str) -> str:
    """Percent-encoded, since a terminal acts on a pasted `?` or tab even within a comment."""
    return quote(label[:40], safe=" ", errors="replace")


def _unique(router: Router, letters: int) -> str:
    unaccented = unicodedata.normalize("NFKD", router.label).encode("ascii", "ignore").decode()
    words = "_".join(re.findall("[A-Za-z0-9]+", unaccented))
    return f"{words[:letters] or 'node'}-{router.sid_index}"
