"""What was read, every assumption made, and how the modelled loads compare with counters."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from enero.inputs.build.capacities import MissingCapacityError
from enero.inputs.options import Reading
from enero.inputs.plans import read_plan
from enero.inputs.sources import as_link_loads, as_topology, place_of, read_series
from enero.inputs.values.units import mixed_units_warning
from enero.model.answer import Answer, Rows
from enero.model.notes import Note, Notes
from enero.model.rates import rate_text, unit_name
from enero.model.request import PlanSource, Request
from enero.model.topology import Finding, Topology
from enero.model.traffic import LinkLoads, Series, routable_only
from enero.support.errors import InputError
from enero.support.text import printable

if TYPE_CHECKING:
    from enero.routing.snapshot import Snapshot

_SHOWN = 10
_FINDINGS = {"disagreement": "disagreements", "unread": "unread_lines"}


def inspect(
    topology: Any,
    traffic: Any = None,
    *,
    routing: str | None = None,
    measured: Any = None,
    measured_unit: str | None = None,
    from_plan: PlanSource | None = None,
    **options: Any,
) -> "Inspection":
    """What was read, and every assumption made. The further options are those for reading."""
    is_compared = measured is not None or from_plan is not None
    if is_compared and (traffic is None or measured is None):
        raise InputError(
            "--measured needs traffic to model the loads, and --from needs --measured."
        )
    stored = None if from_plan is None else read_plan(from_plan)
    reading, platform = Reading(**options).following(stored), Request.of(routing=routing).platform
    network = _network(topology, reading, needs_capacities=traffic is not None)
    facts: dict[str, Any] = {
        "nodes": network.node_count,
        "links": network.link_count,
        "components": _components(network),
        **({"unit": unit_name(network.unit)} if network.unit else {}),
    }
    notes, compared, counters = Notes(network.notes), None, None
    if measured is not None:
        counters = _counters(measured, measured_unit, network, reading)
        network = replace(network, mapped_columns=network.mapped_columns + counters.headers)
    if traffic is not None:
        from enero.routing.snapshot import Snapshot  # it loads the compiler

        series, igp = read_series(traffic, network, reading), Snapshot(network, platform=platform)
        facts |= _traffic_facts(series, place_of(traffic, "traffic"), igp, reading, notes)
    if counters:
        from enero.estimation.call import compare

        notes += [note.after("In the measured loads") for note in counters.notes]
        compared = compare(igp, series, counters, stored, notes)
    return Inspection(facts, compared, notes, network.unit, network.findings)


@dataclass(frozen=True, eq=False)
class Inspection(Answer):
    facts: dict[str, Any]
    measured: dict[str, Any] | None
    notes: Notes
    unit: float | None
    findings: tuple[Finding, ...] = ()

    def document(self) -> dict[str, Any]:
        lists = {
            name: [{"place": x.place, "text": x.text} for x in self.findings if x.kind == kind]
            for kind, name in _FINDINGS.items()
        }
        lists = {name: own for name, own in lists.items() if own}
        return self.facts | lists | ({"measured": self.measured} if self.measured else {})

    def rows(self) -> Rows:
        """The links, modelled and measured, or else the facts as one row."""
        return self.measured["links"] if self.measured else [self.facts]

    def __str__(self) -> str:
        lines = [f"Note: {warning}" for warning in self.warnings]
        for name, value in self.facts.items():
            shown = value if isinstance(value, str) else f"{value:.7g}"
            shown = rate_text(value, self.unit) if name == "total_volume" and self.unit else shown
            lines.append(f"{name.replace('_', ' '):13}{shown}")
        for kind, name in _FINDINGS.items():
            if own := [f"  {x.place}: {x.text}" for x in self.findings if x.kind == kind]:
                lines += [f"{name.replace('_', ' '):13} {len(own)}", *own[:_SHOWN]]
                lines += ["  ... and --json has them all"] * (len(own) > _SHOWN)
        lines += _comparison_lines(self.measured) if self.measured else ()
        return "\n".join(map(printable, lines))


def _counters(source: Any, unit: str | None, network: Topology, reading: Reading) -> LinkLoads:
    """The traffic's unit and its choice of matrices are not meant for the loads."""

    def reworded(text: str) -> str:
        return text.replace("--traffic-unit", "--measured-unit")

    try:
        loads = as_link_loads(source, network, replace(reading, traffic_unit=unit, matrix=None))
    except InputError as error:
        raise InputError(reworded(str(error))) from None
    return replace(loads, notes=tuple(replace(x, text=reworded(x.text)) for x in loads.notes))


def _comparison_lines(compared: dict[str, Any]) -> Iterator[str]:
    yield f"measured mlu {compared['mlu']:.7g}"
    yield f"mismatch     {compared['mismatch']:.1%} of the measured load"
    yield ""
    yield "Modelled  Measured  The links that differ most"
    pairs = Counter((row["source"], row["destination"]) for row in compared["links"])
    for row in compared["links"][:_SHOWN]:
        ends = row["source"], row["destination"]
        modelled, measured = (row[key] / row["capacity"] for key in ("modelled", "measured"))
        number = f" (link {row['links'][0]})" if pairs[ends] > 1 else ""
        yield f"{modelled:8.1%}  {measured:8.1%}  {' -> '.join(ends)}{number}"
    yield ""
    for cause in compared["causes"]:
        share = (
            cause["explains"] and f" That would explain {cause['explains']:.0%} of the mismatch."
        )
        yield f"Likely cause: {cause['text']}{share or ''}"
    if not compared["causes"]:
        yield (
            "The model matches the counters."
            if compared["matches"]
            else "No single cause fits. The traffic may be of another time, or only roughly right."
        )


def _network(source: Any, reading: Reading, needs_capacities: bool) -> Topology:
    try:
        return as_topology(source, reading)
    except MissingCapacityError as error:
        if needs_capacities:
            raise
        # The counts do not depend on the capacities, so any stand-in will do.
        network = as_topology(source, replace(reading, default_capacity=1))
        notes = [note for note in network.notes if note.code != "default-capacity"]
        return replace(network, notes=(*notes, Note("missing-capacities", "warning", str(error))))


def _components(network: Topology) -> int:
    import networkx as nx

    graph: nx.Graph = nx.empty_graph(network.node_count)
    graph.add_edges_from(zip(network.tails.tolist(), network.heads.tolist(), strict=True))
    return nx.number_connected_components(graph)


def _traffic_facts(
    series: Series,
    source: str,
    igp: "Snapshot",
    reading: Reading,
    notes: Notes,
) -> dict[str, Any]:
    """Of a series, they describe the matrix with the highest MLU."""
    routable = routable_only(series, igp.topology, True, source, igp.delivers)
    mlus = igp.mlus(routable.volumes).tolist()
    worst = mlus.index(max(mlus))
    notes += [*routable.notes, *mixed_units_warning(mlus[worst])]
    if routable is not series and not reading.drop_unroutable:
        notes.warn(
            "unroutable-demands",
            "Planning needs --drop-unroutable, or links for the demands with no path.",
        )
    volumes = (routable if reading.drop_unroutable else series).volumes[worst]
    facts = {"matrices": len(mlus), "worst_matrix": series.times[worst]} if len(mlus) > 1 else {}
    totals = {"demands": int((volumes > 0).sum()), "total_volume": float(volumes.sum())}
    return {**facts, **totals, "mlu": mlus[worst]}
