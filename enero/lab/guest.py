"""Runs in the guest, with only the standard library, and does what the host asks of its routers.

Each router is a network namespace. Traffic enters by its interface `senders`, and what reaches it
leaves by `hosts`.
"""

import ctypes
import fcntl
import json
import os
import random
import select
import socket
import struct
import subprocess
import threading
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

_TUNSETIFF, _TUN_WITH_NO_PREFIX, _OWN_HOSTNAME = 0x400454CA, 0x1001, 0x4000000
# Netlink's groups for links, for IPv4, IPv6 and MPLS routes, and for next hops.
_CHANGES = sum(1 << group - 1 for group in (1, 7, 11, 27, 32))
_FLOWS, _FIRST_PROTOCOL = 2**16, 200  # unassigned, so that no checksum is due
_IDLE = 0.5  # of the processors' time, in a second with no work but hellos
_FILES = {  # which Debian's packages would make as they are installed
    "passwd": "root:x:0:0::/:\nfrr:x:9:9::/:\n",
    "group": "root:x:0:\nfrr:x:9:\nfrrvty:x:8:frr\n",
    "pam.d/frr": "auth sufficient pam_rootok.so\naccount sufficient pam_rootok.so\n",
    "pam.d/other": "",
}


class Guest:
    def __init__(self) -> None:
        self._spaces: dict[str, int] = {}
        self._senders: dict[str, int] = {}
        self._daemons: dict[str, subprocess.Popen[bytes]] = {}
        self._watches: list[socket.socket] = []
        self._packets: dict[tuple[str, str], list[bytes]] = {}
        self._libc = ctypes.CDLL(None)
        for name, text in _FILES.items():
            Path("/etc", name).write_text(text)
        for folder in ("/run/frr", "/var/lib/frr", "/var/tmp/frr"):
            os.chown(folder, 9, 9)
        Path("/proc/sys/net/core/netdev_max_backlog").write_text("1000000")

    def create(self, routers: list[str], settings: dict[str, int]) -> None:
        for name in routers:
            subprocess.run(["ip", "netns", "add", name], check=True)
            Path("/etc/frr", name).mkdir()
            Path("/etc/frr", name, "vtysh.conf").touch()
            self._spaces[name] = os.open(f"/run/netns/{name}", os.O_RDONLY)
        for name in routers:
            self._enter(name)
            for key, value in settings.items():
                Path("/proc/sys/net", key).write_text(str(value))
            self._senders[name] = tun = os.open("/dev/net/tun", os.O_RDWR)
            fcntl.ioctl(tun, _TUNSETIFF, struct.pack("16sH", b"senders", _TUN_WITH_NO_PREFIX))
            self._watches.append(watch := socket.socket(socket.AF_NETLINK, socket.SOCK_RAW))
            watch.bind((0, _CHANGES))
            watch.setblocking(False)

    def start(self, daemons: dict[str, list[str]], hostnames: dict[str, str]) -> None:
        def start_all(router: str) -> None:
            self._enter(router)
            self._libc.unshare(_OWN_HOSTNAME)
            socket.sethostname(hostnames[router])
            for daemon in daemons[router]:
                command = [daemon, "-N", router, "-P", "0", "--log", "stdout"]
                with Path(f"/tmp/{daemon} on {router}").open("wb") as log:
                    process = subprocess.Popen(command, stdout=log, stderr=log)
                self._daemons[f"{daemon} on {router}"] = process
                while not Path(f"/run/frr/{router}/{daemon}.vty").exists():
                    self._require_daemons()
                    time.sleep(0.1)

        with ThreadPoolExecutor(2 * (os.cpu_count() or 1)) as pool:
            list(pool.map(start_all, daemons))

    def run(self, jobs: list[tuple[str, list[str], str]]) -> list[tuple[int, str]]:
        """Each is a router, a command and a text, which FILE in the command stands for."""

        def run_one(number: int) -> tuple[int, str]:
            router, command, text = jobs[number]
            (path := Path(f"/tmp/{number}")).write_bytes(text.encode(errors="surrogateescape"))
            self._enter(router)
            words = [str(path) if word == "FILE" else word for word in command]
            pipes: dict[str, Any] = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
            with turns[router]:  # of two files at once, FRR can drop lines and say nothing
                done = subprocess.run(words, stdin=subprocess.DEVNULL, timeout=120, **pipes)
            return done.returncode, done.stdout.decode(errors="replace")

        turns = {router: threading.Lock() for router in self._spaces}
        with ThreadPoolExecutor(2 * (os.cpu_count() or 1)) as pool:
            return list(pool.map(run_one, range(len(jobs))))

    def settle(self, quiet: float, most: float, sessions: int | None) -> bool:
        """Waits until no route has changed, and no router has been busy, for `quiet` seconds.

        With `sessions`, that many ends of BGP sessions must also be up, with nothing left to send.
        It says whether that came about within the `most` seconds.
        """
        calm = start = time.monotonic()
        while (now := time.monotonic()) < calm + quiet:
            if now > start + most:
                return False
            before = _idle_seconds()
            time.sleep(0.5)
            idle = (_idle_seconds() - before) / (time.monotonic() - now)
            if self._has_changed() or idle < _IDLE or sessions not in (None, self._sessions()):
                calm = time.monotonic()
            self._require_daemons()
        return True

    def send(self, demands: list[tuple[str, str, int]], size: int) -> dict[str, Any]:
        """Each is a router, an address and a number of packets. It answers with the counters."""

        def send_some(part: int) -> NoReturn:
            write = os.write
            try:
                for router, address, packets in demands[part::workers]:
                    tun = self._senders[router]
                    for packet in self._packets[router, address][:packets]:
                        write(tun, packet)
                os._exit(0)
            finally:
                os._exit(1)

        for router, address, packets in demands:
            own = self._packets.setdefault((router, address), [])
            own += _made_packets(router, address, size, range(len(own), packets))
        self._has_changed()
        before, workers = self._counters(), os.cpu_count() or 1
        for child in [os.fork() or send_some(x) for x in range(workers)]:
            if os.waitpid(child, 0)[1]:
                raise OSError("A sender stopped.")
        time.sleep(0.1)
        sent = {
            router: {
                x: [a - b for a, b in zip(own[x], before[router][x], strict=True)] for x in own
            }
            for router, own in self._counters().items()
        }
        return {"sent": sent, "has_changed": self._has_changed()}

    def _enter(self, router: str) -> None:
        """For this thread, and for the processes that it starts."""
        if self._libc.setns(self._spaces[router], 0):
            raise OSError(f"{router} cannot be entered.")

    def _require_daemons(self) -> None:
        for name, process in list(self._daemons.items()):
            if process.poll() is not None:
                last = Path("/tmp", name).read_text(errors="replace")[-1500:]
                raise ChildProcessError(f"FRR's {name} stopped. Its log ends:\n{last}")

    def _has_changed(self) -> bool:
        """Since it was last asked."""
        for watch in (ready := select.select(self._watches, [], [], 0)[0]):
            while select.select([watch], [], [], 0)[0]:
                with suppress(OSError):  # more changes than its buffer holds
                    watch.recv(1)
        return bool(ready)

    def _sessions(self) -> int:
        count = 0
        for router in self._spaces:
            self._enter(router)
            for table in ("tcp", "tcp6"):
                rows = map(str.split, Path("/proc/thread-self/net", table).read_text().splitlines())
                count += sum(row[3:5] == ["01", "00000000:00000000"] for row in rows)
        return count

    def _counters(self) -> dict[str, dict[str, list[int]]]:
        """The bytes and the packets that each interface has sent."""
        found = {}
        for router in self._spaces:
            self._enter(router)
            lines = Path("/proc/thread-self/net/dev").read_text().splitlines()[2:]
            rows = (line.replace(":", " ").split() for line in lines)
            found[router] = {row[0]: [int(row[9]), int(row[10])] for row in rows}
        return found


def _idle_seconds() -> float:
    return float(Path("/proc/uptime").read_text().split()[1]) / (os.cpu_count() or 1)


def _made_packets(router: str, address: str, size: int, numbers: range) -> list[bytes]:
    """Each is a flow of its own, by its router's protocol and the last 16 bits of its source."""
    protocol = _FIRST_PROTOCOL + int(router[1:])
    start = random.Random(router + address).randrange(_FLOWS)
    flows = ((start + number) % _FLOWS for number in numbers)
    if ":" in address:
        head = struct.pack("!IHBBIQH", 6 << 28, size - 40, protocol, 64, 0x20010002, 1 << 32, 0)
        tail = socket.inet_pton(socket.AF_INET6, address) + bytes(size - 40)
        return [head + flow.to_bytes(2) + tail for flow in flows]
    # Its ID is the complement of its flow, so that all have one checksum.
    head, source = struct.pack("!HH", 0x4500, size), bytes([198, 19])
    middle, tail = struct.pack("!HBB", 0x4000, 64, protocol), socket.inet_aton(address)
    total = sum(struct.unpack("!7H", head + middle + source + tail))
    middle += (-total % 0xFFFF).to_bytes(2) + source
    tail += bytes(size - 20)
    return [head + (x ^ 0xFFFF).to_bytes(2) + middle + x.to_bytes(2) + tail for x in flows]


def main() -> None:
    port = os.open(next(Path("/dev").glob("vport*")), os.O_RDWR)
    with os.fdopen(port, "rb") as requests, os.fdopen(os.dup(port), "wb") as answers:
        guest, answer = Guest(), [None, ""]
        while True:
            answers.write(json.dumps(answer).encode() + b"\n")
            answers.flush()
            if not (line := requests.readline()):  # the host is gone
                return
            job, arguments = json.loads(line)
            try:
                answer = [getattr(guest, job)(**arguments), ""]
            except ChildProcessError as error:
                answer = [None, str(error)]
            except Exception:
                answer = [None, traceback.format_exc()]


if __name__ == "__main__":
    main()
