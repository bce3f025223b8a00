"""Networks and plans for the lab, as a user's files in the current folder."""

import json
import random
from itertools import combinations, pairwise, permutations
from pathlib import Path

import enero
from tests.helpers import find_program

FILES = "links.csv", "traffic.csv", "plan.json"


def require_lab():
    for program in ("qemu-system-x86_64", "mmdebstrap", "cpio"):
        find_program(program)


def write_case(links, demands, plan, inventory):
    """A link is its ends, Gbit/s and metric. Its two directions get the numbers 2n and 2n + 1."""
    rows = [(*ends, f"{speed}G", x) for a, b, speed, x in links for ends in ((a, b), (b, a))]
    lines = ["source,destination,capacity,metric", *(",".join(map(str, row)) for row in rows)]
    Path("links.csv").write_text("\n".join(lines))
    lines = [f"{source},{end},{volume}" for (source, end), volume in demands.items()]
    Path("traffic.csv").write_text("\n".join(["source,destination,volume (Gbps)", *lines]))
    listed = [{"source": row[0], "destination": row[1]} for row in rows]
    Path("plan.json").write_text(json.dumps({"format": 2, "links": listed, **plan}))
    Path("inventory.yaml").write_text(json.dumps({"format": 4, **inventory}))


def tunnel(source, *stops, **more):
    via = [x if isinstance(x, str) else {"link": x} for x in stops[:-1]]
    return {"source": source, "destination": stops[-1], "via": via, **more}


def features(seed):
    """Twenty seeds in a row meet each of these several times, and in many combinations."""
    is_ospf = seed % 4 == 3
    every = {"adjacencies": 2, "metrics": 3, "reflector": 5, "srgbs": 5, "deployed": 3}
    found = {name for name, period in every.items() if seed % period == len(name) % period}
    found |= (
        {"ospf"} if is_ospf else {("ipv4", "dual stack", "ipv6", "dual stack", "ipv4")[seed % 5]}
    )
    return found | ({"import policy"} if seed % 3 else set())


def write_random_case(seed):
    """Of the plans that the seed gives, the first that has a safe rollout."""
    rng = random.Random(seed)
    while True:
        write_case(*_random_case(rng, features(seed)))
        if enero.rollout(*FILES, liveness=False).is_safe:
            return


def write_srv6_case(seed):
    """Each tunnel is enero's own, and has one midpoint."""
    rng, wanted = random.Random(seed), {"metrics"} if seed % 2 else {"deployed"}
    while True:
        links, demands, plan, inventory = _random_case(rng, wanted)
        for own in (*plan["tunnels"], *plan.get("deployed", {}).get("tunnels", ())):
            own.pop("name", None)
            del own["via"][1:]
        nodes = {
            x: {"locator": f"fcbb:bb00:{rng.getrandbits(15):x}::/48"} for x in inventory["nodes"]
        }
        write_case(links, demands, plan, {"nodes": nodes})
        if enero.rollout(*FILES, liveness=False).is_safe:
            return


def _random_case(rng, wanted):
    names = rng.sample("abcdefgh", 8 if "srgbs" in wanted else rng.choice((6, 7)))
    pairs = [*pairwise([*names, names[0]]), *rng.sample(list(combinations(names, 2)), 4)]
    links = [(*ends, rng.choice((10, 10, 20)), rng.choice((10, 10, 20, 30))) for ends in pairs]
    if "ospf" not in wanted:  # FRR's IS-IS mixes up the metrics of parallel links
        metrics = {frozenset(link[:2]): link[3] for link in links}
        links = [(*link[:3], metrics[frozenset(link[:2])]) for link in links]
    directed = [ends for pair in pairs for ends in (pair, pair[::-1])]
    heads = rng.sample(names, 1 if "srgbs" in wanted else 2)
    steered = rng.sample([x for x in permutations(names, 2) if x[0] in heads], 4)
    demands = {x: rng.uniform(0.05, 0.3) for x in permutations(names, 2) if rng.random() < 0.6}
    demands |= {ends: rng.uniform(0.4, 0.9) for ends in steered}

    def route(source, end, has_adjacency=False, **more):
        others = [x for x in names if x not in (source, end)]
        usable = [at for at, (a, b) in enumerate(directed) if end != a != source != b]
        via = [rng.choice(usable)] if has_adjacency else rng.sample(others, rng.choice((1, 1, 2)))
        return tunnel(source, *via, end, **more)

    plan = {
        "tunnels": [
            route(*x, "adjacencies" in wanted and at < 2) for at, x in enumerate(steered[:3])
        ]
    }
    if "deployed" in wanted:  # one is changed, one is removed, and one is not enero's
        changed, removed, theirs = route(*steered[0]), route(*steered[3]), plan["tunnels"][2]
        theirs |= {"name": "theirs"}
        plan["deployed"] = {"tunnels": [changed, removed, theirs]}
        plan["changes"] = {
            "add": plan["tunnels"][1:2],
            "change": plan["tunnels"][:1],
            "remove": [removed],
        }
    if "metrics" in wanted:
        at = rng.choice([x for x, ends in enumerate(pairs) if directed.count(ends) == 1])
        before, after = links[at][3], rng.choice([x for x in (10, 20, 30, 40) if x != links[at][3]])
        plan["metric_changes"] = [
            dict(
                zip(("source", "destination"), directed[x], strict=True),
                link=x,
                before=before,
                after=after,
            )
            for x in (2 * at, 2 * at + 1)
        ]
    return links, demands, plan, _random_inventory(rng, wanted, names, heads, directed)


def _random_inventory(rng, wanted, names, heads, directed):
    nodes = {
        name: {"sid_index": index}
        for name, index in zip(names, rng.sample(range(1, 99), 8), strict=False)
    }
    near = {*heads, *(far for start, far in directed if start in heads)}
    for number, (name, node) in enumerate(nodes.items(), start=1):
        node["loopback"] = f"2001:db8::{number}" if "ipv6" in wanted else f"192.0.2.{number}"
        node |= {"loopback6": f"2001:db8::{number}"} if "dual stack" in wanted else {}
        if "srgbs" in wanted and name not in near:
            node["srgb"] = [start := 20_000 + 1000 * number, start + 999]
    if "reflector" in wanted:
        nodes[next(x for x in names if x not in heads)]["route_reflector"] = True
    top = {"igp": "ospf" if "ospf" in wanted else "isis", "srgb": [16000, 23999]}
    if "import policy" in wanted:
        top |= {"import_policy": "IN", "free_sequence": 1}
        top |= {"import_policy6": "IN6"} if "dual stack" in wanted else {}
    return top | {"nodes": nodes}
