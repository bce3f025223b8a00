"""Runs one method on one problem."""

from dataclasses import dataclass, field, replace

from enero.agents.catalogue import Model
from enero.agents.picker.policy import LONGEST_HORIZON
from enero.episode.batch import Episodes
from enero.moves.state import Routes, State, adopt
from enero.network.errors import InputError
from enero.network.paths import Tunnels
from enero.network.plan import Protection
from enero.planning.options import Options
from enero.planning.stopwatch import Stopwatch
from enero.solvers.problem import Problem
from enero.solvers.search import search

_SECOND_EFFORT = 0.35
_PICKS_IN_A_LARGE_BUDGET = 16


@dataclass
class Outcome:
    tunnels: Tunnels
    warnings: list[str] = field(default_factory=list)
    protection: Protection | None = None


def solve(problem: Problem, options: Options, model: Model | None, watch: Stopwatch) -> Outcome:
    """`model` is given exactly where the method is a learned one."""
    decode = problem.demands.decode
    if model is not None and options.method == "full":
        return Outcome(decode(_full(problem, model, watch)))
    if model is not None:
        with watch.timing("policy"):
            if options.max_tunnels is None:
                return Outcome(_episode(problem, model))
            return Outcome(decode(_picked(problem, model, problem.max_tunnels).routes()))
    with watch.timing("search"):
        if options.method == "search":
            return Outcome(decode(search(problem, problem.new_state())))
        routes, warnings = _baseline(problem, options)
        return Outcome(decode(routes), warnings)


def search_from_policy(
    problem: Problem, model: Model, watch: Stopwatch, effort: float | None = None
) -> State:
    with watch.timing("policy"):
        state = _picked(
            problem,
            model,
            LONGEST_HORIZON if problem.budget <= LONGEST_HORIZON else _PICKS_IN_A_LARGE_BUDGET,
        )
    with watch.timing("search"):
        search(problem, state, effort)
    return state


def _full(problem: Problem, model: Model, watch: Stopwatch) -> Routes:
    """The search exactly as it runs alone, then a shorter one from the policy's plan.

    At equal time the policy's start is no better (docs/benchmarks.md), so it is a second try that
    counts only where it wins. Thus `full` is never worse than `search`.
    """
    with watch.timing("search"):
        first = problem.new_state()
        search(problem, first)
    problem.deadline.extend()
    if not problem.deadline.seconds_left() or (
        first.mlu <= problem.goal and first.count("changes") <= 1
    ):
        return first.routes()
    matching = replace(problem, goal=max(min(problem.goal, first.mlu), problem.bound * (1 + 1e-8)))
    second = search_from_policy(matching, model, watch, _SECOND_EFFORT)
    smaller = second.mlu <= first.mlu * (1 + 1e-12) and second.count("changes") < first.count(
        "changes"
    )
    lower = first.mlu > problem.goal and second.mlu < first.mlu * (1 - 1e-9)
    return (second if smaller or lower else first).routes()


def _episode(problem: Problem, model: Model) -> Tunnels:
    table, policy = problem.table, model.policy
    if not policy.fits(table):
        raise InputError(
            f"This {policy.agent} model has weights for another topology, or for its nodes in "
            "another order. Train one for this network, or use another model."
        )
    episodes = Episodes(table, problem.demands.matrix()[None], policy.rules)
    while len(episodes.running) and not problem.is_enough(episodes.best_mlu[0]):
        episodes.step(policy.logits(table, episodes.observe()).argmax(axis=1))
    return episodes.plans()[0]


def _picked(problem: Problem, model: Model, most: int) -> State:
    """The deployed routing, with the picker's additions."""
    state, demands = problem.new_state(), problem.demands
    budget = min(most, problem.max_tunnels - state.count("tunnels"), problem.max_changes)
    routes = model.picker.spend(
        problem.table, demands, state, budget, problem.bound, problem.is_enough
    )
    adopt(demands, state, routes)
    return state


def _baseline(problem: Problem, options: Options) -> tuple[Routes, list[str]]:
    from enero.solvers import annealing, exact, greedy, steepest

    if options.method == "exact":
        routes, proven = exact.exact(problem, options.target_mlu)
        return routes, [] if proven else [
            "The exact method stopped without proof that this plan is best."
        ]
    rules = {
        "igp": lambda problem: problem.deployed,
        "greedy": lambda problem: greedy.greedy(
            problem.demands, problem.max_tunnels, problem.is_enough
        ),
        "steepest": steepest.steepest_descent,
        "annealing": annealing.anneal,
    }
    return rules[options.method](problem), []
