"""The MLU after each failure, and while a failed link is repaired, with a plan and without."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from enero.analyse.review import STATES, Compared, Review, review_plan
from enero.analyse.tables import against_deployed, failure_rows, flat_rows, repair_mlus
from enero.model.answer import Answer, Rows
from enero.model.notes import Notes, warnings_of
from enero.model.rates import rate_text
from enero.model.request import PlanSource
from enero.support.text import printable

_HARMLESS = (
    "It loses no traffic, its worst failure is no worse, and no failure that fitted within "
    "capacity now exceeds it."
)


def failures(topology: Any, traffic: Any, plan: PlanSource, **options: Any) -> "Failures":
    """The MLU after each failure, with the plan and without.

    It takes `fail`, `scenarios`, `liveness` and the reading options.
    """
    review = review_plan(topology, traffic, plan, **options)
    return Failures(review, review.harm(), review.notes)


@dataclass(frozen=True, eq=False)
class Failures(Answer):
    review: Review
    harm: Notes  # empty where the plan keeps its promise
    notes: Notes

    def rows(self) -> Rows:
        return flat_rows(self.review, "failures")

    def document(self) -> dict[str, Any]:
        review = self.review
        return {
            "routing": review.igp.platform.routing,
            "mlu_before": review.mlu("igp"),
            "mlu_after": review.mlu("after"),
            **({"mlu_deployed": review.mlu("before")} if review.has_deployed else {}),
            "failures": list(map(self._described, review.failures)),
        }

    def _described(self, failure: Compared) -> dict[str, Any]:
        review, topology, after = self.review, self.review.topology, failure.after
        labels, volumes = topology.labels, review.volumes

        def demands(pairs: Iterable[Any]) -> Rows:
            return [
                {"source": labels[s], "destination": labels[d], "volume": volumes[s, d]}
                for s, d in pairs
            ]

        def links(utilisations: dict[int, float]) -> Rows:
            return [
                {
                    "link": review.link_numbers[link],
                    **dict(zip(("source", "destination"), topology.ends(link), strict=True)),
                    "utilisation": utilisation,
                }
                for link, utilisation in utilisations.items()
            ]

        return {
            "kind": failure.outage.kind,
            "name": failure.name,
            "nodes": [labels[node] for node in failure.outage.nodes],
            "links": [review.link_numbers[link] for link in failure.outage.affected],
            "mlu_igp": failure.igp.mlu,
            "mlu_plan": after.mlu,
            "worse": failure.is_worse_than(failure.igp),
            **(against_deployed(failure) if review.has_deployed else {}),
            "broken_tunnels": after.broken_tunnels,
            "cut_off_volume": failure.cut_off_volume,
            "cut_off": demands(failure.cut_off.tolist()),
            "lost_volume": after.lost_volume,
            "lost": demands(sorted(after.lost, key=lambda pair: (-volumes[pair], pair))),
            "overloaded": links({x: after.utilisation[x] for x in failure.overloaded}),
            **repair_mlus(review, failure),
            "overloaded_in_repair": links(review.overloaded_in_repair(failure)),
        }

    def __str__(self) -> str:
        review, rows = self.review, failure_rows(self.review)
        names = [printable(row["failure"].title) for row in rows]
        width = min(max(22, *map(len, names)), 50)
        titles = {"igp": "IGP routing", "before": "Before plan", "after": "With plan"}
        states = STATES if review.has_deployed else ("igp", "after")

        def line(name: str, mlus: dict[str, float], remarks: Iterable[str] = ()) -> str:
            figures = " ".join(f"{mlus[state]:11.4f}" for state in states)
            return f"{name:{width}} {figures}  {'; '.join(remarks)}".rstrip()

        lines = [f"{'MLU after':{width}} {' '.join(f'{titles[x]:>11}' for x in states)}"]
        for name, row in zip(names, rows, strict=True):
            mlus = {state: getattr(row["failure"], state).mlu for state in states}
            lines.append(line(name, mlus, self._remarks(row)))
        worse = sum(x.is_worse_than(x.before) for x in review.failures)
        repairs = review.repairs.values()
        meanwhile = {state: max((x[state].max() for x in repairs), default=0) for state in states}
        return "\n".join(
            [
                *lines,
                "",
                line("No failure", {state: review.mlu(state) for state in states}),
                *(line(f"Worst {kind} failure", review.worst(kind)) for kind in review.kinds),
                *[line("Worst TI-LFA repair", meanwhile)] * bool(repairs),
                f"The plan makes {worse} of {len(rows)} failures worse"
                f"{' than before it' if review.has_deployed else ''}.",
                *map(printable, warnings_of(self.harm) or [_HARMLESS]),
            ]
        )

    def _remarks(self, row: dict[str, Any]) -> Iterable[str]:
        unit, failure = self.review.topology.unit, row["failure"]
        lost, cut = (rate_text(row[key], unit) for key in ("lost_volume", "cut_off_volume"))
        meanwhile = row["overloaded_in_repair"]
        remarks = {
            "WORSE": failure.is_worse_than(failure.before),
            f"LOST in tunnels: {row['lost_demands']} (volume {lost})": row["lost_demands"],
            f"broken tunnels: {row['broken_tunnels']}": row["broken_tunnels"],
            f"demands cut off: {row['cut_off_demands']} (volume {cut}), "
            f"to or from {printable(row['cut_off_at'])}": row["cut_off_demands"],
            f"over 100%: {printable(row['overloaded'])}": row["overloaded"],
            f"over 100% during TI-LFA repair: {printable(meanwhile)}": meanwhile,
        }
        return filter(remarks.get, remarks)
