"""The one error that a user can mend, and the wording that its messages share."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Bad input. The message names the place, the cause and the remedy."""


def suggestion(word: str, known: Iterable[str], cutoff: float = 0.5) -> str:
    """A sentence that offers the nearest known name, or nothing where none is near."""
    by_folded = {name.casefold(): name for name in known}
    nearest = get_close_matches(word.casefold(), by_folded, n=1, cutoff=cutoff)
    return f" Did you mean {by_folded[nearest[0]]!r}?" if nearest else ""
