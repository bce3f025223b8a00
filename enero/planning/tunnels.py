"""Plans the tunnels of one job, under the metrics that it is given."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np

from enero.agents.catalogue import Model
from enero.network.paths import PathTable
from enero.network.plan import Protection
from enero.network.topology import Metrics
from enero.network.tunnels import Tunnels, count_tunnels
from enero.planning.finishing import finish
from enero.planning.job import Job, Start, build_problem
from enero.planning.methods import Outcome, Stopwatch, solve
from enero.planning.options import Options
from enero.planning.sparse import search_in_rounds
from enero.search.instance import shares_of
from enero.search.limits import forbidden_tunnels
from enero.search.problem import Problem
from enero.search.segments import Moves
from enero.search.solve import search
from enero.search.state import restore
from enero.search.stopping import Deadline, longest_work
from enero.search.traffic import Shares
from enero.support.errors import InputError

if TYPE_CHECKING:
    from enero.search.robust import Change
    from enero.search.scenarios import Scenarios

_TRIAL_EFFORT, _MOST_TRIAL_WORK = 0.5, 1e7
_GRACE = 0.08  # seconds past the deadline in which failures may still be measured


@dataclass(frozen=True, eq=False)
class TunnelPlanner:
    job: Job
    bound: float
    igp_loads: np.ndarray  # [link, matrix]
    model: Model | None
    deadline: Deadline  # of the whole job
    watch: Stopwatch
    # The table and the problem for the metrics that were last asked for.
    _latest: list[tuple[Metrics, PathTable, Problem | None]] = field(default_factory=list)

    def plan(
        self,
        metrics: Metrics,
        deadline: Deadline,
        hint: Tunnels | None = None,
        work: float | None = None,
    ) -> Outcome:
        """Run the job's method or, given a `hint`, search from those tunnels for that `work`."""
        job, options = self.job, self.job.options
        with self.watch.timing("search"):
            self._require_delays(metrics)
            start, problem = self._start(metrics), self._problem(metrics).until(deadline)
            moves = None if hint is None else _allowed(problem, start, hint)
        if self._has_scenarios:
            with self.watch.timing("search"):
                outcome = self._solve_scenarios(problem, metrics, moves, work)
        elif not problem.instance.traffic.volumes.any():
            outcome = Outcome(_kept(problem))
        elif job.is_sparse:
            with self.watch.timing("search"):
                del problem
                tunnels, problem = search_in_rounds(job, self._problem_on, deadline)
                self._latest[:] = [(metrics, problem.table, problem)]
                outcome = Outcome(tunnels)
        elif moves is None:
            # The picker knows nothing of constraints.
            outcome = solve(problem, options, None if job.constraints else self.model, self.watch)
        else:
            outcome = Outcome(problem.instance.tunnels(_search_from(problem, moves, work)))
        table = problem.table

        def loads(tunnels: Tunnels) -> np.ndarray:
            return (
                table.series_loads(job.volumes, tunnels) if tunnels or metrics else self.igp_loads
            )

        def mlu(loads: np.ndarray) -> float:
            return job.topology.mlu(loads.max(axis=1))

        outcome.tunnels |= start.fixed
        outcome.metrics, outcome.loads = metrics, loads(outcome.tunnels)
        may_remove_all = len(problem.deployed) <= problem.max_changes
        could_be_worse = may_remove_all and outcome.protection is None
        if could_be_worse and mlu(outcome.loads) > mlu(unplanned := loads(start.fixed)):
            outcome.tunnels, outcome.loads = start.fixed, unplanned
        if mlu(outcome.loads) > mlu(self.igp_loads) * (1 + 1e-9):
            causes = [bool(start.fixed), not may_remove_all, bool(job.deployed_metrics)]
            causes.append(bool(options.failure_target))
            outcome.warnings.append(_why_worse_than_igp(*causes))
        if start.forbidden:
            outcome.warnings.append(
                "Deployed tunnels were moved or removed because they cross a costed-out link or "
                f"break the constraints: {len(start.forbidden)}."
            )
        return outcome

    def finish(self, outcome: Outcome, deadline: Deadline) -> None:
        """Split demands, relieve other links and shorten the tunnels, at no cost to the MLU."""
        job, metrics = self.job, outcome.metrics
        is_unchecked = job.options.has_failures and not outcome.protection
        if (
            job.options.method not in ("full", "search")
            or is_unchecked
            or _UNPROTECTED in outcome.warnings
        ):
            return
        with self.watch.timing("search"):
            problem, fixed = self._problem(metrics), self._start(metrics).fixed
            tunnels = {pair: via for pair, via in outcome.tunnels.items() if pair not in fixed}
            if not problem.budget or not problem.instance.traffic.volumes.any():
                return

            def problem_with(splits: Shares) -> Problem:
                return self._problem(metrics, splits).until(deadline)

            def finished_within_limits(
                make: Callable[[Shares], Problem], start: Tunnels
            ) -> Tunnels:
                """The search counts paths, and can miss the change to a deployed split's shares."""
                found, most = finish(make, start, job.options), job.options.max_changes
                changes = {pair for pair, _ in (found | fixed).items() ^ job.deployed.items()}
                return start if most is not None and len(changes) > most else found

            if self._has_scenarios:
                finished = self._in_scenarios(
                    finished_within_limits, problem_with, outcome, tunnels
                )
            else:
                finished = finished_within_limits(problem_with, tunnels)
            if finished != tunnels:
                outcome.tunnels = finished | fixed
                outcome.loads = problem.table.series_loads(job.volumes, outcome.tunnels)

    def trial(self, outcome: Outcome, options: Options) -> float:
        """The MLU that a short search reaches from the outcome, with these options."""
        from enero.search.splitting import split_demands

        planner = replace(self, job=replace(self.job, options=options), _latest=[])
        problem_with = partial(planner._problem, outcome.metrics)
        problem, tunnels = problem_with(shares_of(outcome.tunnels)), outcome.tunnels
        effort = min(_TRIAL_EFFORT, _MOST_TRIAL_WORK / longest_work(problem.instance))
        if options.max_paths > 1:
            return split_demands(problem_with, tunnels, options.max_paths, effort / 8)[1]
        restore(state := problem.new_state(), problem.instance.moves(tunnels))
        search(problem, state, effort)
        return state.mlu

    def table(self, metrics: Metrics) -> PathTable:
        if not self._latest or self._latest[0][0] != metrics:
            job, changed = self.job, self.job.topology.with_metrics(metrics)
            table = PathTable.of(changed, job.routing) if metrics else job.table
            self._latest[:] = [(metrics, table, None)]
        return self._latest[0][1]

    def _start(self, metrics: Metrics) -> Start:
        return Start.of(self.table(metrics), self.job.deployed, self.job.constraints)

    def _problem(self, metrics: Metrics, splits: Shares | None = None) -> Problem:
        table = self.table(metrics)
        if splits:
            return self._problem_on(table, splits)
        problem = self._latest[0][2] or self._problem_on(table)
        self._latest[:] = [(metrics, table, problem)]
        return problem

    def _problem_on(self, table: PathTable, splits: Shares | None = None) -> Problem:
        job = self.job
        start = Start.of(table, job.deployed, job.constraints)
        peaks = job.volumes[0] if len(job.volumes) == 1 else job.volumes.max(axis=0)
        return build_problem(table, peaks, start, job.options, self.bound, self.deadline, splits)

    def _require_delays(self, metrics: Metrics) -> None:
        """New metrics move demands too, and so must keep to their limits."""
        job = self.job
        if job.constraints and metrics != job.deployed_metrics:
            allowed = np.maximum(job.constraints.max_delay, job.table.delays) * (1 + 1e-12)
            if (self.table(metrics).delays > allowed)[job.volumes.any(axis=0)].any():
                raise InputError("These metrics make a demand's path too slow.")

    @property
    def _has_scenarios(self) -> bool:
        options = self.job.options
        return options.has_failures or (
            len(self.job.volumes) > 1 and options.method in ("full", "search")
        )

    def _in_scenarios(
        self,
        change: "Change",
        problem_with: Callable[[Shares], Problem],
        outcome: Outcome,
        tunnels: Tunnels,
    ) -> Tunnels:
        from enero.search.robust import keeping_scenarios
        from enero.search.scenarios import OutOfTimeError

        metrics, protection = outcome.metrics, outcome.protection or Protection(0.0, 0.0)
        worst = protection.mlu_after if outcome.is_unprotected else protection.mlu_before
        try:
            scenarios = self._scenarios(metrics) if metrics else self._igp_scenarios
            tunnels, peaks = keeping_scenarios(change, problem_with, tunnels, scenarios, worst)
        except OutOfTimeError:
            return tunnels
        if outcome.protection:
            outcome.protection = Protection(worst, peaks.failed_mlu)
        return tunnels

    @cached_property
    def _igp_scenarios(self) -> "Scenarios":
        return self._scenarios({})

    def _scenarios(self, metrics: Metrics) -> "Scenarios":
        from enero.search.scenarios import Scenarios

        job, latest = self.job, self.deadline.sooner(-self.deadline.reserve - _GRACE)
        inputs = (
            job.topology.with_metrics(metrics),
            job.routing,
            job.volumes,
            job.fixed,
            job.failures.outages,
        )
        terms = job.options.liveness, job.failures.allowances
        return Scenarios(*inputs, lambda: not latest.seconds_left(), *terms)

    def _solve_scenarios(
        self, problem: Problem, metrics: Metrics, start: Moves | None, work: float | None
    ) -> Outcome:
        from enero.search.robust import PROTECTED, robust_search, search_for_target
        from enero.search.scenarios import OutOfTimeError

        options = self.job.options
        try:
            worst = options.failure_target or self._igp_scenarios.igp.failed_mlu
            is_first = not metrics and start is None
            scenarios = self._igp_scenarios if is_first else self._scenarios(metrics)
            if options.method == "igp" or not problem.instance.traffic.volumes.any():
                tunnels = _kept(problem)
                peaks = scenarios.measure(tunnels)
            else:
                solver = search_for_target if options.failure_target else robust_search
                routes, peaks = solver(problem, scenarios, worst, start, work)
                tunnels = problem.instance.tunnels(routes)
        except OutOfTimeError:
            unchanged = problem.instance.tunnels(problem.deployed[: problem.max_tunnels])
            return Outcome(unchanged, [_UNCHECKED])
        outcome = Outcome(tunnels, loses_traffic=bool(peaks.dropping))
        if options.has_failures:
            outcome.protection = Protection(worst, peaks.failed_mlu)
        if peaks.failed_mlu > worst * PROTECTED:
            outage = self.job.failures.outages[peaks.utilisation[1:].max(axis=1).argmax()]
            outcome.is_unprotected, outcome.unprotected_failure = True, outage.links
        was_free = options.method != "igp" and problem.budget > 0 and start is None
        if options.failure_target:  # `failure_goal.py` says what falls short
            return outcome
        if outcome.loses_traffic or outcome.is_unprotected:
            outcome.warnings.append(_UNPROTECTED)
        elif not tunnels and peaks.intact_mlu > problem.goal and was_free:
            wanted = (
                "keeps the worst link failure as it is" if options.protect else "suits every matrix"
            )
            hint = " A longer --time-limit may find one." if problem.deadline.is_set else ""
            outcome.warnings.append(f"No tunnel was found that lowers the MLU and {wanted}.{hint}")
        return outcome


_UNCHECKED = (
    "Planning stopped before every link failure was checked, so it added no tunnel and has no "
    "figures for protection. Give it more time."
)
_UNPROTECTED = (
    "This plan is not protected: deployed tunnels or metrics that had to stay lose traffic in a "
    "link failure, or make the worst one worse than under IGP routing."
)


def _allowed(problem: Problem, start: Start, hint: Tunnels) -> Moves:
    """The hint's tunnels that these metrics permit or, past the budget, the deployed ones."""
    unusable = forbidden_tunnels(problem.table, hint, start.constraints) | start.fixed
    tunnels = {pair: via for pair, via in hint.items() if pair not in unusable}
    changes = {pair for pair, _ in tunnels.items() ^ start.movable.items()}
    if len(changes) <= problem.max_changes and count_tunnels(tunnels) <= problem.max_tunnels:
        return problem.instance.moves(tunnels)
    return problem.deployed[: problem.max_tunnels]


def _search_from(problem: Problem, moves: Moves, work: float | None) -> Moves:
    state = problem.new_state()
    restore(state, moves)
    return search(
        problem, state, None if work is None else max(work, 1) / longest_work(problem.instance)
    )


def _kept(problem: Problem) -> Tunnels:
    """The deployed tunnels that the limit on changes does not let go."""
    return problem.instance.tunnels(problem.deployed[problem.max_changes :])


def _why_worse_than_igp(*applying: bool) -> str:
    limits = "never_move", "--max-changes", "--max-metric-changes", "--failure-target"
    causes = zip(limits, applying, strict=True)
    cause = " and ".join(name for name, applies in causes if applies)
    return f"IGP routing would be better, but is beyond {cause}."
