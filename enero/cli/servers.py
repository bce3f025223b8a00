"""Servers that live as long as a command does."""

import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from enero.network.errors import InputError

HOST = "127.0.0.1"


class Servers:
    def __init__(self, log: IO[str]) -> None:
        self._log, self.processes = log, list[subprocess.Popen[bytes]]()

    def start(self, *words: object, quiet: bool = True) -> None:
        """Run a Python module in a process group of its own."""
        output = self._log if quiet else None
        command = [sys.executable, "-m", *map(str, words)]
        self.processes.append(
            subprocess.Popen(command, stdout=output, stderr=output, start_new_session=True)
        )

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
    with log.open("w") as file:
        servers = Servers(file)
        try:
            yield servers
        except KeyboardInterrupt:
            pass
        finally:
            for process in reversed(servers.processes):
                with suppress(ProcessLookupError, subprocess.TimeoutExpired):
                    os.killpg(process.pid, signal.SIGTERM)
                    process.wait(20)
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)


def require_free(port: int, option: str) -> None:
    try:
        socket.create_server((HOST, port)).close()
    except OSError as error:
        raise InputError(f"Port {port}: {error.strerror}. Give another with {option}.") from None
