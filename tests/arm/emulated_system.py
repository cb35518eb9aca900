"""Boots a real arm64 kernel under QEMU, with no network, and records there as an ordinary user."""
import base64
import io
import re
import shutil
import subprocess
import tarfile

from cross import BUILD, ROOT
from harness import run

INIT = """#!/bin/busybox sh
/bin/busybox --install -s /bin
export PATH=/auger/bin:/usr/bin:/bin
mkdir -p /proc /dev /tmp /etc /out
mount -t proc proc /proc
mount -t devtmpfs dev /dev
mkdir /dev/shm
chmod 1777 /tmp /out /programs /dev/shm
chmod 755 /
ulimit -f 65536
echo user:x:1000:1000::/tmp:/bin/sh > /etc/passwd
echo 2 > /proc/sys/kernel/perf_event_paranoid
for job in /jobs/*; do
    name=${job##*/}
    su user -c "cd /programs; PATH=$PATH RESULT=/out/$name timeout -s KILL 120 sh $job" \\
        >/out/$name.out 2>/out/$name.err
    echo $? > /out/$name.status
    echo "done: $name, status $(cat /out/$name.status), at $(cut -d" " -f1 /proc/uptime) s"
done
echo RESULTS; tar -C /out -cz . | base64; echo END
poweroff -f
"""
PARTS = ["bin/busybox", "lib/ld-linux-aarch64.so.1", "lib/aarch64-linux-gnu", "usr/bin/python3",
         "usr/lib/aarch64-linux-gnu", "usr/lib/python3"]


def make_root(root):
    parts = [*(ROOT / part for part in PARTS), *ROOT.glob("usr/[bl]i[bn]/python3.*")]
    for source in parts:
        target = root / source.relative_to(ROOT)
        target.parent.mkdir(parents=True, exist_ok=True)
        if source.is_dir():
            shutil.copytree(source, target, symlinks=True,
                            ignore=shutil.ignore_patterns("*.a", "gconv", "perl*", "tests"))
        else:
            shutil.copy(source, target, follow_symlinks=False)
    run("cmake", "--install", BUILD, "--prefix", root / "auger")
    (root / "init").write_text(INIT)
    (root / "init").chmod(0o755)


def boot(folder, kernel, cpu, programs, jobs):
    """Runs each of {name: shell command} in `programs`. Returns the folder of what they left."""
    root = folder / "root"
    make_root(root)
    shutil.copytree(programs, root / "programs")
    (root / "jobs").mkdir()
    for name, command in jobs.items():
        (root / "jobs" / name).write_text(command)
    run("sh", "-c", "find . | cpio --quiet -o -H newc -R 0:0 > ../initramfs", cwd=root)
    [*_, image] = sorted(ROOT.glob(f"boot/vmlinuz-*-{kernel}"))
    # The clock counts instructions, so that a busy host costs the guest no timer signals.
    subprocess.run(["qemu-system-aarch64", "-M", "virt", "-cpu", cpu, "-smp", "2", "-m", "2048",
                    "-icount", "shift=3,sleep=off",
                    "-nic", "none", "-display", "none", "-no-reboot", "-kernel", image,
                    "-serial", f"file:{folder}/console", "-initrd", folder / "initramfs",
                    "-append", "console=ttyAMA0 quiet panic=-1 transparent_hugepage=madvise"],
                   check=True, timeout=3600)
    console = (folder / "console").read_text(errors="replace")
    results = re.search(r"^RESULTS$(.*)^END$", console, re.M | re.S)
    assert results, console
    with tarfile.open(fileobj=io.BytesIO(base64.b64decode(results[1]))) as archive:
        archive.extractall(folder / "out")
    return folder / "out"
