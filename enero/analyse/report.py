"""A plan for a change review: one HTML page, and its tables."""

import hashlib
import os
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from enero.analyse.page import Heading, report_page
from enero.analyse.rehearsed import Rehearsal, read_rehearsal
from enero.analyse.review import Review, review_plan
from enero.analyse.rollout import ordered_steps
from enero.analyse.summary import summary
from enero.analyse.tables import COLUMNS, csv_files, flat_rows
from enero.bounds.lower_bound import checked_bound, series_bound
from enero.inputs.files.yaml_tree import document_of
from enero.inputs.groups import Groups
from enero.inputs.options import READING_OPTIONS, Reading
from enero.inputs.sources import place_of
from enero.model.answer import Answer, Rows
from enero.model.notes import Notes
from enero.model.options import flag_of
from enero.model.request import PlanSource
from enero.support.errors import InputError
from enero.support.stored import save

if TYPE_CHECKING:
    import pandas as pd

_BOUND_SECONDS = 20
_FILES = "capacities", "router_map"


def report(
    topology: Any,
    traffic: Any,
    plan: PlanSource,
    *,
    output: str | os.PathLike[str] | None = None,
    csv: str | os.PathLike[str] | None = None,
    title: str | None = None,
    ticket: str | None = None,
    window: str | None = None,
    sites: Mapping[str, Sequence[str] | str] | None = None,
    lab: Rehearsal | str | os.PathLike[str] | None = None,
    **options: Any,
) -> "Report":
    """The plan's report, as a paper for a change review.

    It writes the page to `output`, and the tables into the folder `csv`, where those are given.
    `sites` has the names or patterns of each site's routers. `lab` is what `rehearse` returned or
    wrote.

    The other options are those of `failures`.
    """
    review = review_plan(topology, traffic, plan, **options)
    rehearsal = None if lab is None else read_rehearsal(lab, review)
    try:
        steps, _ = ordered_steps(topology, traffic, review.plan, options, review)
    except InputError as error:
        steps = {"is_safe": False, "fault": str(error), "steps": []}
    sources = {"Topology": topology, "Traffic": traffic, "Plan": plan}
    sources["Scenarios"] = options.get("scenarios")
    inputs = described_inputs(sources, options | {"liveness": review.igp.platform.liveness})
    names = (Path(place_of(sources[x], x.lower())).name for x in ("Plan", "Topology"))
    groups = Groups.of(document_of({"sites": sites}, "sites").entries())
    heading = Heading(title or " on ".join(names), ticket, window)
    page = paper(review, steps, heading, inputs, groups, rehearsal)

    files = {Path(output): page.encode(errors="replace")} if output else {}
    if csv:
        files |= {Path(csv, name): data for name, data in csv_files(review).items()}
    for path, data in files.items():
        save(path, data, sources.values())
    return Report(review, page, tuple(files), review.notes)


def paper(
    review: Review,
    steps: dict[str, Any],
    heading: Heading,
    inputs: list[str],
    groups: Groups,
    lab: Rehearsal | None = None,
) -> str:
    # The bound leaves out idle costed-out links, so any that these tunnels use count as loaded.
    used = review.loads["after"] * review.topology.costed_out
    loads = review.igp.loads(review.series) + used[:, None]
    bound = series_bound(review.topology, review.series, loads, _BOUND_SECONDS).value
    bound, doubts = checked_bound(bound, review.mlu("after"))
    review.notes.extend(doubts)
    sites = groups.routers_by_site(review.topology)
    return report_page(review, steps, heading, bound, inputs, sites, lab)


def described_inputs(sources: dict[str, Any], options: dict[str, Any]) -> list[str]:
    """The files, by their roles, and the options that they were read with."""
    lines = [
        f"{role}: {_described(os.fspath(x))}"
        for role, source in sources.items()
        for x in (source if isinstance(source, list) else [source])
        if isinstance(x, str | os.PathLike)
    ]
    lines += [f"Also read: {_described(x)}" for x in Reading.taken_from(dict(options)).files]
    given = {x: options.get(x) for x in (*READING_OPTIONS, "fail", "liveness") if x not in _FILES}
    typed = [_as_typed(name, value) for name, value in given.items() if value]
    return lines + [f"Options: {' '.join(typed)}"] * bool(typed)


@dataclass(frozen=True, eq=False)
class Report(Answer):
    review: Review
    html: str
    written: tuple[Path, ...]
    notes: Notes

    def rows(self) -> Rows:
        return flat_rows(self.review, "links")

    def to_frame(self, table: str = "links") -> "pd.DataFrame":
        """Its `links`, `tunnels`, `failures` or `metrics`, as the CSV files have them."""
        import pandas as pd

        rows = flat_rows(self.review, table)
        return pd.DataFrame(rows, columns=list(rows[0] if rows else COLUMNS[table]))

    def document(self) -> dict[str, Any]:
        return {"summary": summary(self.review)}

    def __str__(self) -> str:
        said = (f"{title}: {' '.join(x)}" for title, x in summary(self.review).items())
        return "\n".join([f"Wrote {path}" for path in self.written] or said)


def _as_typed(key: str, value: object) -> str:
    flag = flag_of(key)
    values = value if isinstance(value, list | tuple) else [value]
    return flag if value is True else " ".join(f"{flag} {shlex.quote(str(x))}" for x in values)


def _described(name: str) -> str:
    """A digest lets a reviewer tell that a file is still the one that was signed."""
    if not (path := Path(name)).is_file():
        return path.name or name
    with path.open("rb") as file:
        return f"{path.name} (SHA-256 {hashlib.file_digest(file, 'sha256').hexdigest()[:12]}…)"
