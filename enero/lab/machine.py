"""QEMU runs the guest, which has no network device and no disk. A serial port carries requests."""

import json
import os
import select
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path
from typing import Any

from enero.lab.image import MODULES, Image, archive
from enero.support.errors import InputError
from enero.support.threads import count_cores

_MEGABYTES, _MOST_CORES, _MOST_SECONDS, _BOOTS = 2048, 4, 900, 3
# With equal addresses in every process, an emulator translates each program only once.
_KERNEL = "console=ttyS0 quiet panic=-1 mitigations=off norandmaps nokaslr init_on_alloc=0 audit=0"
_INIT = """\
#!/bin/busybox sh
export PATH=/usr/sbin:/usr/bin:/sbin:/bin:/usr/lib/frr:/box NO_COLOR=1
/bin/busybox mkdir -p /box /proc /sys /dev /tmp /run/frr /var/lib/frr /var/tmp/frr
/bin/busybox ln -s /run /var/run
/bin/busybox --install -s /box; ln -s busybox /bin/sh
mount -t proc proc /proc; mount -t sysfs sysfs /sys; mount -t devtmpfs dev /dev
depmod; for name in {modules}; do modprobe $name; done
python3 -IS /guest.py
poweroff -f
"""


class LabError(InputError):
    """The lab itself did not work, so it says nothing of the plan."""


class Machine:
    def __init__(self, qemu: "subprocess.Popen[bytes]", log: Path, has_kvm: bool) -> None:
        self._qemu, self._log, self.has_kvm = qemu, log, has_kvm

    def ask(self, job: str, **arguments: Any) -> Any:
        """Calls the method of that name in `guest.py`."""
        assert self._qemu.stdin
        try:
            self._qemu.stdin.write(json.dumps([job, arguments]).encode() + b"\n")
            self._qemu.stdin.flush()
        except BrokenPipeError:
            raise self._stopped() from None
        return self.answer()

    def answer(self) -> Any:
        assert self._qemu.stdout
        is_ready = select.select([self._qemu.stdout], [], [], _MOST_SECONDS)[0]
        if not (line := is_ready and self._qemu.stdout.readline()):
            raise self._stopped()
        result, fault = json.loads(line)
        if fault:
            raise LabError(f"The lab failed: {fault}")
        return result

    def _stopped(self) -> LabError:
        last = " ".join(self._log.read_text(errors="replace").splitlines()[-5:])
        return LabError(f"The lab's virtual machine does not answer. It last said: {last}")


@contextmanager
def virtual_machine(image: Image) -> Iterator[Machine]:
    with tempfile.TemporaryDirectory(prefix="enero-lab-") as name:
        (init := Path(name, "init")).write_text(_INIT.format(modules=" ".join(MODULES)))
        init.chmod(0o755)
        Path(name, "guest.py").write_bytes((files("enero.lab") / "guest.py").read_bytes())
        shutil.copy(image.files, Path(name, "files"))
        with Path(name, "files").open("ab") as initramfs:
            initramfs.write(archive(Path(name), ["init", "guest.py"]))
        # On a busy host, the emulated kernel now and then panics as it boots.
        for left in reversed(range(_BOOTS)):
            with _booted(image, Path(name), _has_kvm()) as machine:
                try:
                    machine.answer()
                except LabError:
                    if left:
                        continue
                    raise
                yield machine
                return


def _has_kvm() -> bool:
    """A virtual host can have the device without the processor's support. No guest boots there."""
    if not os.access("/dev/kvm", os.R_OK | os.W_OK):
        return False
    return bool({"vmx", "svm"} & set(Path("/proc/cpuinfo").read_text().split()))


@contextmanager
def _booted(image: Image, folder: Path, has_kvm: bool) -> Iterator[Machine]:
    command = ["qemu-system-x86_64", "-nodefaults", "-nic", "none", "-display", "none"]
    command += ["-accel", "kvm", "-cpu", "host"] if has_kvm else ["-accel", "tcg"]
    command += ["-m", str(_MEGABYTES), "-smp", str(min(count_cores(), _MOST_CORES)), "-no-reboot"]
    command += ["-kernel", str(image.kernel), "-initrd", "files", "-append", _KERNEL]
    command += ["-chardev", "file,id=log,path=log,append=on", "-serial", "chardev:log"]
    command += ["-chardev", "stdio,id=host,signal=off", "-device", "virtio-serial"]
    command += ["-device", "virtserialport,chardev=host,nr=1"]
    pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with (
        (folder / "log").open("ab") as log,
        subprocess.Popen(command, cwd=folder, stderr=log, **pipes) as qemu,
    ):
        try:
            yield Machine(qemu, folder / "log", has_kvm)
        finally:
            qemu.kill()
