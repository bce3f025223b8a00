"""A review's changes, links and failures as rows, for the page and for CSV."""

import csv
import io
from itertools import pairwise
from typing import Any

from enero.network.plan import named_metrics
from enero.review.review import Review

Rows = list[dict[str, Any]]
COLUMNS = {
    "tunnels": ("source", "midpoint_1", "midpoint_2", "destination", "volume", "stretch"),
    "links": (
        *("source", "destination", "capacity", "weight"),
        *("load_before", "load_after", "utilisation_before", "utilisation_after"),
    ),
    "failures": (
        *("kind", "name", "mlu_igp", "mlu_plan", "worse"),
        *("broken_tunnels", "cut_off_demands", "cut_off_volume", "cut_off_at"),
        *("lost_demands", "lost_volume"),
    ),
    "metrics": ("step", "link", "source", "destination", "before", "after"),
}
_STARTS_A_FORMULA = ("=", "+", "-", "@")


def tunnel_rows(review: Review) -> Rows:
    """Largest first."""
    labels, distances, rows = review.topology.labels, review.tables["after"].distances, []
    for pair in sorted(review.tunnels, key=lambda pair: (-review.volumes[pair], pair)):
        stops = pair[0], *review.tunnels[pair], pair[1]
        via = [labels[node] for node in stops[1:-1]] + [""]
        stretch = sum(distances[hop] for hop in pairwise(stops)) / distances[pair]
        values = labels[pair[0]], *via[:2], labels[pair[1]], review.volumes[pair], stretch
        rows.append(dict(zip(COLUMNS["tunnels"], values, strict=True), stops=stops))
    return rows


def link_rows(review: Review) -> Rows:
    """In the input's order."""
    topology, rows = review.topology, []
    for link, capacity in enumerate(topology.capacities):
        loads = [review.loads[when][link] for when in ("before", "after")]
        values = *topology.ends(link), capacity, topology.weights[link], *loads, *(loads / capacity)
        rows.append(dict(zip(COLUMNS["links"], values, strict=True), link=link))
    return rows


def failure_rows(review: Review) -> Rows:
    """Worst first."""
    rows = []
    for failure in sorted(review.failures, key=lambda failure: -failure.mlu_plan):
        values = (
            *(failure.kind, review.name(failure), failure.mlu_igp, failure.mlu_plan, failure.worse),
            *(failure.broken_tunnels, len(failure.cut_off), failure.cut_off_volume),
            ", ".join(review.stranded(failure)),
            *(len(failure.lost), failure.lost_volume),
        )
        rows.append(dict(zip(COLUMNS["failures"], values, strict=True), outage=failure.outage))
    return rows


def metric_rows(review: Review) -> Rows:
    """In the plan's order. A change that is deployed already has no step."""
    turns = {
        (change.link, change.after): number
        for number, step in enumerate(review.steps, start=1)
        for change in step.metric_changes
    }
    return [
        {"step": turns.get((change.link, change.after), ""), **vars(change), "shown": link}
        for link, change in zip(
            review.metrics, named_metrics(review.topology, review.metrics), strict=True
        )
    ]


def csv_files(review: Review) -> dict[str, bytes]:
    """By file name."""
    files = {}
    tables = tunnel_rows, link_rows, failure_rows, metric_rows
    for name, rows_of in zip(COLUMNS, tables, strict=True):
        if name == "metrics" and not review.metrics:
            continue
        text = io.StringIO()
        writer = csv.writer(text, quoting=csv.QUOTE_ALL)
        writer.writerow(COLUMNS[name])
        writer.writerows([_inert(row[key]) for key in COLUMNS[name]] for row in rows_of(review))
        files[f"{name}.csv"] = text.getvalue().encode(errors="replace")
    return files


def _inert(value: Any) -> Any:
    """A spreadsheet takes a cell that starts with an apostrophe for text."""
    risky = isinstance(value, str) and value.lstrip().startswith(_STARTS_A_FORMULA)
    return f"'{value}" if risky else value
