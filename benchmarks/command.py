"""The whole command's wall time, beside a Python that only imports numba.

python -m benchmarks.command TOPOLOGY TRAFFIC
"""

import argparse
import statistics
import subprocess
import sys
import time

from benchmarks.cases import use_one_core


def seconds(command: list[str]) -> float:
    started = time.perf_counter()
    subprocess.run([sys.executable, *command], check=True, capture_output=True)
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs=2)
    commands = {
        "import numba": ["-c", "import numba"],
        "enero --help": ["-m", "enero", "--help"],
        "enero optimize": ["-m", "enero", "optimize", *parser.parse_args().files],
    }
    use_one_core()
    rounds = [{name: seconds(command) for name, command in commands.items()} for _ in range(8)]
    medians = {name: statistics.median(each[name] for each in rounds[1:]) for name in commands}
    for name, median in medians.items():
        print(f"{name:16}{median:6.2f} s {median / medians['import numba']:6.2f} × the import")


if __name__ == "__main__":
    main()
