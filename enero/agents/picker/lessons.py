"""The picker's teacher: a look-ahead that tries each shortlisted move and finishes greedily."""

from typing import NamedTuple

import numpy as np

from enero.agents.picker.features import MOVE_FEATURES, observe
from enero.agents.picker.policy import CLOSE_ENOUGH, LONGEST_HORIZON, Picker
from enero.agents.picker.shortlist import MOST_MOVES, finish_greedily, shortlist
from enero.moves.state import Demands, State, adopt, move
from enero.network.paths import PathTable

_STOPS = 6  # in one episode
_NOISE = 0.003  # of the bound: a spread of outcomes below this teaches little


class Lesson(NamedTuple):
    """One state. Moves are padded to `MOST_MOVES`."""

    links: np.ndarray
    moves: np.ndarray
    changes: np.ndarray
    real: np.ndarray
    regrets: np.ndarray  # how much worse each move ends than the best, over the spread


def episode_lessons(
    picker: Picker, table: PathTable, volumes: np.ndarray, bound: float, rng: np.random.Generator
) -> list[Lesson]:
    """States from the picker's own play. Those near the end come more often: they cost less to
    label, and their labels are less noisy."""
    demands, enough = Demands.of(table, volumes), bound * CLOSE_ENOUGH
    state, left, lessons = State.of(demands), int(rng.integers(1, LONGEST_HORIZON + 1)), []
    stops = np.exp(rng.uniform(0, np.log(left + 1), _STOPS)).astype(int)
    for stop in np.unique(stops)[::-1].tolist():
        lowest, left = picker.play(table, demands, state, left, bound, left - stop), stop
        moves = shortlist(demands, state)
        if lowest <= enough or len(moves) < 2:
            break
        outcomes, routes = np.empty(len(moves)), state.routes()
        for row, (demand, route) in enumerate(moves):
            move(demands, state, demand, route)
            outcomes[row] = finish_greedily(demands, state, left - 1, enough) / bound
            adopt(demands, state, routes)
        if outcomes.max() < 1 + _NOISE:
            break  # every move reaches the bound
        if outcomes.std() > _NOISE / 30:
            regrets = (outcomes - outcomes.min()) / (outcomes.std() + _NOISE)
            lessons.append(_padded(*observe(demands, state, moves, left, bound), regrets))
    return lessons


def _padded(
    links: np.ndarray, moves: np.ndarray, changes: np.ndarray, regrets: np.ndarray
) -> Lesson:
    lesson = Lesson(
        links,
        np.zeros((MOST_MOVES, MOVE_FEATURES), np.float32),
        np.zeros((MOST_MOVES, len(links)), np.float32),
        np.arange(MOST_MOVES) < len(moves),
        np.zeros(MOST_MOVES, np.float32),
    )
    count = len(moves)
    lesson.moves[:count], lesson.changes[:count], lesson.regrets[:count] = moves, changes, regrets
    return lesson
