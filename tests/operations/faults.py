"""Injects faults into a small pipeline, and checks that the same command then finishes it.

python -m tests.operations.faults FOLDER [--seed N]

An undisturbed run gives the weights to expect, and how long each stage takes. Two more runs each
meet a chain of faults: one on the local stores, and one with an MLflow server. After every fault
`dvc repro` starts again, and must reach the next fault, or the end, with no error of its own.
A fault in training comes after a new checkpoint, from which the next start must go on.
"""

import argparse
import contextlib
import io
import os
import random
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
from mlflow import MlflowClient

from tests.workspaces import (
    STAGES,
    background,
    fetch,
    free_port,
    is_alive,
    new_workspace,
    shell,
    wait_for,
    wait_for_line,
)

PARAMETERS = {"train__iterations": 72, "train__chunk_iterations": 24, "train__validate_every": 3}
PARAMETERS |= {"picker__episodes": 4, "data__test__matrices": 40}
EVERYWHERE = ["kill -9", "kill -9", "kill the flow alone", "Ctrl-C", "no room on disk"]
LOCAL = [(stage, kind) for stage in STAGES for kind in EVERYWHERE]
LOCAL += [("train", kind) for kind in ("kill -9", "damaged checkpoint", "damaged checkpoint")]
SERVED = [(stage, "tracking server away") for stage in STAGES[2:]] + [("promote", "kill -9")]


class Victim:
    def __init__(self, folder, served=False):
        self.folder, self.stack = new_workspace(folder, **PARAMETERS), contextlib.ExitStack()
        self.saved = 0  # the iteration of the newest intact checkpoint
        self.uri, self.variables = f"sqlite:///{folder}/.enero/mlflow.db", {}
        if served:
            self.port = free_port()
            self.uri = f"http://127.0.0.1:{self.port}"
            self.variables = {
                "MLFLOW_TRACKING_URI": self.uri,
                "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1",
            }
            self.start_server()

    def start_server(self):
        store = self.folder.with_name("server")
        store.mkdir(exist_ok=True)
        words = "--host", "127.0.0.1", "--port", self.port, "--workers", 1
        words += "--backend-store-uri", f"sqlite:///{store}/mlflow.db"
        quiet = {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
        self.server = self.stack.enter_context(
            background(store, "mlflow", "server", *words, **quiet)
        )
        wait_for(lambda: fetch(f"{self.uri}/health"))

    def checkpoints(self):
        return sorted(self.folder.glob(".enero/checkpoints/*/iteration-*.npz"))

    def newest(self):
        return max((int(path.stem.partition("-")[2]) for path in self.checkpoints()), default=0)

    def strike(self, stage, kind, seconds):
        """What went wrong; or nothing; or None, if the stage ended before the fault."""
        command = "dvc", "repro", "--force", "--single-item", stage
        with background(self.folder, *command, **self.variables) as dvc:
            wait_for_line(dvc, "Running stage")
            if stage == "train":
                wait_for(lambda: self.newest() > self.saved or dvc.poll() is not None)
                if self.saved and f"from iteration {self.saved} " not in dvc.log.read_text():
                    return f"it did not go on from iteration {self.saved}: {dvc.log}"
            with contextlib.suppress(subprocess.TimeoutExpired):
                return f"it failed by itself: {dvc.log}" if dvc.wait(seconds) else None
            family = [psutil.Process(dvc.pid), *psutil.Process(dvc.pid).children(recursive=True)]
            family += servers_of(self.folder)
            self._inject(kind, dvc, family[1:])
            if kind in ("no room on disk", "tracking server away"):
                dvc.wait(300)  # it goes on until it next writes
            try:
                wait_for(lambda: not any(map(is_alive, family)), 30)
            except TimeoutError:
                return f"a process was left behind: {dvc.log}"
        if kind == "tracking server away":
            self.start_server()
        self.saved = self.newest()
        if kind == "damaged checkpoint":
            *_, intact, last = self.checkpoints()
            last.write_bytes(last.read_bytes()[:-999])
            self.saved = int(intact.stem.partition("-")[2])
            return self._recover()
        return "" if dvc.returncode else None

    def _recover(self):
        with background(self.folder, "dvc", "repro", "train", **self.variables) as dvc:
            wait_for_line(dvc, "Continuing run")
        return "" if f"from iteration {self.saved} " in dvc.log.read_text() else "it was used"

    def _inject(self, kind, dvc, family):
        if kind == "tracking server away":
            os.killpg(self.server.pid, signal.SIGKILL)
        elif kind in ("kill the flow alone", "no room on disk"):
            for process in family:
                with contextlib.suppress(psutil.NoSuchProcess):
                    if kind == "no room on disk":  # from now on, its every write to a file fails
                        process.rlimit(resource.RLIMIT_FSIZE, (0, 0))
                    elif process.cmdline()[-1].startswith("flows."):
                        process.kill()
        else:
            os.killpg(dvc.pid, signal.SIGINT if kind == "Ctrl-C" else signal.SIGKILL)

    def finish(self, stage):
        started = time.monotonic()
        shell(self.folder, "dvc", "repro", stage, **self.variables)
        return time.monotonic() - started

    def outcome(self):
        """The weights, the champion, the versions, the runs and the iterations logged."""
        client = MlflowClient(self.uri)
        runs = client.search_runs([client.get_experiment_by_name("enero").experiment_id])
        steps = sorted(
            m.step for m in client.get_metric_history(runs[0].info.run_id, "total/steps")
        )
        champion = client.get_model_version_by_alias("enero", "champion").tags["weights"]
        weights = (self.folder / "models/policy.npz").read_bytes()
        return weights, champion, len(client.search_model_versions()), len(runs), steps


def servers_of(workspace):
    """The stages' Prefect server, which outlives the stage that started it."""
    with contextlib.suppress(OSError, ValueError, psutil.Error):
        server = psutil.Process(int((workspace / ".enero/prefect/server.pid").read_text()))
        return [server] * any(str(workspace) in word for word in server.cmdline())
    return []


def run_chain(victim, faults, durations, rng):
    """Yields each fault with what went wrong. Where a stage outruns its fault, it runs again."""
    for stage in STAGES:
        for kind in (kind for at, kind in faults if at == stage):
            seconds, trouble = (
                rng.uniform(0.1, 0.9) * (2 if stage == "train" else durations[stage]),
                None,
            )
            for _ in range(5):
                if (trouble := victim.strike(stage, kind, seconds)) is not None:
                    break
                seconds *= 0.6
            yield stage, kind, seconds, "it never struck" if trouble is None else trouble
        victim.finish(stage)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    given, survived, terminal = parser.parse_args(), 0, sys.stdout
    folder, rng = given.folder.resolve(), random.Random(given.seed)
    with contextlib.redirect_stdout(io.StringIO()):
        calm = Victim(folder / "undisturbed")
        durations = {stage: calm.finish(stage) for stage in STAGES}
        for name, faults in (("local", LOCAL), ("served", SERVED)):
            victim, passed = Victim(folder / name, served=name == "served"), 0
            with victim.stack:
                for stage, kind, seconds, trouble in run_chain(victim, faults, durations, rng):
                    passed += not trouble
                    print(
                        f"{stage:9}{seconds:5.1f} s  {kind:21}{victim.saved:3} saved  {trouble}",
                        file=terminal,
                        flush=True,
                    )
                same = victim.outcome() == calm.outcome()
            print(f"{name}: the outcome is {'the same' if same else 'DIFFERENT'}", file=terminal)
            survived += passed * same
    print(f"Survived {survived} of {len(LOCAL + SERVED)} faults.")
    sys.exit(survived < len(LOCAL + SERVED))


if __name__ == "__main__":
    main()
