"""CPU time and tunnels to reach the MLU that SRLS reached, on matrix 0000 of REPETITA's networks.

python -m benchmarks.srls FOLDER

SRLS (Gay, Hartert and Vissicchio, 2017) is not run here. Its figures are from one run on another,
busy machine, beside enero's first release, so they are rough.
"""

import argparse
from pathlib import Path
from statistics import median

import enero
from benchmarks.cases import timed_plan, use_one_core

# SRLS's MLU and tunnels after so many CPU ms; then a higher or lower MLU, and its ms to reach that.
SRLS = {
    "Abilene": (0.9018, 11, 59, 0.9027, 1),
    "EliBackbone": (0.9003, 92, 31, 0.9039, 5),
    "HurricaneElectric": (0.9000, 28, 25, 0.9035, 1),
    "BtAsiaPac": (0.9124, 90, 60, None, None),
    "Janetbackbone": (0.9072, 108, 41, None, None),
    "Geant2012": (0.9057, 177, 89, 0.9042, 56),
    "Surfnet": (0.9660, 493, 95, None, None),
    "Uunet": (0.8997, 100, 66, 0.9029, 2),
    "Dfn": (0.9033, 320, 87, 0.9031, 129),
    "Uninett2010": (0.8998, 14, 136, 0.8998, 1),
    "rf3967_real_hard": (0.7039, 703, 530, None, None),
    "rf1755_real_hard": (0.7817, 1047, 300, 0.7644, 1300),
    "Interoute": (0.9728, 2402, 690, None, None),
    "Cogentco": (0.9673, 4607, 2600, None, None),
}
_ROUNDING, _SEEDS = 5e-5, 5  # its MLUs have four decimals


def cell(planner: enero.Planner, traffic: Path, mlu: float, its_ms: float) -> str:
    runs = [timed_plan(planner, traffic, target_mlu=mlu + _ROUNDING, seed=x) for x in range(_SEEDS)]
    ms, tunnels = 1000 * median(x for _, x in runs), max(len(plan.tunnels) for plan, _ in runs)
    reached = sum(plan.mlu_after <= mlu + 1.001 * _ROUNDING for plan, _ in runs)
    ratio = f"{ms / its_ms:.2f} × SRLS's {its_ms} ms"
    return f"{mlu:.4f} in {ms:.1f} ms ({ratio}), {tunnels} tunnels, {reached} of {_SEEDS} seeds"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    use_one_core()
    for name, (mlu, tunnels, ms, other, other_ms) in SRLS.items():
        planner, traffic = enero.Planner(folder / f"{name}.graph"), folder / f"{name}.0000.demands"
        planner.optimize(traffic, time_limit=0)  # loads the compiled code
        print(f"{name}, where SRLS has {tunnels} tunnels:\n  {cell(planner, traffic, mlu, ms)}")
        if other and other_ms:
            print(f"  {cell(planner, traffic, other, other_ms)}", flush=True)


if __name__ == "__main__":
    main()
