"""Names of nodes: one spelling for each, and their natural order."""

import re
import unicodedata

# What spreadsheets and pandas call a row or column of totals.
TOTAL = re.compile(r"tota+l|^sum\b|^summ[ae]|^som|^suma\b|gesamt|^all$|итог|合計|总计|総計", re.I)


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
