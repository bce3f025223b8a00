"""Runs compiled code, which holds no lock of Python's, on several cores."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

Result = TypeVar("Result")
FEWEST_NODES = 64  # on a smaller network, the work is done before a thread has woken
MOST_THREADS = 64


def count_cores() -> int:
    own = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else None
    return min(len(own) if own else os.cpu_count() or 1, MOST_THREADS)


def in_threads(work: Callable[[int], Result], threads: int) -> list[Result]:
    """`work` gets each thread's number. Number 0 is the caller's own."""
    futures = [_pool(os.getpid()).submit(work, number) for number in range(1, threads)]
    return [work(0), *(future.result() for future in futures)]


@cache
def _pool(_process: int) -> ThreadPoolExecutor:
    """A forked process needs its own."""
    return ThreadPoolExecutor(MOST_THREADS)
