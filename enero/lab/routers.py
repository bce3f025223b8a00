"""A lab's running routers: they take files, lose links, and count what crosses them."""

import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from enero.export.lab_network import LabNetwork, Node
from enero.export.srv6 import container
from enero.export.values import Address, Prefix
from enero.lab.hashing import scrambling
from enero.lab.image import Image
from enero.lab.machine import LabError, Machine, virtual_machine
from enero.support.activity import doing

_QUIET_SECONDS, _MOST_SECONDS = 2.5, 180  # the routers' longest timer is a second
_ETHERNET_BYTES = 14
_NEIGHBOURS = {
    "isis": ("show isis neighbor", "  Up  "),
    "ospf": ("show ip ospf neighbor", " Full/"),
}
_SETTINGS = {
    "mpls/platform_labels": 2**20 - 1,
    **{f"ipv6/conf/{x}/accept_dad": 0 for x in ("all", "default")},
    "ipv6/conf/default/keep_addr_on_down": 1,
    "ipv6/seg6_flowlabel": 1,
}


class Counters(NamedTuple):
    packets: np.ndarray  # [link]
    bytes: np.ndarray  # [link], without Ethernet's
    arrived: np.ndarray  # [node]: packets
    has_changed: bool  # some route did, while they were counted


class Routers:
    def __init__(self, machine: Machine, network: LabNetwork) -> None:
        self.machine, self.network, self.down = machine, network, frozenset[int]()
        self._ends = {each.link: (x, each) for x in network.nodes for each in x.interfaces}
        self._meeting = set(range(len(network.nodes)))  # whose adjacencies may be yet to come up

    def run(self, jobs: Sequence[tuple[Node, Sequence[str], str]]) -> list[tuple[int, str]]:
        """Each command's status and output. FILE in a command stands for the text beside it."""
        return self.machine.ask("run", jobs=[(_space(node), *rest) for node, *rest in jobs])

    def show(self, node: Node, command: str) -> str:
        return self.run([_vtysh(node, f"show {command}")])[0][1]

    def load(self, files: Sequence[tuple[Node, str]], is_own: bool = False) -> list[str]:
        """For each, what its router said if it refused a line, or else nothing.

        The lab's own files are FRR's. Under SRv6, an export's are for a shell.
        """

        def command(space: str) -> list[str]:
            if is_own or not self.network.is_srv6:
                return ["vtysh", "-N", space, "-f", "FILE"]
            return ["sh", "-c", f'vtysh() {{ command vtysh -N {space} "$@"; }}; . "$0"', "FILE"]

        done = self.run([(node, command(_space(node)), text) for node, text in files])
        return [(said.strip() or f"Status {status}.") if status else "" for status, said in done]

    def prepare(self, files: Sequence[tuple[Node, str]], is_own: bool = True) -> None:
        """Loads what is no part of the test."""
        for (node, _), said in zip(files, self.load(files, is_own), strict=True):
            if said:
                raise LabError(f"The lab's router {node.router.label!r} did not start: {said}")

    def fail(self, links: Collection[int]) -> None:
        """These links go down, and all others come up."""
        lines: dict[int, list[str]] = {}
        for link in self.down.symmetric_difference(links):
            node, interface = self._ends[link]
            state = "down" if link in links else "up"
            lines.setdefault(node.number - 1, []).append(f"link set dev {interface.name} {state}")
        self._batch("ip", lines)
        self._meeting |= {self._ends[link][0].number - 1 for link in self.down.difference(links)}
        self.down = frozenset(links)

    def end_sessions(self, distances: np.ndarray) -> None:
        """As BGP's hold timer would, between routers that have no path to each other."""
        nodes, jobs = self.network.nodes, []
        for node, own in zip(nodes, distances, strict=True):
            lost = {
                x.router.loopback
                for at in np.flatnonzero(np.isinf(own))
                for x in nodes[at].families
            }
            if peers := [x for family in node.families for x in family.peers if x in lost]:
                jobs.append(_vtysh(node, *(f"clear bgp {peer}" for peer in peers)))
        self.run(jobs)

    def settle(self, quiet: float = _QUIET_SECONDS) -> None:
        """Until the routers have converged. With links down, some BGP sessions may never."""
        latest = time.monotonic() + _MOST_SECONDS
        while self._meeting and time.monotonic() < latest:
            self._meeting = self._lacking_neighbours()
        sessions = sum(len(x.peers) for node in self.network.nodes for x in node.families)
        waiting = {"quiet": quiet, "most": latest - time.monotonic()}
        if not self.machine.ask("settle", sessions=None if self.down else sessions, **waiting):
            raise LabError(f"The lab's routers did not converge in {_MOST_SECONDS} s.")

    def send(self, packets: np.ndarray, size: int) -> Counters:
        """`packets` is [source, destination]. A demand is split evenly between IPv4 and IPv6."""
        nodes, demands = self.network.nodes, []
        for source, destination in np.argwhere(packets):
            hosts, count = _hosts(nodes[destination]), int(packets[source, destination])
            for at, host in enumerate(hosts):
                demands.append((_space(nodes[source]), str(host), (count + at) // len(hosts)))
        answer = self.machine.ask("send", demands=demands, size=size)
        ends = (self._ends[link] for link in range(len(self._ends)))
        octets, sent = np.array([answer["sent"][_space(x)][each.name] for x, each in ends]).T
        arrived = np.array([answer["sent"][_space(x)]["hosts"][1] for x in nodes])
        return Counters(sent, octets - _ETHERNET_BYTES * sent, arrived, answer["has_changed"])

    def start(self, head_ends: Collection[int], adjacencies: Collection[int]) -> None:
        nodes = self.network.nodes
        self.machine.ask("create", routers=list(map(_space, nodes)), settings=_SETTINGS)
        wires: dict[int, list[str]] = {}
        for (one, here), (other, there) in self.network.wires:
            peer = f"peer name {there.name} netns {_space(other)}"
            wires.setdefault(one.number - 1, []).append(
                f"link add name {here.name} type veth {peer}"
            )
        self._batch("ip", wires)
        self._batch("ip", dict(enumerate(map(_interface_lines, nodes))))
        if self.network.is_srv6:
            self._batch("ip", {at: _service_lines(x, nodes) for at, x in enumerate(nodes)})
        else:
            self._batch("tc", dict(enumerate(map(_scrambling, nodes))))
        self._require([(node, ["sh", "-e", "FILE"], _own_settings(node)) for node in nodes])
        has_mgmtd = not self.run([(nodes[0], ["which", "mgmtd"], "")])[0][0]
        daemons = {
            _space(node): ["mgmtd"] * has_mgmtd
            + ["zebra", f"{node.router.igp}d"]
            + ["bgpd"] * bool(node.families[0].peers)
            + ["staticd", "pathd"] * (at in head_ends and not node.is_srv6)
            for at, node in enumerate(nodes)
        }
        self.machine.ask("start", daemons=daemons, hostnames={_space(x): x.hostname for x in nodes})
        self.prepare([(node, node.configuration) for node in nodes])
        self.prepare([(x, x.adjacency_sids) for at, x in enumerate(nodes) if at in adjacencies])

    def _lacking_neighbours(self) -> set[int]:
        nodes = [self.network.nodes[at] for at in sorted(self._meeting)]
        command, state = _NEIGHBOURS[str(nodes[0].router.igp)]
        shown = self.run([_vtysh(x, command) for x in nodes])
        return {
            node.number - 1
            for node, (_, said) in zip(nodes, shown, strict=True)
            if said.count(state) != sum(x.link not in self.down for x in node.interfaces)
        }

    def _batch(self, program: str, lines: dict[int, list[str]]) -> None:
        nodes, command = self.network.nodes, [program, "-batch", "FILE"]
        self._require([(nodes[at], command, "\n".join([*own, ""])) for at, own in lines.items()])

    def _require(self, jobs: Sequence[tuple[Node, Sequence[str], str]]) -> None:
        for status, said in self.run(jobs):
            if status:
                raise LabError(f"The lab could not be wired: {said}")


@contextmanager
def running_routers(
    image: Image,
    network: LabNetwork,
    head_ends: Collection[int] = (),
    adjacencies: Collection[int] = (),
) -> Iterator[Routers]:
    """They have yet to converge. Only those routers run policies, and have adjacency SIDs."""
    doing("Starting the lab's virtual machine")
    with virtual_machine(image) as machine:
        doing(f"Starting {len(network.nodes)} routers")
        (routers := Routers(machine, network)).start(head_ends, adjacencies)
        if image.frr_version < (9, 0):
            routers.settle()
            routers.prepare([(node, _te_metrics(node)) for node in network.nodes])
        yield routers


def _space(node: Node) -> str:
    return f"r{node.number}"


def _vtysh(node: Node, *commands: str) -> tuple[Node, list[str], str]:
    words = [word for command in commands for word in ("-c", command)]
    return node, ["vtysh", "-N", _space(node), *words], ""


def _hosts(node: Node) -> list[Address]:
    def middle(prefix: Prefix) -> Address:
        return prefix[prefix.num_addresses // 2]

    return [middle(family.prefix) for family in node.families if family.prefix]


def _interface_lines(node: Node) -> list[str]:
    names = ("lo", "senders", *(interface.name for interface in node.interfaces))
    lines = ["link add hosts up mtu 9200 type dummy"]
    lines += [f"link set dev {name} up mtu 9200" for name in names]
    return lines + [f"route add {host} dev hosts" for host in _hosts(node)]


def _service_lines(node: Node, nodes: list[Node]) -> list[str]:
    """Its own service SIDs, and a route to every other router's."""
    assert node.router.locator
    lines, own_sid = ["link add sr0 up mtu 9200 type dummy"], node.router.locator[0]
    for other, family in ((x, y) for x in nodes for y in x.families if y.prefix):
        router = other.router
        sid = router.service_sid if family.version == 4 else router.service_sid6
        assert sid
        action = "DX4 nh4 0.0.0.0" if family.version == 4 else "DT6 table 254"
        lines.append(
            f"route replace {sid}/128 encap seg6local action End.{action} dev sr0"
            if other is node
            else f"route add {family.prefix} encap seg6 mode encap.red segs "
            f"{container([own_sid, sid])} dev sr0"
        )
    return lines


def _te_metrics(node: Node) -> str:
    """FRR 8 advertises a link's bandwidth only after a change while its neighbour is up."""
    text = "interface {}\n link-params\n  metric 1\n exit-link-params\nexit\n"
    return "".join(text.format(interface.name) for interface in node.interfaces)


def _scrambling(node: Node) -> list[str]:
    names, versions = [x.name for x in node.interfaces], [x.version for x in node.families]
    return scrambling(node.number, names, versions)


def _own_settings(node: Node) -> str:
    lines = [f"echo 1 > /proc/sys/net/mpls/conf/{x.name}/input" for x in node.interfaces]
    # Before Linux 6.11, all namespaces share one seed for IP.
    return "\n".join(
        [*lines, f"echo {node.number} > /proc/sys/net/ipv4/fib_multipath_hash_seed || :"]
    )
