"""A user's text file, whatever saved it."""

import codecs
import re
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from enero.formats import limits
from enero.network.errors import InputError

# What spreadsheets and pandas call a row or column of totals.
TOTAL = re.compile(r"tota+l|^sum\b|^summ[ae]|^som|^suma\b|gesamt|^all$|итог|合計|总计|総計", re.I)


def read_bytes(path: Path) -> bytes:
    try:
        limits.BYTES.check(path.stat().st_size, path)
        with path.open("rb") as file:
            # A pipe does not know its size.
            data = file.read(-1 if path.is_file() else limits.BYTES.most + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Give the path of a readable file.") from None
    limits.BYTES.check(len(data), path)
    return data


class EncodingError(InputError):
    """The bytes are not text in the encoding that was asked for."""


def encoding_of(data: bytes, given: str | None = None) -> str:
    """What a byte-order mark declares, or else the given encoding, or else UTF-8."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    return given if given and not data.startswith(codecs.BOM_UTF8) else "utf-8-sig"


def decode(
    data: bytes,
    path: Path,
    encoding: str | None = None,
    remedy: str = "Give its encoding, such as --encoding cp1252, or save it as UTF-8",
) -> str:
    try:
        return data.decode(encoding_of(data, encoding))
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise EncodingError(
            f"{path}, line {line}: This is not {encoding or 'UTF-8'}. {remedy}."
        ) from None


def read_text(path: Path) -> str:
    """For files that enero defines, which are always Unicode."""
    return decode(read_bytes(path), path, remedy="Save it as UTF-8")


def as_name(value: object) -> str:
    """One spelling for a name, however its accents, padding or whole numbers were stored."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    text = "" if value is None else str(value).strip()
    return (
        text
        if text.isascii()
        else unicodedata.normalize("NFC", text).encode(errors="replace").decode()
    )


def natural_key(text: str) -> tuple[list[str | int], str]:
    """Sorts r2 before r10."""
    parts = re.split(r"(\d{1,30})", text.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], text


@contextmanager
def blaming(place: object) -> Iterator[None]:
    """Put the place in front of any complaint about input."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
