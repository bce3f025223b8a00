"""`enero ui`."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from typing import Annotated

from typer import Exit, Option, echo

from enero.extras import require_pipeline
from enero.network.errors import InputError
from enero.workspace import STATE, configure_pipeline, find_workspace, tracking_uri

_HOST = "127.0.0.1"


def ui(
    mlflow_port: Annotated[int, Option(min=1, max=65535)] = 5000,
    prefect_port: Annotated[int, Option(min=1, max=65535)] = 4200,
) -> None:
    """Serve this workspace's MLflow and Prefect pages on 127.0.0.1, until Ctrl-C."""
    require_pipeline("enero ui")
    workspace = find_workspace()
    if workspace is None:
        raise InputError("No pipeline has run here. Run `make run`, or `dvc repro --force`.")
    ports = {"mlflow": mlflow_port, "prefect": prefect_port}
    for name, port in ports.items():
        _require_free(name, port)
    os.chdir(workspace)
    configure_pipeline()
    os.environ["MLFLOW_SERVER_ENABLE_JOB_EXECUTION"] = "false"
    from enero.tracking.runs import runs_page

    state = workspace / STATE
    pages = {"mlflow": runs_page(state), "prefect": "/runs"}
    store = [
        "--backend-store-uri",
        tracking_uri(state),
        "--artifacts-destination",
        state / "artifacts",
    ]
    commands = {
        "mlflow": ["server", "--workers", "1", *map(str, store)],
        "prefect": ["server", "start"],
    }
    for stop in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, signal.default_int_handler)
    with (state / "ui.log").open("w") as log:
        servers = [
            subprocess.Popen(
                [sys.executable, "-m", name, *words, "--host", _HOST, "--port", str(ports[name])],
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
            for name, words in commands.items()
        ]
        try:
            _watch(servers, ports, pages)
            echo(f"A server stopped. Its output is in {log.name}.", err=True)
            raise Exit(1)
        except KeyboardInterrupt:
            pass
        finally:
            for server in servers:
                with suppress(ProcessLookupError):
                    os.killpg(server.pid, signal.SIGTERM)
                server.wait()


def _watch(
    servers: list[subprocess.Popen[bytes]], ports: dict[str, int], pages: dict[str, str]
) -> None:
    """Give each address once it answers; return when a server ends."""
    starting = dict(ports)
    echo("Starting MLflow and Prefect. Ctrl-C stops both.")
    while all(server.poll() is None for server in servers):
        for name, port in list(starting.items()):
            with socket.socket() as probe:
                if probe.connect_ex((_HOST, port)) == 0:
                    echo(f"{name:8} http://{_HOST}:{starting.pop(name)}{pages[name]}")
        time.sleep(0.3)


def _require_free(name: str, port: int) -> None:
    try:
        socket.create_server((_HOST, port)).close()
    except OSError as error:
        raise InputError(
            f"Port {port}: {error.strerror}. Give another with --{name}-port."
        ) from None
