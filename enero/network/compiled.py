"""The decorator for numba kernels: compiled once, then loaded from disk.

Kernels wrap constant arguments in `int64(...)`, or numba would compile the callee once a value.
"""

import hashlib
from collections.abc import Callable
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
    """A fast kernel that allocates nothing, and so need not count references to its arrays."""
    return _compile(function, fastmath=_FAST_SUMS, _nrt=False)


def inline_kernel(function: Function) -> Function:
    """A tight kernel so small that passing its arguments would cost more than running it."""
    return _compile(function, fastmath=_FAST_SUMS, _nrt=False, forceinline=True)


def _compile(function: Function, **options: Any) -> Function:
    # numba's cache misses a change to a callee in another file, so the folder's name covers it.
    chosen = numba.config.CACHE_DIR
    base = Path(chosen) if chosen else Path(function.__code__.co_filename).parent / "__pycache__"
    numba.config.CACHE_DIR = str(base / f"kernels-{_stamp(function)}")
    options |= {"cache": True, "nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    try:
        compiled = numba.njit(**options)(function)
    finally:
        numba.config.CACHE_DIR = chosen
    return cast(Function, compiled)


def _stamp(function: Callable[..., Any]) -> str:
    """A hash of the function's file and of every kernel file that it imports from."""
    if function.__module__ not in _module_stamps:
        origins = {str(getattr(value, "__module__", "")) for value in function.__globals__.values()}
        digest = hashlib.sha256(Path(function.__code__.co_filename).read_bytes())
        for origin in sorted(origins & _module_stamps.keys()):
            digest.update(_module_stamps[origin].encode())
        _module_stamps[function.__module__] = digest.hexdigest()[:12]
    return _module_stamps[function.__module__]
