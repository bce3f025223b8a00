"""How the time and memory of reading grow with a file's size, in every text format.

python -m benchmarks.reading [--megabytes 2.35] [FORMAT ...]
"""

import argparse
import multiprocessing
import resource
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

NODES, SERIES_NODES = 1000, 30
GROWTH = 10


class Form(NamedTuple):
    """A file is `start`, a `node` for each node, `middle`, many a `record`, and `end`."""

    record: str
    start: str = ""
    node: str = ""
    middle: str = ""
    end: str = ""


_SNDLIB_START = "?SNDlib native format; type: network; version: 1.0\nNODES (\n"
_SNDLIB_ENDS = "<source>n{a}</source><target>n{b}</target>"
TOPOLOGIES = {
    "link list": Form(
        "router-{a}.example,router-{b}.example,{value} Mbps,10\n", "from,to,capacity,metric\n"
    ),
    "REPETITA graph": Form(
        "link_from_{a}_to_{b}_of_the_backbone {a} {b} 10 {value} 1\n",
        "NODES {nodes}\nlabel x y\n",
        "n{a} 0 0\n",
        "EDGES {count}\nlabel src dest weight bw delay\n",
    ),
    "GML": Form(
        "  edge [\n    source {a}\n    target {b}\n    capacity {value}\n  ]\n",
        "graph [\n",
        "  node [ id {a} ]\n",
        end="]",
    ),
    "GraphML": Form(
        '<edge source="{a}" target="{b}"><data key="c">{value}</data></edge>\n',
        '<graphml><key id="c" attr.name="capacity"/><graph>',
        '<node id="{a}"/>\n',
        end="</graph></graphml>",
    ),
    "node-link JSON": Form(
        ', {{"source": {a}, "target": {b}, "capacity": {value}}}',
        '{{"nodes": [{{"id": "spare"}}',
        ', {{"id": {a}}}',
        '], "edges": [{{"source": 0, "target": 1, "capacity": 1}}',
        "]}}",
    ),
    "SNDlib native": Form(
        "  L ( n{a} n{b} ) {value} 0.00 1.00 0.00 ( 40.00 1.00 )\n",
        _SNDLIB_START,
        "  n{a} ( 0 0 )\n",
        ")\nLINKS (\n",
        ")\n",
    ),
    "SNDlib XML": Form(
        f"<link>{_SNDLIB_ENDS}<preInstalledModule><capacity>{{value}}</capacity>"
        "</preInstalledModule></link>\n",
        "<network><networkStructure><nodes>",
        '<node id="n{a}"/>\n',
        "</nodes><links>",
        "</links></networkStructure></network>",
    ),
}
TRAFFIC = {
    "REPETITA demands": Form("demand {a} {b} {value}\n", "DEMANDS {count}\nlabel src dest bw\n"),
    "long table": Form("{time},{a},{b},{value}\n", "time,source,destination,volume\n"),
    "semicolon table": Form("{time};{a};{b};{value},5\n", "time;source;destination;volume\n"),
    "matrix rows": Form(",".join(["{value}"] * SERIES_NODES) + "\n"),
    "flattened matrices": Form(" ".join(["{value}"] * SERIES_NODES**2) + "\n"),
    "ROADEF traffic": Form(
        ', {{"s": {a}, "t": {b}, "v": [{value}, {value}]}}',
        '{{"demands": [{{"s": 0, "t": 1, "v": [1, 1]}}',
        end="]}}",
    ),
}


def write(path: Path, name: str, size: float) -> None:
    form, nodes = (TOPOLOGIES | TRAFFIC)[name], NODES if name in TOPOLOGIES else SERIES_NODES

    def record(index: int) -> str:
        matrix, pair = divmod(index, nodes * (nodes - 1))
        step, a = divmod(pair, nodes)
        value = 10_000 + index * 7919 % 90_000
        return form.record.format(a=a, b=(a + step + 1) % nodes, value=value, time=10**9 + matrix)

    count = int(size / len(record(nodes // 2)))
    count -= count % SERIES_NODES  # whole matrices
    with path.open("w") as file:
        file.write(form.start.format(nodes=nodes, count=count))
        file.writelines(form.node.format(a=node) for node in range(nodes))
        file.write(form.middle.format(count=count))
        file.writelines(map(record, range(count)))
        file.write(form.end.format())


def measure(path: Path, name: str) -> tuple[float, float]:
    """Processor seconds, and the megabytes by which the peak memory rose."""
    import numpy as np

    from enero.inputs.sources import as_series, as_topology

    mesh = as_topology(np.ones((SERIES_NODES, SERIES_NODES)))
    started, before = time.process_time(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    as_topology(path) if name in TOPOLOGIES else as_series(path, mesh)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return time.process_time() - started, (peak - before) / 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("formats", nargs="*", default=[*TOPOLOGIES, *TRAFFIC])
    parser.add_argument("--megabytes", type=float, default=2.35, help="of the smaller file")
    arguments = parser.parse_args()
    print("| Format | File, MB | Seconds | Memory, MB | Size × | Time × | Memory × |")
    print("|---" * 7 + "|")
    # A new process for each file, since peak memory never falls.
    pool = multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1)
    with pool, tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "input"
        for name in arguments.formats:
            runs = []
            for scale in (1, GROWTH):
                write(path, name, arguments.megabytes * 1e6 * scale)
                runs.append((path.stat().st_size / 1e6, *pool.apply(measure, (path, name))))
            ratios = [large / small for small, large in zip(*runs, strict=True)]
            print(f"| {name} |", *(f"{each:.1f} |" for each in (*runs[1], *ratios)), flush=True)


if __name__ == "__main__":
    main()
