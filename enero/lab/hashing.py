"""Gives each router an ECMP hash of its own, as hardware routers have.

Linux hashes a labelled packet's labels and addresses with no seed. Two routers in a row would
sort the flows alike, and the second would use only some of its paths. So each router changes the
low 16 bits of a test packet's source as it arrives, by its own constant. It changes an IPv4
packet's ID likewise, which keeps the checksum right. Labels and routes stay as they are.
"""

import random

MOST_HASHED_LABELS = 4  # under a deeper stack, Linux does not look at the addresses


def scrambling(router: int, interfaces: list[str], versions: list[int]) -> list[str]:
    """Lines for `tc -batch`."""
    lines = [f"qdisc add dev {name} ingress_block 1 ingress" for name in interfaces]
    key = random.Random(router).randrange(1, 2**16)

    def flipped(offset: int, bits: int) -> str:
        # pedit keeps the bits that `retain` leaves out, and `invert` flips the others.
        return f"munge offset {offset} u32 invert retain {bits:#x}"

    for depth in range(1, MOST_HASHED_LABELS + 1):
        ip = 4 * depth
        start = f"filter add block 1 protocol mpls_uc prio 1 u32 match u8 1 1 at {ip - 2}"
        if 4 in versions:
            edits = f"{flipped(ip + 4, key << 16)} {flipped(ip + 12, key)}"
            lines += [f"{start} match u16 0xc613 0xffff at {ip + 12} action pedit {edits}"]
        if 6 in versions:
            edits = flipped(ip + 20, key)
            lines += [f"{start} match u32 0x20010002 0xffffffff at {ip + 8} action pedit {edits}"]
    return lines * bool(interfaces)
