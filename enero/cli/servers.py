"""Servers that live as long as a command does."""

import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO

from enero.lifeline import tethered
from enero.network.errors import InputError

HOST = "127.0.0.1"


class Servers:
    def __init__(self, log: IO[str], stack: ExitStack) -> None:
        self._log, self._stack, self.processes = log, stack, list[subprocess.Popen[str]]()

    def start(self, *words: object, quiet: bool = True) -> None:
        output = self._log if quiet else None
        server = tethered(*words, stdout=output, stderr=output)
        self.processes.append(self._stack.enter_context(server))

    def wait(self, port: int | None = None) -> None:
        """Until the port answers or, with none, until Ctrl-C."""
        while all(process.poll() is None for process in self.processes):
            with socket.socket() as probe:
                if port and probe.connect_ex((HOST, port)) == 0:
                    return
            time.sleep(0.3)
        sys.exit(f"A server stopped. Its output is above, or in {self._log.name}.")


@contextmanager
def running_servers(log: Path) -> Iterator[Servers]:
    for stop in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, signal.default_int_handler)
    with log.open("w") as file, ExitStack() as stack, suppress(KeyboardInterrupt):
        yield Servers(file, stack)


def require_free(port: int, option: str) -> None:
    try:
        socket.create_server((HOST, port)).close()
    except OSError as error:
        raise InputError(f"Port {port}: {error.strerror}. Give another with {option}.") from None
