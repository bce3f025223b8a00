"""Runs one method on one problem."""

from dataclasses import dataclass, field

from enero.agents.catalogue import Model
from enero.agents.picker.policy import LONGEST_HORIZON
from enero.episode.batch import Episodes
from enero.moves.state import Routes, State, adopt
from enero.network.paths import Tunnels
from enero.planning.options import Options
from enero.planning.stopwatch import Stopwatch
from enero.solvers.problem import Problem
from enero.solvers.search import search


@dataclass
class Outcome:
    tunnels: Tunnels
    warnings: list[str] = field(default_factory=list)


def solve(problem: Problem, options: Options, model: Model | None, watch: Stopwatch) -> Outcome:
    method, state = options.method, problem.new_state()
    if model is not None:
        with watch.timing("policy"):
            if method == "policy" and options.max_tunnels is None:
                return Outcome(_episode(problem, model))
            room = min(problem.max_tunnels - state.count("tunnels"), problem.max_changes)
            _pick(problem, model, state, room if method == "policy" else min(room, LONGEST_HORIZON))
    with watch.timing("search"):
        if method in ("full", "search"):
            return Outcome(problem.demands.decode(search(problem, state)))
        routes, warnings = _baseline(problem, options) if model is None else (state.routes(), [])
        return Outcome(problem.demands.decode(routes), warnings)


def _episode(problem: Problem, model: Model) -> Tunnels:
    table, policy = problem.table, model.policy
    episodes = Episodes(table, problem.demands.matrix()[None], policy.rules)
    while len(episodes.running) and not problem.is_enough(episodes.best_mlu[0]):
        episodes.step(policy.logits(table, episodes.observe()).argmax(axis=1))
    return episodes.plans()[0]


def _pick(problem: Problem, model: Model, state: State, budget: int) -> None:
    routes = model.picker.spend(
        problem.table, problem.demands, state, budget, problem.bound, problem.is_enough
    )
    adopt(problem.demands, state, routes)


def _baseline(problem: Problem, options: Options) -> tuple[Routes, list[str]]:
    from enero.solvers import annealing, exact, greedy, steepest

    if options.method == "exact":
        routes, proven = exact.exact(problem, options.target_mlu)
        return routes, [] if proven else [
            "The exact method ran out of time: this plan is not proven best."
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
