"""A plan as steps of one head-end or one link's metric, with the loads to expect after each."""

from collections import defaultdict
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np

from enero.export.metrics import steps_of
from enero.inputs.plans import StoredPlan
from enero.network.ordering import Strain, safest_order
from enero.network.paths import PathTable, add_segment
from enero.network.plan import MetricChange, named_tunnels
from enero.network.topology import Metrics
from enero.network.tunnels import Pair, Tunnels, legs, paths_of
from enero.review.review import Review
from enero.support.activity import doing

FORMAT = 1
_ROUNDING = 1 + 1e-9


class Change(NamedTuple):
    metrics: Metrics  # by link
    named: tuple[MetricChange, ...] = ()  # the same, as the plan has them
    pairs: tuple[Pair, ...] = ()  # of one head-end, whose routes change


class Rollout:
    """The metrics keep the plan's own order, and the head-ends go between them."""

    def __init__(self, review: Review, plan: StoredPlan) -> None:
        self.review, self._old = review, review.deployed or {}
        self.changes = _metric_steps(review, plan)
        self._chained = len(self.changes)
        by_head = defaultdict(list)
        for pair in sorted({pair for pair, _ in self._old.items() ^ review.tunnels.items()}):
            by_head[pair[0]].append(pair)
        self.changes += [Change({}, (), tuple(pairs)) for pairs in by_head.values()]
        self._states = lru_cache(maxsize=4)(self._state)
        self.warnings: list[str] = []
        self.order = self._order()

    def loads(self, done: frozenset[int]) -> np.ndarray:
        """[link], each at its peak. Under given metrics, the head-ends' effects add up."""
        loads, effects, added = self._states(sum(step < self._chained for step in done))
        for step in added.symmetric_difference(done & effects.keys()):
            links, effect = effects[step]
            loads[links] += -effect if step in added else effect
            added ^= {step}
        return np.maximum(loads.max(axis=1), 0)

    def document(self) -> dict[str, Any]:
        review, topology, steps = self.review, self.review.topology, []
        before = start = self.loads(frozenset())
        for number, step in enumerate(self.order, start=1):
            change, after = self.changes[step], self.loads(frozenset(self.order[:number]))
            shift = np.abs(after - before) / topology.capacities
            links = [
                {
                    "link": review.link_numbers[link],
                    **dict(zip(("source", "destination"), topology.ends(link), strict=True)),
                    "capacity": topology.capacities[link],
                    "load_before": before[link],
                    "load_after": after[link],
                }
                for link in np.argsort(-shift, kind="stable")[: (shift > 1e-9).sum()].tolist()
            ]
            steps.append(
                {
                    "step": number,
                    "head_end": topology.labels[change.pairs[0][0]] if change.pairs else None,
                    "tunnels": self._named(review.tunnels, change),
                    "tunnels_before": self._named(self._old, change),
                    "metric_changes": change.named,
                    "mlu": topology.mlu(after),
                    "links": links,
                }
            )
            before = after
        return {
            "format": FORMAT,
            "unit": topology.unit,
            "mlu_start": topology.mlu(start),
            "is_safe": not self.warnings,
            "steps": steps,
            "warnings": [*review.warnings, *self.warnings],
        }

    def _named(self, tunnels: Tunnels, change: Change) -> tuple[object, ...]:
        own = {pair: tunnels[pair] for pair in change.pairs if pair in tunnels}
        return named_tunnels(self.review.topology, self.review.volumes, own)

    def _state(
        self, metric_steps: int
    ) -> tuple[np.ndarray, dict[int, tuple[np.ndarray, np.ndarray]], set[int]]:
        """[link, matrix] loads; each head-end's links and effect on them; which are added in."""
        review, metrics, effects = self.review, dict(self.review.deployed_metrics), {}
        for change in self.changes[:metric_steps]:
            metrics |= change.metrics
        table = PathTable.of(review.topology.with_metrics(metrics), review.routing)
        for step in range(self._chained, len(self.changes)):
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
        order = safest_order(size, after, allowed, chained=self._chained)
        if end.max() > start.max() * _ROUNDING:
            self.warnings.append("The plan ends with a higher MLU than it starts from.")
        states = [frozenset(order[: at + 1]) for at in range(size)]
        if unsafe := [at for at, done in enumerate(states) if after(done)[1] > _ROUNDING]:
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
