"""Ends a helper process when its parent is gone, however the parent ended."""

import os
import threading
from collections.abc import Callable


def when_parent_ends(action: Callable[[], object]) -> None:
    """The parent must hold this process's standard input open, as a pipe."""

    def watch() -> None:
        while os.read(0, 1024):
            pass
        action()

    threading.Thread(target=watch, daemon=True).start()
