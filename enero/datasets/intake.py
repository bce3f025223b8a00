"""Files that have arrived in `data/raw/` since the last look: each is accepted or set aside."""

import shutil
import tempfile
import time
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from enero.datasets.raw import data_files, find_networks, read_network
from enero.datasets.store import Network, write_split
from enero.datasets.validation import validate_split
from enero.formats.stored import digest, read_json, write_bytes, write_json
from enero.formats.units import mixed_units_warning
from enero.network.errors import InputError
from enero.settings import Settings
from enero.solvers.bound import lower_bound

FORMAT = 1


@dataclass
class Arrivals:
    files: dict[str, str] = field(default_factory=dict)  # every good file's hash, new or not
    networks: list[Network] = field(default_factory=list)  # each with its latest new matrices
    set_aside: dict[Path, str] = field(default_factory=dict)  # where each went, and why

    def record(self, ledger: Path) -> None:
        """From then on, these files are no longer new."""
        write_json(ledger, {"format": FORMAT, "kind": "intake ledger", "files": self.files})


def take_in(raw: Path, ledger: Path, settings: Settings) -> Arrivals:
    """A bad file moves to `set_aside/`, beside `raw`, with its report."""
    known = read_json(ledger, "intake ledger", FORMAT)["files"] if ledger.exists() else {}
    _wait_until_quiet(raw, settings.drift.quiet_seconds)
    names = {path: path.relative_to(raw).as_posix() for path in data_files(raw)}
    arrivals = Arrivals({name: digest(path) for path, name in names.items()})
    new = {path for path, name in names.items() if known.get(name) != arrivals.files[name]}
    faults: dict[Path, str] = {}
    for name, (topology, traffic) in find_networks(raw, faults).items() if new else ():
        read_network(name, topology, [], settings.data.raw)  # not the traffic's fault if it fails
        good = []
        for path in (path for path in traffic if path in new):
            try:
                _read(name, topology, [path], settings, matrices=0)
                good.append(path)
            except InputError as error:
                faults[path] = str(error)
        arrivals.networks += _validated(name, topology, good, settings, faults)
    for path in faults.keys() - new:  # it was good before, so the fault lies elsewhere
        raise InputError(faults[path])
    folder = raw.with_name("set_aside") / f"{datetime.now(UTC):%Y%m%d-%H%M%S}"
    for path, fault in faults.items():
        target = folder / names[path]
        write_bytes(target.with_name(f"{target.name}.report.txt"), f"{fault}\n".encode())
        shutil.move(path, target)
        arrivals.set_aside[target] = fault
        del arrivals.files[names[path]]
    return arrivals


def _validated(
    name: str, topology: Path, files: list[Path], settings: Settings, faults: dict[Path, str]
) -> list[Network]:
    """The files' latest matrices, once they meet the expectations of a split."""
    if not files:
        return []
    try:
        network = _read(name, topology, files, settings, settings.drift.matrices)
        with tempfile.TemporaryDirectory() as scratch:
            write_split(Path(scratch) / name, [network])
            validate_split(Path(scratch) / name, Path(scratch) / "docs")
    except InputError as error:
        faults.update(dict.fromkeys(files, str(error)))
        return []
    return [network]


def _read(
    name: str, topology: Path, files: list[Path], settings: Settings, matrices: int
) -> Network:
    """With only its last `matrices`, though all are checked."""
    raw = read_network(name, topology, files, settings.data.raw)
    if raw.series is None or not len(raw.series.volumes):
        raise InputError(f"{files[0]}: It holds no traffic at all. Export it again.")
    whole = Network(name, raw.topology, settings.data.routing, raw.series.volumes, np.empty(0))
    for warning in mixed_units_warning(max(map(whole.table.mlu, whole.volumes))):
        raise InputError(f"{files[0]}: {warning}")
    volumes = whole.volumes[max(len(whole.volumes) - matrices, 0) :]
    bounds = np.array([lower_bound(raw.topology, matrix).value for matrix in volumes])
    return replace(whole, volumes=volumes, bounds=bounds)


def _wait_until_quiet(raw: Path, seconds: float) -> None:
    """A file that changed a moment ago may be only half there."""
    for _ in range(10):
        ages = [time.time() - path.stat().st_mtime for path in data_files(raw)]
        if not (young := [age for age in ages if 0 <= age < seconds]):
            return
        time.sleep(seconds - min(young))
    raise InputError(
        f"{raw}: Files keep changing. Write each under a name that starts with a dot and then "
        "rename it, and set drift.quiet_seconds to 0."
    )
