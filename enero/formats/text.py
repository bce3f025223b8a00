"""A user's text file, whatever saved it."""

import codecs
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from enero.network.errors import InputError


def read_text(path: Path) -> str:
    """UTF-8, or UTF-16 with a byte-order mark."""
    try:
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Give the path of a readable file.") from None
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        return data.decode("utf-16" if wide else "utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: This is not UTF-8. Save it as UTF-8.") from None


@contextmanager
def blaming(place: object) -> Iterator[None]:
    """Put the place in front of any complaint about input."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
