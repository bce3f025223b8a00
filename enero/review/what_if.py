"""IGP routing, the deployed plan and a new plan, side by side on a changed network."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from enero.inputs.build.maintenance import outages_named, with_down, without_down_nodes
from enero.inputs.changes import growth_of, with_changes
from enero.inputs.options import Reading
from enero.inputs.plans import PlanSource, StoredPlan, read_plan
from enero.inputs.sources import as_series, as_topology
from enero.network.outages import outage_name
from enero.network.paths import PathTable
from enero.network.plan import Plan
from enero.network.topology import Topology
from enero.network.traffic import Series
from enero.planning.planner import Planner
from enero.review.upgrades import Upgrades, months_until
from enero.support.activity import doing
from enero.support.errors import InputError

FORMAT = 1


@dataclass(frozen=True)
class Question:
    """As the options are typed. What goes down is among the reading options."""

    add_link: Sequence[str] = ()
    capacity: Sequence[str] = ()
    metric: Sequence[str] = ()
    growth: str | None = None
    yearly_growth: str | None = None
    target_mlu: float = 1.0


@dataclass(frozen=True)
class _Case:
    plain: Topology  # with its own metrics
    network: Topology  # with the deployed ones
    series: Series
    deployed: StoredPlan | None
    routing: str
    options: dict[str, Any]  # of the new plan

    def fixed_loads(self, notes: list[str]) -> dict[str, np.ndarray]:
        volumes = self.series.volumes
        loads = {"igp": PathTable.of(self.plain, self.routing).peak_loads(volumes)}
        if self.deployed:
            table = PathTable.of(self.network, self.routing)
            tunnels, gone = self.deployed.surviving(self.network, table.distances)
            loads["deployed"] = table.peak_loads(volumes, tunnels)
            if gone:
                notes.append(
                    f"Deployed tunnels that no longer work were taken as removed: {len(gone)}. "
                    "Without S-BFD, they may lose their traffic until you do remove them."
                )
        return loads

    def planned(self, network: Topology) -> tuple[Plan, np.ndarray]:
        planner = Planner(network, routing=self.routing)
        plan = planner.optimize(self.series, from_plan=self.deployed, **self.options)
        # A plan may also list self-loops, and links that are down.
        rows = np.array([x.load_after for x in plan.links if x.source != x.destination])
        return plan, rows[~network.maintenance.links] if network.maintenance else rows


def what_if(
    topology: Any,
    traffic: Any,
    question: Question,
    reading: Reading,
    from_plan: PlanSource | None = None,
    routing: str | None = None,
    **options: Any,
) -> dict[str, Any]:
    """As `enero what-if --json` prints it. The `options` are those of the new plan."""
    target = question.target_mlu
    if not 0.01 <= target <= 10:
        raise InputError(f"--target-mlu is {target!r}. Give one from 0.01 to 10, such as 0.8.")
    growth = growth_of(question.growth, "--growth") if question.growth else 1.0
    yearly = growth_of(question.yearly_growth, "--yearly-growth") if question.yearly_growth else 0
    if 0 < yearly <= 1:
        raise InputError("--yearly-growth is no growth. Give one such as 30%.")
    today, notes = _today(topology, traffic, reading, from_plan, routing, options)
    if not today.series.volumes.any():
        raise InputError(f"{traffic}: It has no traffic, so nothing can grow. Give some.")
    case = _changed(today, question, reading, growth)
    loads, before = case.fixed_loads(notes), today.fixed_loads([])
    plan, loads["new"] = case.planned(case.network)

    doing("Finding the fewest upgrades")
    network, upgrades = case.network, Upgrades(case.network, target)
    counts = {name: upgrades.for_loads(each) for name, each in loads.items()}
    igp_loads = PathTable.of(network, case.routing).series_loads(case.series.volumes)
    least = upgrades.for_any_routing(case.series.volumes, igp_loads, loads["new"])
    # A new plan may also keep what is deployed, or have no tunnels.
    known = [loads[name] for name in ("new", "deployed") if name in loads]
    if options.get("max_changes") is None and not options.get("constraints"):
        known.append(igp_loads.max(axis=1))
    start = min(known, key=lambda each: upgrades.for_loads(each).sum())
    counts["new"] = upgrades.for_a_plan(least, start, lambda x: case.planned(x)[1])

    def headroom(mlu: float) -> dict[str, Any]:
        months = months_until(target / mlu, yearly) if yearly and mlu else None
        return {"mlu": mlu, "growth": target / mlu - 1 if mlu else None, "months": months}

    routings = {
        name: {
            "mlu_today": today.network.mlu(before[name]) if name in before else None,
            **headroom(network.mlu(each)),
            "busiest_link": list(network.ends(int((each / network.capacities).argmax()))),
            "links_above_target": int((each > network.capacities * target * (1 + 1e-9)).sum()),
            "upgrades": _listed(upgrades, counts[name]),
        }
        for name, each in loads.items()
    }
    return {
        "format": FORMAT,
        "target_mlu": target,
        "unit": network.unit,
        "routings": routings,
        "bound": {**headroom(plan.lower_bound), "upgrades": int(least.sum())},
        "plan": plan.to_dict(),
        "warnings": list(dict.fromkeys([*plan.warnings, *notes])),
    }


def _today(
    topology: Any,
    traffic: Any,
    reading: Reading,
    from_plan: PlanSource | None,
    routing: str | None,
    options: dict[str, Any],
) -> tuple[_Case, list[str]]:
    plain = network = as_topology(topology, replace(reading, down=None))
    series, stored, notes = as_series(traffic, plain, reading), None, list[str]()
    if from_plan is not None:
        stored = read_plan(from_plan)
        routing = routing or stored.routing
        metrics, notes = stored.metrics.placed(plain, routing)
        # Its metrics become the network's own, so that --metric can set them again.
        network = plain.with_metrics(metrics)
        stored = replace(stored, metrics=replace(stored.metrics, changes=[], rollout=None))
    return _Case(plain, network, series, stored, routing or "ecmp", options), notes


def _changed(today: _Case, question: Question, reading: Reading, growth: float) -> _Case:
    edits = question.add_link, question.capacity, question.metric
    down = [x for name in reading.outages for x in _of_today(today.plain, name, question)]
    plain, network = (
        with_down(with_changes(each, *edits), down) for each in (today.plain, today.network)
    )
    series = replace(today.series, volumes=today.series.volumes * growth)
    series = as_series(without_down_nodes(series, network), network, Reading(drop_unroutable=True))
    return replace(today, plain=plain, network=network, series=series)


def _of_today(topology: Topology, name: str, question: Question) -> list[str]:
    """A new link stays up, though it joins the same routers as one that goes down."""
    outages = outages_named(topology, name, "--down")
    if not question.add_link or outages[0].kind != "link":
        return [name]
    return [f"link {topology.link_numbers[outage.links[0]]}" for outage in outages]


def _listed(upgrades: Upgrades, counts: np.ndarray) -> list[dict[str, Any]]:
    network, after = upgrades.topology, upgrades.made(counts)
    return [
        {
            "link": outage_name(network, circuit, network.link_numbers),
            "count": count,
            "capacity_before": float(network.capacities[circuit.links[0]]),
            "capacity_after": float(after.capacities[circuit.links[0]]),
        }
        for circuit, count in zip(upgrades.circuits, counts.tolist(), strict=True)
        if count
    ]
