"""Starts the compiler quickly. These tricks touch the whole process, so only commands use them."""

import atexit
import gc
import sys

_BLAS = "scipy.linalg"


def start_kernels() -> None:
    gc.disable()  # importing makes many objects and no garbage
    # numba imports SciPy's BLAS just to see whether it is there, and no kernel here uses it.
    hidden = _BLAS not in sys.modules
    if hidden:
        sys.modules[_BLAS] = None  # type: ignore[assignment]
    try:
        from enero.planning.warmup import load_network_kernels

        load_network_kernels()
    finally:
        if hidden:
            del sys.modules[_BLAS]
        gc.freeze()
        gc.enable()
        atexit.register(gc.freeze)
