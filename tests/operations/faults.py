"""Injects faults into a small pipeline, and checks that the same command then finishes it.

python -m tests.operations.faults FOLDER [--seed N]

An undisturbed run gives the weights to expect, and how long each stage takes. Two more runs each
meet a chain of faults: one on the local stores, and one with an MLflow server. After every fault
`dvc repro` starts again, and must reach the next fault, or the end, with no error of its own.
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
)

PARAMETERS = {"train__iterations": 30, "train__chunk_iterations": 15, "train__validate_every": 3}
PARAMETERS |= {"picker__episodes": 4, "data__test__matrices": 40}
EVERYWHERE = ["kill -9", "kill -9", "kill the flow alone", "Ctrl-C", "no room on disk"]
LOCAL = [(stage, kind) for stage in STAGES for kind in EVERYWHERE]
LOCAL += [("train", kind) for kind in ("kill -9", "damaged checkpoint", "damaged checkpoint")]
SERVED = [(stage, "tracking server away") for stage in STAGES[2:]] + [("promote", "kill -9")]


class Victim:
    def __init__(self, folder, served=False):
        self.folder, self.stack = new_workspace(folder, **PARAMETERS), contextlib.ExitStack()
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

    def strike(self, stage, kind, seconds):
        """What went wrong; or nothing; or None, if the stage ended before the fault."""
        with background(
            self.folder, "dvc", "repro", "--force", "--single-item", stage, **self.variables
        ) as dvc:
            wait_for(lambda: "Running stage" in dvc.log.read_text() or dvc.poll() is not None)
            with contextlib.suppress(subprocess.TimeoutExpired):
                return f"it failed by itself: {dvc.log}" if dvc.wait(seconds) else None
            family, before = psutil.Process(dvc.pid).children(recursive=True), self.checkpoints()
            self._inject(kind, dvc, family)
            dvc.wait(300)
            with contextlib.suppress(TimeoutError):
                wait_for(lambda: not any(map(is_alive, family)), 30)
            if any(map(is_alive, family)):
                return "a process was left behind"
        if kind == "tracking server away":
            self.start_server()
        if kind == "damaged checkpoint" and self.checkpoints():
            self.checkpoints()[-1].write_bytes(self.checkpoints()[-1].read_bytes()[:-999])
        return "a checkpoint was lost" if self.checkpoints()[-1:] < before[-1:] else ""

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
        steps = sorted(m.step for m in client.get_metric_history(runs[0].info.run_id, "ppo/kl"))
        champion = client.get_model_version_by_alias("enero", "champion").tags["weights"]
        weights = (self.folder / "models/policy.npz").read_bytes()
        return weights, champion, len(client.search_model_versions()), len(runs), steps


def run_chain(victim, faults, durations, rng):
    """Yields each fault with what went wrong. Where a stage outruns its fault, it runs again."""
    for stage in STAGES:
        for kind in (kind for at, kind in faults if at == stage):
            # Training keeps its progress, so a late fault would leave none for the next to hit.
            seconds = rng.uniform(0.1, 0.45 if stage == "train" else 0.9) * durations[stage]
            while (trouble := victim.strike(stage, kind, seconds)) is None:
                seconds *= 0.7
            yield stage, kind, seconds, trouble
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
                        f"{stage:9}{seconds:5.1f} s  {kind:21}{trouble}", file=terminal, flush=True
                    )
                same = victim.outcome() == calm.outcome()
            print(f"{name}: the outcome is {'the same' if same else 'DIFFERENT'}", file=terminal)
            survived += passed * same
    print(f"Survived {survived} of {len(LOCAL + SERVED)} faults.")
    sys.exit(survived < len(LOCAL + SERVED))


if __name__ == "__main__":
    main()
