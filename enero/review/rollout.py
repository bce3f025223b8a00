"""A plan as steps of one head-end or one link's metric, with the loads to expect after each."""

import time
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np

from enero.export.metrics import steps_of
from enero.inputs.options import AS_WRITTEN, Reading
from enero.inputs.plans import StoredPlan
from enero.network.ordering import Strain, safest_order
from enero.network.paths import PathTable, add_segment
from enero.network.plan import MetricChange, Tunnel, named_tunnels
from enero.network.topology import Metrics
from enero.network.tunnels import Pair, Tunnels, legs, paths_of
from enero.review.review import Review, review_plan
from enero.support.activity import doing

FORMAT = 1
_ROUNDING = 1 + 1e-9
_MOST_SECONDS = 20  # for other orders of the metrics, each of which needs new paths
_GONE = (
    "Deployed demands whose tunnels cannot work on this network: {}. The figures have their "
    "traffic on other paths, though without S-BFD it may be lost until their step. Their way back "
    "restores those tunnels, so take it only once the network is whole."
)
_REORDERED = (
    "The plan's own order of the metrics would overload a link, so these steps take another. It "
    "was not checked against the plan's constraints."
)


class Change(NamedTuple):
    metrics: Metrics  # by link
    named: tuple[MetricChange, ...] = ()  # the same, as the plan has them
    head_end: str | None = None
    pairs: tuple[Pair, ...] = ()  # its demands whose routes change


def rollout_of(
    topology: Any, traffic: Any, plan: StoredPlan, reading: Reading = AS_WRITTEN
) -> tuple[dict[str, Any], Review]:
    """As `enero rollout --json` has it, and the review of where it ends.

    A plan for maintenance is deployed first, and the outage is its last step. With `reading.down`,
    the outage has begun already.
    """
    end = review_plan(topology, traffic, plan, reading)
    if not plan.down or reading.down:
        return Rollout(end, plan).document(), end
    intact = replace(plan, down=[], mlu_after=None)
    rollout = Rollout(review_plan(topology, traffic, intact, reading), plan)
    document, loads = rollout.document(), np.zeros(end.topology.intact.link_count)
    assert end.topology.maintenance
    loads[~end.topology.maintenance.links] = end.loads["after"]
    last = rollout.step(
        len(document["steps"]) + 1, Change({}), rollout.review.loads["after"], loads
    )
    capacities = dict(zip(end.topology.link_numbers, end.topology.capacities, strict=True))
    for link in last["links"]:  # a bundle may lose members
        link["capacity"] = capacities.get(link["link"], link["capacity"])
    document["steps"].append(last | {"down": plan.down, "mlu": end.mlu("after")})
    document["warnings"] = [*end.warnings, *rollout.warnings]
    if end.mlu("after") > max(document["mlu_start"], 1) * _ROUNDING:
        document["is_safe"] = False
        document["warnings"].append(
            f"The outage itself takes the busiest link to {end.mlu('after'):.1%}. Choose a quiet "
            "time."
        )
    return document, end


class Rollout:
    """The metrics keep the plan's own order if that is safe, and the head-ends go between them."""

    def __init__(self, review: Review, plan: StoredPlan) -> None:
        self.review, self._old = review, review.deployed or {}
        self.changes = _metric_steps(review, plan)
        self._metric_count = len(self.changes)
        by_head = defaultdict(list, {source: list[Pair]() for source, _ in review.gone})
        for pair in sorted({pair for pair, _ in self._old.items() ^ review.tunnels.items()}):
            by_head[review.topology.labels[pair[0]]].append(pair)
        self.changes += [Change({}, (), head, tuple(pairs)) for head, pairs in by_head.items()]
        self._states = lru_cache(maxsize=4)(self._state)
        self.warnings, self.is_safe = [_GONE.format(len(review.gone))] * bool(review.gone), True
        self.order = self._order()

    def loads(self, done: frozenset[int]) -> np.ndarray:
        """[link], each at its peak. Under given metrics, the head-ends' effects add up."""
        loads, effects, added = self._states(done.intersection(range(self._metric_count)))
        for step in added.symmetric_difference(done & effects.keys()):
            links, effect = effects[step]
            loads[links] += -effect if step in added else effect
            added ^= {step}
        return np.maximum(loads.max(axis=1), 0)

    def document(self) -> dict[str, Any]:
        review, order = self.review, self.order
        states = [self.loads(frozenset(order[:count])) for count in range(len(order) + 1)]
        return {
            "format": FORMAT,
            "unit": review.topology.unit,
            "mlu_start": review.topology.mlu(states[0]),
            "is_safe": self.is_safe,
            "steps": [
                self.step(number, self.changes[step], states[number - 1], states[number])
                for number, step in enumerate(order, start=1)
            ],
            "warnings": [*review.warnings, *self.warnings],
        }

    def step(
        self, number: int, change: Change, before: np.ndarray, after: np.ndarray
    ) -> dict[str, Any]:
        review, topology = self.review, self.review.topology
        shift = np.abs(after - before) / topology.capacities
        gone = {ends: own for ends, own in review.gone.items() if ends[0] == change.head_end}
        earlier = [x for x in self._named(self._old, change.pairs) if x.ends not in gone]
        broken = (x for x in review.tunnels if tuple(topology.labels[end] for end in x) in gone)
        return {
            "step": number,
            "head_end": change.head_end,
            "tunnels": self._named(review.tunnels, {*change.pairs, *(broken if gone else ())}),
            "tunnels_before": (*earlier, *(x for own in gone.values() for x in own)),
            "metric_changes": change.named,
            "down": [],
            "mlu": topology.mlu(after),
            "links": [
                {
                    "link": review.link_numbers[link],
                    **dict(zip(("source", "destination"), topology.ends(link), strict=True)),
                    "capacity": topology.capacities[link],
                    "load_before": before[link],
                    "load_after": after[link],
                }
                for link in np.argsort(-shift, kind="stable")[: (shift > 1e-9).sum()].tolist()
            ],
        }

    def _named(self, tunnels: Tunnels, pairs: Iterable[Pair]) -> tuple[Tunnel, ...]:
        own = {pair: tunnels[pair] for pair in pairs if pair in tunnels}
        return named_tunnels(self.review.topology, self.review.volumes, own)

    def _state(
        self, metric_steps: frozenset[int]
    ) -> tuple[np.ndarray, dict[int, tuple[np.ndarray, np.ndarray]], set[int]]:
        """[link, matrix] loads; each head-end's links and effect on them; which are added in."""
        review, metrics, effects = self.review, dict(self.review.deployed_metrics), {}
        for step in metric_steps:
            metrics |= self.changes[step].metrics
        table = PathTable.of(review.topology.with_metrics(metrics), review.routing)
        for step in range(self._metric_count, len(self.changes)):
            effect = np.zeros((review.topology.link_count, len(review.series)))
            for pair in self.changes[step].pairs:
                shares = _shares(table, pair, review.tunnels) - _shares(table, pair, self._old)
                links = np.flatnonzero(shares)
                effect[links] += np.outer(shares[links], review.series[:, pair[0], pair[1]])
            effects[step] = (links := np.flatnonzero(effect.any(axis=1))), effect[links]
        return table.series_loads(review.series, self._old), effects, set()

    def _order(self) -> list[int]:
        doing("Ordering the steps")
        topology, size = self.review.topology, len(self.changes)
        start, end = (self.loads(frozenset(range(x))) / topology.capacities for x in (0, size))
        highest = max(start.max(), end.max())
        # A link may fill up, but one that is overloaded must get no worse than at either end.
        ceilings = np.maximum(np.maximum(start, end), min(highest, 1.0) or 1.0)

        @cache
        def after(done: frozenset[int]) -> Strain:
            utilisation = self.loads(done) / topology.capacities
            return float(utilisation.max()), float((utilisation / ceilings).max())

        allowed = highest * _ROUNDING, _ROUNDING

        def unsafe_steps(order: list[int]) -> list[int]:
            return [at for at in range(size) if after(frozenset(order[: at + 1]))[1] > _ROUNDING]

        order = safest_order(size, after, allowed, chained=self._metric_count)
        if unsafe_steps(order) and self._metric_count > 1:
            latest = time.perf_counter() + _MOST_SECONDS
            other = safest_order(size, after, allowed, lambda: time.perf_counter() > latest)
            if not unsafe_steps(other):
                order = other
                self.warnings.append(_REORDERED)
        if end.max() > start.max() * _ROUNDING:
            self.warnings.append("The plan ends with a higher MLU than it starts from.")
        states, unsafe = [frozenset(order[: at + 1]) for at in range(size)], unsafe_steps(order)
        self.is_safe = not unsafe and bool(end.max() <= start.max() * _ROUNDING)
        if unsafe:
            worst = max(unsafe, key=lambda at: after(states[at])[1])
            utilisation = self.loads(states[worst]) / topology.capacities
            link = int((utilisation / ceilings).argmax())
            self.warnings.append(
                "No order was found that overloads no link beyond the start. After step "
                f"{worst + 1}, {' -> '.join(topology.ends(link))} is at {utilisation[link]:.1%}, "
                f"from {start[link]:.1%}. Do not pause after step "
                f"{', '.join(str(at + 1) for at in unsafe)}, or choose a quiet time."
            )
        return order


def _shares(table: PathTable, pair: Pair, tunnels: Tunnels) -> np.ndarray:
    shares = np.zeros(len(table.tails))
    for via, share in paths_of(tunnels.get(pair, ())):
        for start, end, link in legs(pair, via):
            if link < 0:
                add_segment(table, start, end, share, shares)
            else:
                shares[link] += share
    return shares


def _metric_steps(review: Review, plan: StoredPlan) -> list[Change]:
    """Without what the topology has already, or what lies on a link that is gone."""
    steps = []
    for step in steps_of(plan):
        placed = plan.metrics.links_of(step.metric_changes, review.topology)
        deployed = review.topology.with_metrics(review.deployed_metrics).weights
        own = {x: link for x, link in placed.items() if deployed[link] != x.after}
        steps += [Change({link: x.after for x, link in own.items()}, tuple(own))] * bool(own)
    return steps
