"""`enero schedule`."""

import hashlib
import os
from pathlib import Path

from enero.cli.init import TEMPLATE
from enero.cli.servers import HOST, running_servers
from enero.cli.ui import MlflowUrl, Port, serve_pages
from enero.extras import require_pipeline
from enero.network.errors import InputError
from enero.workspace import STATE, find_workspace

_FIRST_DEPLOYMENTS = "6ea92e6a7b5473159c4b328bd12b304a3f9ea37bac7415925ee91013094bfaaa"


def schedule(
    mlflow_port: Port = 5000, prefect_port: Port = 4200, mlflow_url: MlflowUrl = None
) -> None:
    """Serve the pages as `ui` does, and run the deployments in prefect.yaml, until Ctrl-C."""
    require_pipeline("enero schedule")
    workspace = find_workspace() or Path.cwd()
    if not (workspace / "prefect.yaml").is_file():
        raise InputError(
            "There is no prefect.yaml here. Run in a workspace that `enero init` made."
        )
    (workspace / STATE).mkdir(exist_ok=True)
    with running_servers(workspace / STATE / "schedule.log") as servers:
        serve_pages(servers, workspace, mlflow_port, prefect_port, mlflow_url)
        os.environ.setdefault("PREFECT_API_URL", f"http://{HOST}:{prefect_port}/api")
        os.environ["ENERO_MLFLOW_PAGES"] = mlflow_url or f"http://{HOST}:{mlflow_port}"
        servers.start(_deployments(workspace), quiet=False)
        servers.wait()


def _deployments(workspace: Path) -> Path | str:
    """The workspace's own module, unless it is the first release's, which ignored `paused`."""
    own = workspace / "flows/deployments.py"
    if own.is_file() and hashlib.sha256(own.read_bytes()).hexdigest() != _FIRST_DEPLOYMENTS:
        return "flows.deployments"
    return TEMPLATE / "flows/deployments.py"
