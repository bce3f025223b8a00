"""A review's changes, links and failures as rows, for the page and for CSV."""

import csv
import io
from collections.abc import Callable
from contextlib import suppress
from math import isfinite
from typing import Any

import numpy as np

from enero.analyse.review import Compared, Review
from enero.model.answer import Rows
from enero.model.naming import named_metrics
from enero.model.tunnels import Leg, Tunnels, all_paths, legs
from enero.search.ceilings import ROUNDING
from enero.support.errors import InputError
from enero.support.text import as_cell, some_of

_NAMED = 3
COLUMNS = {
    "tunnels": ("source", "midpoint_1", "midpoint_2", "destination", "volume", "stretch"),
    "links": (
        *("source", "destination", "capacity", "weight"),
        *("load_before", "load_after", "utilisation_before", "utilisation_after"),
    ),
    "failures": (
        *("kind", "name", "mlu_igp", "mlu_plan", "worse"),
        *("broken_tunnels", "cut_off_demands", "cut_off_volume", "cut_off_at"),
        *("lost_demands", "lost_volume", "overloaded"),
    ),
    "metrics": ("step", "link", "source", "destination", "before", "after"),
}
# After a table's own, where a plan has something to put in them.
_FURTHER = {
    "tunnels": ("via", "share", "delay_before", "delay_after"),
    "links": ("load_deployed", "utilisation_deployed", "worst_utilisation", "worst_failure"),
    "failures": (
        *("mlu_deployed", "worse_than_deployed"),
        *("repair_mlu_igp", "repair_mlu_plan", "overloaded_in_repair"),
    ),
}


def tunnel_rows(review: Review, removed: bool = False) -> Rows:
    """Largest first. With `removed`, a demand that loses its tunnel has a row too."""
    topology, rows = review.topology, []
    routes: Tunnels = dict.fromkeys(review.before.config.tunnels if removed else {}, ())
    for ends in review.gone if removed else ():
        with suppress(InputError):
            pair = topology.node(ends[0]), topology.node(ends[1])
            routes |= {pair: ()} if isfinite(review.after.paths.distances[pair]) else {}
    paths = sorted(
        all_paths(routes | review.after.config.tunnels), key=lambda x: (-review.volumes[x[0]], x[0])
    )
    is_split = any(share != 1 for *_, share in paths)
    is_long = any(via[2:] or any(isinstance(x, Leg) for x in via) for _, via, _ in paths)
    for pair, via, share in paths:
        names = [stop_name(review, stop) for stop in via]
        stretch = review.after.paths.length(pair, via) / review.after.paths.length(pair)
        source, destination = (topology.labels[node] for node in pair)
        values = source, *[*names, "", ""][:2], destination, review.volumes[pair] * share, stretch
        row: dict[str, Any] = dict(zip(COLUMNS["tunnels"], values, strict=True))
        row |= {"pair": pair, "route": via, "stops": [pair[0], *(x.end for x in legs(pair, via))]}
        row |= {"via": ", ".join(names)} if is_long else {}
        row |= {"share": share} if is_split else {}
        if topology.delays is not None:
            row["delay_before"] = review.before.delay(pair)
            row["delay_after"] = review.after.paths.delay(pair, via)
        rows.append(row)
    return rows


def stop_name(review: Review, stop: int | Leg) -> str:
    if not isinstance(stop, Leg):
        return review.topology.labels[stop]
    return f"{' → '.join(review.topology.ends(stop.link))} (link {review.link_numbers[stop.link]})"


def link_rows(review: Review) -> Rows:
    """In the input's order."""
    topology, rows = review.topology, []
    failed = np.array([x.after.utilisation for x in review.failures])
    for link, capacity in enumerate(topology.capacities):
        loads = [review.loads[when][link] for when in ("igp", "after")]
        values = *topology.ends(link), capacity, topology.weights[link], *loads, *(loads / capacity)
        rows.append(dict(zip(COLUMNS["links"], values, strict=True), link=link))
        worst, intact = int(failed[:, link].argmax()), loads[1] / capacity
        is_raised = failed[worst, link] > intact * ROUNDING + 1e-12
        rows[-1]["worst_utilisation"] = failed[worst, link] if is_raised else intact
        rows[-1]["worst_failure"] = review.failures[worst].title if is_raised else ""
        if review.has_deployed:
            load = review.loads["before"][link]
            rows[-1] |= {"load_deployed": load, "utilisation_deployed": load / capacity}
    return rows


def failure_rows(review: Review) -> Rows:
    """Worst first."""
    return [
        {
            "failure": x,
            "kind": x.outage.kind,
            "name": x.name,
            "mlu_igp": x.igp.mlu,
            "mlu_plan": x.after.mlu,
            "worse": x.is_worse_than(x.igp),
            "broken_tunnels": x.after.broken_tunnels,
            "cut_off_demands": len(x.cut_off),
            "cut_off_volume": x.cut_off_volume,
            "cut_off_at": ", ".join(_stranded(review, x)),
            "lost_demands": len(x.after.lost),
            "lost_volume": x.after.lost_volume,
            "overloaded": _overloads(review, {y: x.after.utilisation[y] for y in x.overloaded}),
            **(against_deployed(x) if review.has_deployed else {}),
            **repair_mlus(review, x),
            "overloaded_in_repair": _overloads(review, review.overloaded_in_repair(x)),
        }
        for x in sorted(review.failures, key=lambda x: -x.after.mlu)
    ]


def against_deployed(failure: Compared) -> dict[str, Any]:
    is_worse = failure.is_worse_than(failure.before)
    return {"mlu_deployed": failure.before.mlu, "worse_than_deployed": is_worse}


def repair_mlus(review: Review, failure: Compared) -> dict[str, float | None]:
    own, states = review.repairs.get(failure.outage), {"igp": "igp", "plan": "after"}
    return {f"repair_mlu_{x}": float(own[y].max()) if own else None for x, y in states.items()}


def _stranded(review: Review, failure: Compared) -> list[str]:
    """A few nodes, at one of which every demand that is cut off starts or ends."""
    low, high = np.sort(failure.cut_off, axis=1).T
    counts = np.bincount(failure.cut_off.ravel(), minlength=review.topology.node_count)
    if failure.outage.kind == "node":
        counts[failure.outage.nodes[0]] += len(low)
    nodes = np.unique(np.where(counts[low] >= counts[high], low, high))
    return [review.topology.labels[node] for node in nodes]


def _overloads(review: Review, utilisations: dict[int, float]) -> str:
    names = [f"{' → '.join(review.topology.ends(x))} {y:.0%}" for x, y in utilisations.items()]
    return some_of(names, _NAMED)


def metric_rows(review: Review) -> Rows:
    """In the plan's order. A change that is deployed already has no step."""
    turns = {
        (change.link, change.after): number
        for number, step in enumerate(review.plan.rollout, start=1)
        for change in step.metric_changes
    }
    return [
        {"step": turns.get((change.link, change.after), ""), **vars(change), "shown": link}
        for link, change in zip(
            review.after.config.metrics,
            named_metrics(review.topology, review.after.config.metrics),
            strict=True,
        )
    ]


_ROWS: dict[str, Callable[[Review], Rows]] = {
    "tunnels": tunnel_rows,
    "links": link_rows,
    "failures": failure_rows,
    "metrics": metric_rows,
}


def flat_rows(review: Review, table: str) -> Rows:
    """With only the columns that users see."""
    if table not in _ROWS:
        raise InputError(f"There is no table {table!r}. Use one of {', '.join(_ROWS)}.")
    columns = *COLUMNS[table], *_FURTHER.get(table, ())
    return [{key: row[key] for key in columns if key in row} for row in _ROWS[table](review)]


def csv_files(review: Review) -> dict[str, bytes]:
    """By file name."""
    files = {}
    for name in COLUMNS:
        if (rows := flat_rows(review, name)) or name != "metrics":
            writer = csv.writer(text := io.StringIO(), quoting=csv.QUOTE_ALL)
            writer.writerow(rows[0] if rows else COLUMNS[name])
            writer.writerows(map(as_cell, row.values()) for row in rows)
            files[f"{name}.csv"] = text.getvalue().encode(errors="replace")
    return files
