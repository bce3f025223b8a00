"""The decorator for numba kernels: compiled once, then loaded from disk.

Kernels wrap constant arguments in `int64(...)`, or numba would compile the callee once a value.
"""

import hashlib
import logging
import os
import sys
import tempfile
from collections.abc import Callable
from functools import cache
from numbers import Number
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# Lets sums vectorise, but unlike full fastmath keeps infinity and NaN meaningful.
_FAST_SUMS = {"reassoc", "contract", "nsz", "arcp"}
_module_stamps: dict[str, str] = {}


def kernel(function: Function) -> Function:
    """Compile with strict floating point."""
    return _compile(function, fastmath=False)


def fast_kernel(function: Function) -> Function:
    """Compile with sums in any order, for loops where speed matters more than the last bit."""
    return _compile(function, fastmath=_FAST_SUMS)


def tight_kernel(function: Function) -> Function:
    """A fast kernel that allocates nothing, and so need not count references to its arrays.

    It may return an array only to another such kernel: any other would free it twice.
    """
    return _compile(function, fastmath=_FAST_SUMS, _nrt=False)


def inline_kernel(function: Function) -> Function:
    """A tight kernel that is never a real call, which would copy every field of its arguments."""
    return _compile(function, fastmath=_FAST_SUMS, _nrt=False, forceinline=True)


def _compile(function: Function, **options: Any) -> Function:
    chosen = numba.config.CACHE_DIR
    options.setdefault("_nrt", True)  # or a tight caller would pass its own setting on
    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    try:
        compiled = numba.njit(cache=_choose_cache(function), **options)(function)
    finally:
        numba.config.CACHE_DIR = chosen
    return cast(Function, compiled)


def _choose_cache(function: Callable[..., Any]) -> bool:
    """Point numba at the first folder that can be written, if there is one.

    numba's cache misses a change in another file, so the folder's name covers that. Left to
    itself, numba would fall back on folders that have no such name, or else fail.
    """
    beside = Path(function.__code__.co_filename).parent / "__pycache__"
    first = Path(numba.config.CACHE_DIR or beside).absolute()
    users = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))  # noqa: PTH111
    for base in filter(Path.is_absolute, (first, users / "enero")):  # "~" stays, with no home
        if _can_write(folder := base / f"kernels-{_stamp(function)}"):
            numba.config.CACHE_DIR = str(folder)
            return True
    _warn_of_no_cache()
    return False


@cache
def _can_write(folder: Path) -> bool:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return False
    return True


@cache
def _warn_of_no_cache() -> None:
    logging.getLogger(__name__).warning(
        "Warning: There is no folder to keep compiled code in, so every run compiles for about a "
        "minute. Set NUMBA_CACHE_DIR to a folder that this user can write."
    )


def _stamp(function: Callable[..., Any]) -> str:
    """A hash of what is compiled into a module's kernels: files, and imported constants."""
    if (module := function.__module__) not in _module_stamps:
        names, package = function.__globals__, module.partition(".")[0]
        origins = {str(getattr(value, "__module__", "")) for value in names.values()}
        digest = hashlib.sha256(Path(function.__code__.co_filename).read_bytes())
        for origin in sorted(origins - {module}):
            if origin in _module_stamps:
                digest.update(_module_stamps[origin].encode())
            elif origin == __name__ or origin.startswith(f"{package}."):
                digest.update(Path(str(sys.modules[origin].__file__)).read_bytes())
        numbers = {name: value for name, value in names.items() if isinstance(value, Number)}
        digest.update(repr(numbers).encode())
        _module_stamps[module] = digest.hexdigest()[:12]
    return _module_stamps[module]
