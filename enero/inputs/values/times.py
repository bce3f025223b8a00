"""Sorts times and dates, however they are spelled."""

import math
import re
from contextlib import suppress
from datetime import UTC, datetime

from enero.inputs.values.names import natural_key
from enero.support.errors import InputError

DAY_AND_MONTH = re.compile(r"(?<![\d:])(?<!\d[/.-])(\d\d?)([/.-])(\d\d?)\2(\d{4}|\d\d)(?!\d)")
# As in a file's name: flows-20240131-1805.
_STAMP = re.compile(r"\D*(?:(20\d\d)-?(\d\d)-?(\d\d)[-_T]?(\d\d)[-_]?(\d\d)|(1\d{9}))\D*")


def ranks_in_time(texts: list[str], place: str) -> list[int] | None:
    """Each text's rank, equal for equal moments; None unless all are numbers or all are times."""
    return _ranks(_moments(texts, place))


def seconds_of(texts: list[str], place: str) -> list[float] | None:
    """Since 1970; None unless all are dates and times, or numbers that count from then."""
    if all(stamps := [_STAMP.fullmatch(text) for text in texts]):
        texts = [x[6] or "{}-{}-{}T{}:{}".format(*x.groups()) for x in stamps if x]
    moments = _moments(texts, place)
    if not moments or not all(re.fullmatch(r"[\d.eE+]+", text) for text in texts):
        return moments
    in_seconds = [moment / 1000 if moment > 1e11 else moment for moment in moments]
    return in_seconds if all(1e8 < moment < 1e10 for moment in in_seconds) else None


def _moments(texts: list[str], place: str) -> list[float] | None:
    for read in (float, _iso_seconds):
        with suppress(ValueError, OverflowError):
            if not any(map(math.isnan, moments := [read(text) for text in texts])):
                return moments
    if not all(
        len(text) < 60 and re.search(r"\d{4}|\d:\d\d|\d[/.-]\d+[/.-]\d", text) for text in texts
    ):
        return None
    if not any(map(DAY_AND_MONTH.search, texts)):
        return _calendar_seconds(texts)
    day_first, month_first = (
        _calendar_seconds([_year_first(text, day_first) for text in texts])
        for day_first in (True, False)
    )
    dates = [found for text in texts if (found := DAY_AND_MONTH.search(text))]
    if any(int(date[1]) > 12 for date in dates) or all(date[2] == "." for date in dates):
        return day_first
    if any(int(date[3]) > 12 for date in dates) or _ranks(day_first) == _ranks(month_first):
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


def _ranks(moments: list[float] | None) -> list[int] | None:
    if moments is None:
        return None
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


def _calendar_seconds(texts: list[str]) -> list[float] | None:
    with suppress(ValueError, OverflowError):
        return [_iso_seconds(text) for text in texts]
    import pandas as pd

    with suppress(ValueError, OverflowError):
        return [each.timestamp() for each in pd.to_datetime(texts, format="mixed", utc=True)]
    return None
