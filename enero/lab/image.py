"""The guest's kernel and files. They come from Debian's packages, once, and need no root."""

import os
import re
import shutil
import subprocess
import tempfile
import zlib
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from enero.export import values
from enero.support.activity import doing
from enero.support.errors import InputError

_PACKAGES = "frr,iproute2,busybox,python3,linux-image-amd64"
_PROGRAMS = {"qemu-system-x86_64": "qemu-system-x86", "mmdebstrap": "mmdebstrap", "cpio": "cpio"}
MODULES = (
    *("virtio_pci", "virtio_console", "veth", "dummy", "tun", "mpls_router", "mpls_iptunnel"),
    *("sch_ingress", "cls_u32", "act_pedit"),
)
# The guest holds its files in memory, so it gets only those that it uses.
_UNUSED = re.compile(r"boot/|usr/share/|var/|.*/(gconv|perl-base|systemd|udev|firmware)/")
_MODULE = re.compile(r".*/([\w-]+)\.ko(\.xz)?")


class Image(NamedTuple):
    kernel: Path
    files: Path  # an initramfs
    frr: str  # its version
    linux: str

    @property
    def frr_version(self) -> tuple[int, int]:
        return values.version(self.frr)


def guest_image(debian: str) -> Image:
    """`debian` names a release, which decides the versions of FRR and Linux."""
    if not re.fullmatch("[a-z]+", debian):
        raise InputError(f"--debian: {debian!r:.60} is no release. Give a name such as trixie.")
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "enero", "lab")
    # Another enero may need other files.
    home = cache / f"{debian}-{zlib.crc32(Path(__file__).read_bytes()):08x}"
    needed = [x for x in _PROGRAMS if x != "mmdebstrap" or not home.exists()]
    if missing := [_PROGRAMS[name] for name in needed if not shutil.which(name)]:
        raise InputError(
            f"A lab needs {' and '.join(missing)}. On Debian or Ubuntu: sudo apt install "
            + " ".join(_PROGRAMS.values())
        )
    if not home.exists():
        doing(f"Fetching the lab's routers from Debian {debian}, which is needed only once")
        cache.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache) as folder:
            _build(debian, Path(folder, "root"), made := Path(folder, "made"))
            with suppress(OSError):  # another lab was quicker
                made.rename(home)
    return Image(home / "kernel", home / "files.cpio", *(home / "versions").read_text().split())


def archive(folder: Path, names: list[str]) -> bytes:
    command = ["cpio", "--create", "--null", "--quiet", "--format=newc", "--owner=0:0"]
    listing = "\0".join(names).encode()
    return subprocess.run(
        command, input=listing, cwd=folder, capture_output=True, check=True
    ).stdout


def _build(debian: str, root: Path, made: Path) -> None:
    # Packages are only unpacked, so none of their scripts runs on this machine.
    command = ["mmdebstrap", "--mode=chrootless", "--variant=extract", "--architectures=amd64"]
    command += [f"--include={_PACKAGES}", debian, str(root)]
    if (done := subprocess.run(command, capture_output=True, text=True)).returncode:
        cause = next((x for x in done.stderr.splitlines() if x.startswith("E: ")), done.stderr)
        raise InputError(f"Debian {debian} could not be fetched. mmdebstrap says: {cause}")
    for name in ("bin", "sbin", "lib", "lib64"):
        if not (root / name).exists():
            (root / name).symlink_to(f"usr/{name}")
    names = sorted(path.relative_to(root).as_posix() for path in root.rglob("*"))
    wanted = {*MODULES, "ip_tunnel", "virtio", "virtio_ring"}
    wanted |= {"virtio_pci_modern_dev", "virtio_pci_legacy_dev"}
    kept = [
        name
        for name in names
        if not _UNUSED.match(name) and (not (x := _MODULE.fullmatch(name)) or x[1] in wanted)
    ]
    made.mkdir()
    (made / "files.cpio").write_bytes(archive(root, kept))
    next(x for x in root.rglob("vmlinuz*") if not x.is_symlink()).replace(made / "kernel")
    frr = re.search(rb"FRR \(version ([^ )]+)\)", (root / "usr/bin/vtysh").read_bytes())
    linux = next(root.glob("lib/modules/*")).name
    assert frr
    (made / "versions").write_text(f"{frr[1].decode()} {linux}")
