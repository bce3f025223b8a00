"""Run in a head-end's namespace: sends the flows on its input, each wrapped once for a segment.

A segment is a VXLAN packet to a router's loopback. That router unwraps it, and routes what is in
it. Every layer has a random source port, for each router's ECMP hash.
"""

import json
import random
import socket
import struct
import sys

MAC, PORT, DISCARD = "02:00:00:00:00:01", 4789, 9
_FRAME = (
    struct.pack("!II", 1 << 27, 1 << 8)
    + bytes.fromhex(MAC.replace(":", ""))
    + b"\2\0\0\0\0\2\x08\0"
)


def headers(destination, length):
    # With no type of service, the kernel may reuse the route of the packet before.
    fields = 0x45, 0x20, 28 + length, 0, 0, 64, socket.IPPROTO_UDP
    addresses = socket.inet_aton("198.18.0.1") + socket.inet_aton(destination)
    total = sum(struct.unpack("!10H", struct.pack("!BBHHHBBH", *fields, 0) + addresses))
    return _FRAME + struct.pack("!BBHHHBBH", *fields, 0xFFFF - total % 0xFFFF) + addresses


def main():
    seed, flows = json.load(sys.stdin)
    rng, out = random.Random(seed), socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    for stops, count in flows:
        layers, length = [], 0
        for stop in reversed(stops):
            ports = struct.pack("!HHH", PORT if layers else DISCARD, 8 + length, 0)
            layers.insert(0, (headers(stop, length), ports))
            length += len(_FRAME) + 28
        for _ in range(count):
            packet = b"".join(before + rng.randbytes(2) + after for before, after in layers)
            out.sendto(packet, ("127.0.0.1", PORT))


if __name__ == "__main__":
    main()
