import json
import re
from pathlib import Path

from enero import export_plan
from enero.cli.output import show
from enero.export import vendors
from tests.helpers import ROOT

INVENTORY = (ROOT / "examples/inventory.yaml").read_text()
WITH_PREFIXES = INVENTORY.replace(
    "sid_index: 1}", "sid_index: 1, prefixes: [198.51.100.0/28]}"
).replace("sid_index: 4}", "sid_index: 4, prefixes: [198.51.100.48/28]}")
VENDORS = ["frr", "iosxr", "junos"]  # with MPLS
TUNNELS = [("London", "Lyon", "Milan", "Paris"), ("London", "Lyon", "Berlin")]
ODD_NAMES = [
    *["<script>", "=1+1", "../x", 'a"b', "it's", "!", "#", "*/", "what?", "{{ 7 }}", "<<", "~"],
    *[
        "x\nend\nreload",
        "x\rreload",
        "x\u2028reload",
        "x; reload",
        "\t",
        " a ",
        "",
        "Genève",
        "東京",
    ],
    *["\U0001f30d", "n" * 2000, "n" * 2001, "a.b", "a_b", "A-B", "a b", "007", "7", "NO", "1e3"],
]


def write_plan(tunnels=TUNNELS, removed=None, **more):
    def listed(group):
        return [{"source": a, "destination": b, "via": via} for a, *via, b in group]

    changes = removed and {"add": [], "change": [], "remove": listed(removed)}
    plan = {"format": 1, "tunnels": listed(tunnels), "changes": changes, **more}
    Path("plan.json").write_text(json.dumps(plan))
    return Path("plan.json")


def exported(vendor="frr", inventory=INVENTORY, plan=None, folder="out"):
    """Every file of the folder afterwards, by its path there. S-BFD is on where it exists."""
    Path("inventory.yaml").write_text(inventory)
    liveness = vendors.VENDORS[vendor].has_liveness
    options = {"inventory": "inventory.yaml", "output": folder, "liveness": liveness}
    show(export_plan(plan or write_plan(), to=vendor, **options))
    files = [path for path in Path(folder).rglob("*") if path.is_file()]
    return {path.relative_to(folder).as_posix(): path.read_text() for path in files}


def of_head_ends(files):
    """Without what other routers need first."""
    return {name: text for name, text in files.items() if not re.search(r"\.(sid|sbfd)\.", name)}


def exported_ring(vendor, names):
    """Each node has a tunnel by the next to the one after. The inventory is a filled template."""
    plan = write_plan(zip(names, names[1:] + names[:1], names[2:] + names[:2], strict=True))
    export_plan(plan, template=Path("blank.yaml"))
    nodes = Path("blank.yaml").read_text().partition("\nnodes:")[2]
    for number in range(1, len(names) + 1):
        nodes = nodes.replace("loopback:\n", f"loopback: 192.0.2.{number}\n", 1)
        nodes = nodes.replace("sid_index:\n", f"sid_index: {number}\n", 1)
    return exported(vendor, INVENTORY.partition("nodes:")[0] + "nodes:" + nodes, plan)


def commands(text):
    return [line.strip() for line in text.splitlines() if line.strip()[0] not in "!#"]
