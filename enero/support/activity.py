"""What a plan is busy with, for a display that may be watching."""

from collections.abc import Callable

_now, _compiling = ["Reading"], [0]
_waiting: list[Callable[[], None]] = []


def doing(activity: str) -> None:
    _now[0] = activity


def activity() -> str:
    return _now[0]


def count_compiling(change: int) -> None:
    _compiling[0] += change
    while _waiting:
        _waiting.pop()()


def on_compiling(action: Callable[[], None] | None) -> None:
    """It is called once, when something is next compiled."""
    _waiting[:] = [action] if action else []


def is_compiling() -> bool:
    return _compiling[0] > 0
