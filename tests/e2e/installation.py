"""What must work in an installed auger, however it got there. tests/packages uses this too."""
import contextlib
import json
import os
import platform
import re
import shutil
import tempfile
from pathlib import Path

from harness import PROJECT, SYSTEM_PYTHON, run

VERSION = (PROJECT / "CMakeLists.txt").read_text().split("auger VERSION ")[1].split()[0]
DEBIAN_NAMES = {"x86_64": "amd64", "aarch64": "arm64"}
TARBALLS = {name: f"auger-{VERSION}-linux-{name}.tar.gz" for name in DEBIAN_NAMES}
DEBS = {name: f"auger_{VERSION}_{debian}.deb" for name, debian in DEBIAN_NAMES.items()}
MACHINE = platform.machine()
TARBALL, DEB = TARBALLS[MACHINE], DEBS[MACHINE]
WHEEL = f"auger_labels-{VERSION}-py3-none-any.whl"


@contextlib.contextmanager
def public_folder():
    """Outside the checkout, and open to an ordinary user, which pytest's own folders are not."""
    with tempfile.TemporaryDirectory(prefix="auger-test-") as name:
        os.chmod(name, 0o777)
        yield Path(name)


def as_user(*argv, **how):
    user = {"user": 65534, "group": 65534, "extra_groups": []} if os.geteuid() == 0 else {}
    return run(*argv, **user, **how)


def unpack_tarball(tarball, folder):
    """Returns the prefix, which is not where it was unpacked."""
    as_user("tar", "-xf", shutil.copy(tarball, folder), cwd=folder)
    return (folder / tarball.name.removesuffix(".tar.gz")).rename(folder / "my tools é")


def dpkg(folder, *arguments):
    """dpkg in a root of its own, whose only other package is this machine's libc."""
    root = folder / "root"
    if not root.exists():
        (root / "var/lib/dpkg").mkdir(parents=True)
        architecture = DEBIAN_NAMES[MACHINE]
        libc = run("dpkg-query", "-W", "-f", "${Version}", f"libc6:{architecture}").stdout
        (root / "var/lib/dpkg/status").write_text(
            f"Package: libc6\nStatus: install ok installed\nArchitecture: {architecture}\n"
            f"Version: {libc}\nMaintainer: none\nDescription: libc\n")
    run("dpkg", f"--root={root}", f"--log={folder}/dpkg.log", "--force-not-root",
        "--force-script-chrootless", *arguments, env={"PATH": "/usr/sbin:/usr/bin:/sbin:/bin"})
    return root / "usr"


def assert_does_the_main_job(prefix, folder, python=SYSTEM_PYTHON):
    """The demo, as an ordinary user: Python and C++ in one stack, a finding, and the page.
    Then what takes other files: the catalogue, the decoder and the agent for memory."""
    def auger(*arguments):
        return as_user(prefix / "bin/auger", *arguments, cwd=folder)

    shutil.copy(PROJECT / "examples/particles.py", folder)
    run("g++", "-O2", "-g", "-shared", "-fPIC", "-o", folder / "libforces.so",
        shutil.copy(PROJECT / "examples/forces.cc", folder))
    assert auger("--version").stdout.startswith(f"auger {VERSION}\nstream format ")
    recorded = auger(python, "particles.py", "./libforces.so", 200)
    assert recorded.stdout.startswith("after 200 steps")
    assert "landscape" in recorded.stderr and "Can I believe the shares?" in recorded.stderr
    table = json.loads(auger("top", "--format", "json").stdout)
    assert table["complete_pct"] > 95
    assert re.search(r";main \(particles.py.*;simulate;.*;landscape \(",
                     auger("export", "folded").stdout)
    auger("view", "--no-open", "-o", "page.html")
    assert "== preact ==" in (folder / "page.html").read_text()
    assert "set(" in auger("explain", "--rule", "list-search").stdout
    assert auger("loops", "--focus", "simulate", "--format", "csv").stdout.count("forces.cc")
    assert re.search(r"\| f?div", auger("source", "simulate", "--asm").stdout)
    auger("record", "--memory", python, "-c", "kept = b'x' * 40_000_000")
    rows = json.loads(auger("top", "--metric", "peak", "--format", "json").stdout)["rows"]
    assert max(row["total"] for row in rows if row["function"] == "<module>") > 39e6
