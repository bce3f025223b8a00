"""Sorts times and dates, however they are spelled."""

import re
from contextlib import suppress
from datetime import UTC, datetime

from enero.inputs.values.names import natural_key
from enero.support.errors import InputError

DAY_AND_MONTH = re.compile(r"(?<![\d:])(?<!\d[/.-])(\d\d?)([/.-])(\d\d?)\2(\d{4}|\d\d)(?!\d)")


def ranks_in_time(texts: list[str], place: str) -> list[int] | None:
    """Each text's rank, equal for equal moments; None unless all are numbers or all are times."""
    for read in (float, _iso_seconds):
        with suppress(ValueError, OverflowError):
            return _ranks([read(text) for text in texts])
    if not all(
        len(text) < 60 and re.search(r"\d{4}|\d:\d\d|\d[/.-]\d+[/.-]\d", text) for text in texts
    ):
        return None
    if not any(map(DAY_AND_MONTH.search, texts)):
        return _calendar_ranks(texts)
    day_first, month_first = (
        _calendar_ranks([_year_first(text, day_first) for text in texts])
        for day_first in (True, False)
    )
    dates = [found for text in texts if (found := DAY_AND_MONTH.search(text))]
    if any(int(date[1]) > 12 for date in dates) or all(date[2] == "." for date in dates):
        return day_first
    if any(int(date[3]) > 12 for date in dates) or day_first == month_first:
        return month_first
    raise InputError(
        f"{place}: The date {dates[0][0]!r} may have its day or its month first, and the order of "
        "the series depends on which. Write dates as 2024-01-31."
    )


def ranks_of_names(texts: list[str]) -> list[int]:
    """Numbered names, such as t2 and t10, go by number; others stay in their order."""
    if len({re.sub(r"\d+", "0", text) for text in texts}) > 1:
        return list(range(len(texts)))
    rank = {text: index for index, text in enumerate(sorted(texts, key=natural_key))}
    return [rank[text] for text in texts]


def _ranks(moments: list[float]) -> list[int]:
    if any(moment != moment for moment in moments):
        raise ValueError("NaN has no place in an order")
    rank = {moment: index for index, moment in enumerate(sorted(set(moments)))}
    return [rank[moment] for moment in moments]


def _iso_seconds(text: str) -> float:
    moment = datetime.fromisoformat(text)
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _year_first(text: str, day_first: bool) -> str:
    def rewritten(date: re.Match[str]) -> str:
        day, month = (date[1], date[3]) if day_first else (date[3], date[1])
        return f"{date[4] if len(date[4]) == 4 else '20' + date[4]}-{month:0>2}-{day:0>2}"

    return DAY_AND_MONTH.sub(rewritten, text)


def _calendar_ranks(texts: list[str]) -> list[int] | None:
    with suppress(ValueError, OverflowError):
        return _ranks([_iso_seconds(text) for text in texts])
    import pandas as pd

    with suppress(ValueError, OverflowError):
        return _ranks(
            [each.timestamp() for each in pd.to_datetime(texts, format="mixed", utc=True)]
        )
    return None
