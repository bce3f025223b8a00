"""`enero ui`."""

import os
from pathlib import Path
from typing import Annotated

from typer import Option, echo

from enero.cli.servers import HOST, Servers, require_free, running_servers
from enero.extras import require_pipeline
from enero.network.errors import InputError
from enero.workspace import STATE, configure_pipeline, find_workspace, tracking_uri

Port = Annotated[int, Option(min=1, max=65535)]


def ui(mlflow_port: Port = 5000, prefect_port: Port = 4200) -> None:
    """Serve this workspace's MLflow and Prefect pages on 127.0.0.1, until Ctrl-C."""
    require_pipeline("enero ui")
    if (workspace := find_workspace()) is None:
        raise InputError("No pipeline has run here. Run `make run`, or `dvc repro --force`.")
    with running_servers(workspace / STATE / "ui.log") as servers:
        serve_pages(servers, workspace, mlflow_port, prefect_port)
        servers.wait()


def serve_pages(servers: Servers, workspace: Path, mlflow_port: int, prefect_port: int) -> None:
    """A server that the environment names is running already."""
    os.chdir(workspace)
    configure_pipeline()
    from enero.tracking.store import is_served, runs_page

    state, pages = workspace / STATE, {}
    echo("Starting the servers. Ctrl-C stops them.")
    if not os.environ.get("PREFECT_API_URL"):
        require_free(prefect_port, "--prefect-port")
        servers.start("prefect", "server", "start", "--host", HOST, "--port", prefect_port)
        pages["prefect"] = prefect_port, "/runs"
    if not is_served(state):
        require_free(mlflow_port, "--mlflow-port")
        pages["mlflow"] = mlflow_port, runs_page(state)
        # Not as an argument, where every user of the machine could read a password in it.
        os.environ["MLFLOW_BACKEND_STORE_URI"] = tracking_uri(state)
        os.environ["MLFLOW_SERVER_ENABLE_JOB_EXECUTION"] = "false"
        place = (
            "--host",
            HOST,
            "--port",
            mlflow_port,
            "--artifacts-destination",
            state / "artifacts",
        )
        servers.start("mlflow", "server", "--workers", 1, *place)
    if not pages:
        echo("Both pages are on the servers that MLFLOW_TRACKING_URI and PREFECT_API_URL name.")
    for name, (port, page) in pages.items():
        servers.wait(port)
        echo(f"{name:8} http://{HOST}:{port}{page}")
