"""The JSON of Prometheus, pmacct and Akvorado as a table, which is then read as any other."""

import math
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import pairwise
from typing import Any

from enero.inputs import limits
from enero.inputs.options import ENDS, Reading
from enero.inputs.records import Table
from enero.inputs.tables.detect import header_index
from enero.inputs.values.names import as_name
from enero.inputs.values.units import unit_of
from enero.support.errors import InputError

_Record = dict[str, Any]
_COUNTER = re.compile(r"(?i:octets|bytes_total|bits_total)$")
_RATE = re.compile(r"(?:bytes|octets|bits|bps)(?=.*(?:rate|per_second))|(?:bytes|bits):|bps$", re.I)
_UNIT = re.compile(
    r"((?i:kilo|mega|giga)|(?<![A-Za-z])[kmg]|[KMG])?(?:((?i:bytes|octets)|Bps)|(?i:bits|bps))"
)
_INBOUND = re.compile(
    r"(?<=[a-zC])In(?![a-z])|(?i:^if(?:hc)?in"
    r"|(?<![a-z])(?:in(?:put|bound|coming|gress)?|rx|recv|received?)(?:octets|bytes|bits|(?![a-z])))"
)


def monitoring_table(document: Any, place: str, reading: Reading) -> Table | None:
    notes: list[str] = []
    keys = document.keys() if isinstance(document, dict) else set()
    try:
        if "status" in keys or "resultType" in keys:
            records, numbering = list(_prometheus(document, place, notes)), "sample"
        elif "rows" in keys and {"points", "xps"} & keys:
            records, numbering = list(_akvorado(document, place, reading, notes)), "point"
        else:
            records, numbering = _flat(document), "record"
            if not records:
                return None
    except InputError:
        raise
    except (AttributeError, LookupError, TypeError, ValueError, OverflowError, OSError):
        raise InputError(
            f"{place}: This answer of a monitoring system is damaged. Save it again, unedited."
        ) from None
    if not records:
        raise InputError(f"{place}: The answer holds no value. Check the query and its times.")
    names = list(dict.fromkeys(name for record in records for name in record))
    limits.ITEMS.check(len(records) * len(names), place)
    rows = [[as_name(record.get(name)) for name in names] for record in records]
    table = Table(place, list(enumerate([names, *rows])), numbering=numbering, notes=notes)
    if header_index(table.rows[:2], reading) != 0:
        raise InputError(
            f"{place}: None of {', '.join(names[:20]):.600} says between which routers the traffic "
            "goes. Give --column NAME=source, and NAME=destination or NAME=interface."
        )
    return table


def _flat(document: Any) -> list[_Record]:
    """pmacct's purges or ClickHouse's rows: one object, a list of them, or that under `data`."""
    if isinstance(document, dict):
        document = [document] if "event_type" in document else document.get("data")
    if not isinstance(document, list) or not all(isinstance(each, dict) for each in document):
        return []
    return [
        each for each in document if each.get("event_type") not in ("purge_init", "purge_close")
    ]


def _prometheus(document: _Record, place: str, notes: list[str]) -> Iterator[_Record]:
    if document.get("status", "success") != "success":
        raise InputError(f"{place}: The query failed ({document.get('error')!r:.200}). Correct it.")
    notes += [f"Prometheus warned: {x!r:.200}" for x in document.get("warnings", [])[:5]]
    results, blank, counts = document.get("data", document)["result"], 0, []
    for result in results:
        labels = dict(result["metric"])
        name = labels.pop("__name__", "")
        samples = [(float(t), float(x)) for t, x in result.get("values") or [result["value"]]]
        blank += sum(not math.isfinite(x) for _, x in samples)
        samples = [sample for sample in samples if math.isfinite(sample[1])]
        if _COUNTER.search(name):
            if len(samples) < 2 and len(results[0].get("values", ())) < 2:
                raise InputError(
                    f"{place}: {name!r:.80} is a counter. Query its rate(), or a range."
                )
            notes.append(f"{name!r:.80} is a counter, so its rates were worked out.")
            # Over a restart, the rate is unknown.
            samples = [(t, (x - y) / (t - s)) for (s, y), (t, x) in pairwise(samples) if x >= y]
        unit = _UNIT.search(name) if _COUNTER.search(name) or _RATE.search(name) else None
        factor = (unit_of((unit[1] or " ")[0] + ("B/s" if unit[2] else "b/s")) or 1) if unit else 1
        labels |= {"direction": "in"} if _INBOUND.search(name) else {}
        counts.append(len(samples))
        column = "value (bit/s)" if unit else "value"
        yield from ({**labels, "time": _time(t), column: factor * x} for t, x in samples)
    if blank:
        notes.append(f"Samples that are no number were left out: {blank}.")
    if gappy := sum(count < max(counts) for count in counts) if len(set(counts)) > 1 else 0:
        notes.append(f"Series that lack some times: {gappy}. A demand then counts as zero.")


def _time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat().replace("+00:00", "Z")


def _akvorado(
    document: _Record, place: str, reading: Reading, notes: list[str]
) -> Iterator[_Record]:
    """The answer of `graph/line` or `graph/sankey`, which names neither dimensions nor unit."""
    rows = document["rows"]
    if any(len(row) < 2 for row in rows):
        raise InputError(f"{place}: Ask Akvorado for two dimensions: ExporterName and NextHop.")
    is_mapped = bool(set(ENDS) & set(reading.roles.values()))
    if not is_mapped:
        notes.append(
            "Akvorado's first dimension was taken as the exporter, and its second as the next hop."
        )
    notes += ["Akvorado's values were taken as bit/s."] * (not reading.traffic_unit)
    names = [] if is_mapped else ["ExporterName", "NextHop"]
    times, column = document.get("t", [None]), "value" + " (bit/s)" * (not reading.traffic_unit)
    series = document["points"] if "points" in document else [[x] for x in document["xps"]]
    axes, other, total = document.get("axis", [1] * len(rows)), 0.0, 0.0
    for row, values, axis in zip(rows, series, axes, strict=True):
        if axis != 1:  # the way back, or an earlier period
            continue
        total += sum(values)
        if "Other" in row[:2]:
            other += sum(values)
            continue
        record = {names[at] if at < len(names) else str(at + 1): x for at, x in enumerate(row)}
        for time, value in zip(times, values, strict=True):
            yield {**record, **({"time": time} if time else {}), column: value}
    if other:
        notes.append(
            f"Akvorado's row 'Other' was left out: {other / total:.1%} of the traffic. Raise the "
            "query's limit."
        )
