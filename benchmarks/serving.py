"""A served model's latency with 1 and 8 clients, beside the same plan made in this process.

python -m benchmarks.serving ADDRESS TOPOLOGY TRAFFIC    # such as http://127.0.0.1:5001
"""

import argparse
import json
import time
import urllib.request
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

import enero
from enero.inputs.sources import as_series, as_topology

_REQUESTS = 64


def job_of(topology: Any, traffic: Any) -> dict[str, Any]:
    network = as_topology(topology)
    volumes, labels = as_series(traffic, network).volumes[0], network.labels
    columns = network.tails, network.heads, network.capacities, network.weights
    links = [
        {"source": labels[a], "destination": labels[b], "capacity": capacity, "weight": weight}
        for a, b, capacity, weight in zip(*columns, strict=True)
    ]
    if network.delays is not None:
        links = [x | {"delay": delay} for x, delay in zip(links, network.delays, strict=True)]
    demands = [
        {"source": labels[a], "destination": labels[b], "volume": volumes[a, b]}
        for a, b in np.argwhere(volumes)
    ]
    return {"nodes": list(labels), "links": links, "demands": demands}


def post(address: str, job: dict[str, Any]) -> dict[str, Any]:
    body, headers = json.dumps({"dataframe_records": [job]}), {"Content-Type": "application/json"}
    request = urllib.request.Request(f"{address}/invocations", body.encode(), headers)
    with urllib.request.urlopen(request) as answer:
        return json.load(answer)["predictions"][0]["plan"]


def timed(call: Callable[[], object]) -> float:
    started = time.perf_counter()
    call()
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("address")
    parser.add_argument("files", nargs=2)
    given = parser.parse_args()
    job = job_of(*given.files)
    calls = {
        "in process": lambda: enero.optimize(*given.files),
        "served": lambda: post(given.address, job),
    }
    baseline = 0.0
    for name, clients in (("in process", 1), ("served", 1), ("served", 8)):
        calls[name]()
        with ThreadPoolExecutor(clients) as pool:
            started = time.perf_counter()
            seconds = list(pool.map(timed, [calls[name]] * _REQUESTS))
        rate = _REQUESTS / (time.perf_counter() - started)
        (median, slow) = np.quantile(seconds, [0.5, 0.95])
        baseline = baseline or median
        print(
            f"{name} × {clients}: median {median * 1000:.0f} ms ({median / baseline:.1f} ×), "
            f"95% {slow * 1000:.0f} ms, {rate:.1f} a second"
        )


if __name__ == "__main__":
    main()
