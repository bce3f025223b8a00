"""`InputError`, which is any fault that a user can mend, and helpers for its messages."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from importlib.util import find_spec
from typing import NamedTuple


class InputError(ValueError):
    """Bad input. The message names the place, the cause and the remedy."""


class DivergedError(InputError):
    """A loss or a weight is no longer finite."""


def suggestion(word: str, known: Iterable[str], cutoff: float = 0.5) -> str:
    """A sentence that offers the nearest known name, or nothing where none is near."""
    by_folded = {name.casefold(): name for name in known}
    nearest = get_close_matches(word.casefold(), by_folded, n=1, cutoff=cutoff)
    return f" Did you mean {by_folded[nearest[0]]!r}?" if nearest else ""


@contextmanager
def errors_at(place: object) -> Iterator[None]:
    """Put the place in front of any complaint about input."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


class Limit(NamedTuple):
    most: int
    of: str
    remedy: str

    def check(self, count: int, place: object) -> None:
        if count > self.most:
            raise InputError(
                f"{place}: It is past the limit of {self.most:,} {self.of}. {self.remedy}."
            )


def without_secrets(text: str) -> str:
    """A server's address may hold a password, and errors repeat the address."""
    return re.sub(r"(?<=://)[^/\s@]+@", "***@", text)


def quoted(text: str) -> str:
    """As a block of Markdown code, in which a user's names stay text."""
    return "\n".join(f"    {line}" for line in text.splitlines())


def require_pipeline(purpose: str) -> None:
    require_extra(purpose, "pipeline", "mlflow", "prefect", "dvc")


def require_extra(purpose: str, extra: str, *packages: str) -> None:
    for package in packages:
        if find_spec(package) is None:
            raise InputError(
                f"{purpose} needs {package}, which is not installed. "
                f"Install enero again with the extra [{extra}], as in: pip install '.[{extra}]'"
            )
