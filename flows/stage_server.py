"""A Prefect server for one stage, where no other is set. It ends soon after the stage does.

Prefect's own temporary server starts only once the stage has imported everything, and is waited
for at both ends. This one starts beside the imports, and requests queue on its socket meanwhile.
"""

import os
import socket
import subprocess
import sys
import threading
from pathlib import Path

from filelock import FileLock

from enero.lifeline import when_parent_ends
from enero.workspace import pipeline_state

_SECONDS_TO_STOP = 10
_started: list[subprocess.Popen[bytes]] = []  # to keep its pipe open


def start_unless_set() -> None:
    home = pipeline_state() / "prefect"
    settings_files = (Path("prefect.toml"), Path(".env"), home / "profiles.toml")
    own_home = os.environ["PREFECT_HOME"] == str(home)
    if os.environ.get("PREFECT_API_URL") or not own_home or any(map(Path.exists, settings_files)):
        return
    with socket.create_server(("127.0.0.1", 0)) as listener, (home / "server.log").open("w") as log:
        os.environ["PREFECT_API_URL"] = "http://{}:{}/api".format(*listener.getsockname())
        os.environ.setdefault("PREFECT_UI_URL", "http://127.0.0.1:4200")  # that of `enero ui`
        command = [sys.executable, "-P", __file__, str(listener.fileno())]
        # In a session of its own, so that it is there to record a stage's Ctrl-C.
        server = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            pass_fds=[listener.fileno()],
            start_new_session=True,
        )
        _started.append(server)


def _serve(listener: socket.socket) -> None:
    def stop() -> None:
        threading.Timer(_SECONDS_TO_STOP if servers else 0, os._exit, [1]).start()
        for server in servers:
            server.should_exit = True

    servers: list = []
    when_parent_ends(stop)
    import asyncio

    import uvicorn
    from prefect.server.api.server import create_app
    from prefect.server.database import provide_database_interface

    # Prefect cannot open a database whose making was cut short, and such a one holds nothing.
    home = Path(os.environ["PREFECT_HOME"])
    with FileLock(home / "making.lock"):
        if (making := home / "making").exists() or not (home / "prefect.db").exists():
            making.touch()
            for path in home.glob("prefect.db*"):
                path.unlink()
            asyncio.run(provide_database_interface().create_db())
            making.unlink()
    os.environ["PREFECT_UI_ENABLED"] = "false"
    app = create_app(ephemeral=True)
    servers.append(uvicorn.Server(uvicorn.Config(app, log_level="error", lifespan="on")))
    servers[0].run([listener])
    os._exit(0)


if __name__ == "__main__":
    _serve(socket.socket(fileno=int(sys.argv[1])))
