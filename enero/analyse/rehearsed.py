"""The result of `enero lab`, as it is printed, stored and read again for a report."""

import hashlib
import json
import os
from dataclasses import dataclass
from math import isclose
from pathlib import Path
from typing import Any

from enero.analyse.review import Review
from enero.model.answer import FORMAT, Answer, Rows
from enero.model.notes import Note, Notes
from enero.model.plan import Plan
from enero.model.rates import rate_text
from enero.support.errors import InputError
from enero.support.stored import read_json
from enero.support.text import printable, some_of

RESULT = "result.json"
_COLUMNS = (
    *("kind", "name", "agrees", "packets", "mlu_planned", "mlu_measured", "error"),
    *("lost_planned", "lost_measured"),
)
_TITLES = "Round", "MLU planned", "Measured", "Busy links off by", "Loss planned", "Measured"


@dataclass(frozen=True, eq=False)
class Rehearsal(Answer):
    _document: dict[str, Any]
    notes: Notes

    @property
    def agrees(self) -> bool:
        """Whether the routers did as the plan says, in every round."""
        return not self.faults

    @property
    def faults(self) -> list[str]:
        rounds = (f"{x['name']}: {y}" for x in self._document["rounds"] for y in self._faults(x))
        return [*rounds, *(f"Read back: {x}" for x in self._document["read_back"])]

    @property
    def verdict(self) -> str:
        lab, rounds = self._document, self._document["rounds"]
        where = f"{lab['routers']} routers with FRR {lab['frr']}"
        where += f" and the {lab['data_plane']} of Linux {lab['linux']}"
        if not self.agrees:
            return f"In a lab of {where}, the plan did not hold."
        error = max(x.get("error", 0) for x in rounds)
        return (
            f"In a lab of {where}, busy links were within {error:.1%} of the plan, and no packet "
            "was lost that the plan delivers. The lab's database and counters, read back, gave the "
            "topology and the loads."
        )

    def document(self) -> dict[str, Any]:
        return {"agrees": self.agrees, **self._document}

    def rows(self) -> Rows:
        return [{key: x.get(key) for key in _COLUMNS} for x in self._document["rounds"]]

    def table(self) -> list[list[str]]:
        """As text, under a row of titles."""
        return [list(_TITLES)] + [
            [
                x["name"],
                *("" if y is None else f"{y:.4f}" for y in (x["mlu_planned"], x["mlu_measured"])),
                "" if x["error"] is None else f"{x['error']:.2%}",
                *(self._rate(x[key]) for key in ("lost_planned", "lost_measured")),
            ]
            for x in self.rows()
        ]

    def __str__(self) -> str:
        rows = [list(map(printable, row)) for row in self.table()]
        first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
        lines = ["  ".join([x[0].ljust(first), *map(str.rjust, x[1:], widths)]) for x in rows]
        return "\n".join([*lines, "", self.verdict, *map(printable, self.faults)])

    def _rate(self, volume: float) -> str:
        return rate_text(volume, self._document["unit"]) if volume else "0"

    def _faults(self, found: dict[str, Any]) -> list[str]:
        if found["agrees"]:
            return []
        faults = [f"The router refused a line of {x}: {y}" for x, y in found["refused"].items()]
        if found["wrong_at"]:
            faults.append(
                f"Of {found['packets']:,} packets, {found['packets_lost']:,} were lost, and the "
                f"plan says {found['packets_lost_planned']:,}. They differ at "
                f"{some_of(found['wrong_at'])}."
            )
        if found.get("is_off"):
            link = max(found["links"], key=lambda x: x["error"])
            faults.append(
                f"{link['source']} -> {link['destination']} was at {link['measured']:.1%}, and "
                f"the plan says {link['planned']:.1%}."
            )
        return faults + ["Routes kept changing."] * found["routes_changed"]


def plan_digest(plan: Plan) -> str:
    """Of what it changes, and what it starts from."""
    parts = [
        (
            sorted(repr((x.ends, x.via, x.share)) for x in own.tunnels),
            sorted(repr((x.link, x.after)) for x in own.metric_changes),
        )
        for own in (plan, plan.start)
    ]
    return hashlib.sha256(json.dumps([parts, plan.down]).encode()).hexdigest()


def read_rehearsal(source: Rehearsal | str | os.PathLike[str], review: Review) -> Rehearsal:
    """From the folder of `enero lab -o`, or from its JSON. Its notes are those the review lacks."""
    if isinstance(source, Rehearsal):
        place, document = "lab", source.to_dict()
    else:
        place = str(path := Path(source, RESULT) if Path(source).is_dir() else Path(source))
        document = read_json(path, "result of a lab", FORMAT)
    try:
        notes = Notes(x for own in document["notes"] if (x := Note(**own)) not in review.notes)
        str(found := Rehearsal(document, notes))
        is_this_plan = document["plan"] == plan_digest(review.plan)
        mlus = [x["mlu_planned"] for x in document["rounds"]]
        has_these_inputs = any(isclose(x, review.mlu("after"), rel_tol=1e-6) for x in mlus)
    except (AttributeError, LookupError, TypeError, ValueError):
        raise InputError(f"{place}: It is no result of `enero lab`. Give that.") from None
    if not is_this_plan:
        raise InputError(f"{place}: It is the lab of another plan. Run `enero lab` for this one.")
    if not has_these_inputs:
        notes.warn("other-lab-inputs", "The lab had another topology or traffic than this report.")
    return found
