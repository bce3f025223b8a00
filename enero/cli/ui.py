"""`enero ui`."""

import os
import re
from pathlib import Path
from typing import Annotated

from typer import Option, echo

from enero.cli.servers import HOST, Servers, require_free, running_servers
from enero.extras import require_pipeline
from enero.network.errors import InputError
from enero.workspace import STATE, configure_pipeline, find_workspace, tracking_uri

Port = Annotated[int, Option(min=1, max=65535)]
MlflowUrl = Annotated[
    str | None, Option(help="MLflow's address behind a proxy, such as https://mlflow.example.org.")
]


def ui(mlflow_port: Port = 5000, prefect_port: Port = 4200, mlflow_url: MlflowUrl = None) -> None:
    """Serve this workspace's MLflow and Prefect pages on 127.0.0.1, until Ctrl-C."""
    require_pipeline("enero ui")
    if (workspace := find_workspace()) is None:
        raise InputError("No pipeline has run here. Run `make run`, or `dvc repro --force`.")
    with running_servers(workspace / STATE / "ui.log") as servers:
        serve_pages(servers, workspace, mlflow_port, prefect_port, mlflow_url)
        servers.wait()


def serve_pages(
    servers: Servers,
    workspace: Path,
    mlflow_port: int,
    prefect_port: int,
    mlflow_url: str | None = None,
) -> None:
    """A server that the environment names is running already."""
    proxy = _proxy_options(mlflow_url) if mlflow_url else ()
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
        servers.start("mlflow", "server", "--workers", 1, *place, *proxy)
    if not pages:
        echo("Both pages are on the servers that MLFLOW_TRACKING_URI and PREFECT_API_URL name.")
    for name, (port, page) in pages.items():
        servers.wait(port)
        echo(f"{name:8} http://{HOST}:{port}{page}")


def _proxy_options(url: str) -> tuple[str, ...]:
    """MLflow answers 403 to a Host that it was not told of, and to a page of another Origin."""
    if not (found := re.fullmatch(r"(https?://([a-z0-9.-]+)(?::\d+)?)/?", url.lower())):
        raise InputError(
            f"--mlflow-url is {url!r}. Give a scheme and a host, with no path, such as "
            "https://mlflow.example.org."
        )
    origin, name = found.groups()
    hosts = ",".join(f"{host},{host}:*" for host in (name, HOST, "localhost"))
    return "--allowed-hosts", hosts, "--cors-allowed-origins", origin
