"""The packages in build/packages, and builds from source. `make package-test` runs this."""
import hashlib
import os
import re
import shutil
from pathlib import Path

import pytest

from harness import PROJECT, run
from installation import (DEB, DEBS, TARBALL, TARBALLS, VERSION, WHEEL, as_user,
                          assert_does_the_main_job, dpkg, public_folder, unpack_tarball)
from machine import require_installed

PACKAGES = PROJECT / "build/packages"
SOURCE = f"auger-{VERSION}.tar.gz"
BUILD_SECONDS = 1800


@pytest.fixture
def folder():
    with public_folder() as path:
        yield path


def test_every_package_is_there_with_its_checksum():
    sums = dict(line.split()[::-1] for line in (PACKAGES / "SHA256SUMS").read_text().splitlines())
    assert set(sums) == {SOURCE, *TARBALLS.values(), *DEBS.values(), WHEEL,
                         f"auger-{VERSION}-library-sources.tar.gz"}
    for name, expected in sums.items():
        assert hashlib.sha256((PACKAGES / name).read_bytes()).hexdigest() == expected


def test_the_tarball(folder):
    assert_does_the_main_job(unpack_tarball(PACKAGES / TARBALL, folder), folder)


@pytest.mark.parametrize("tarball", TARBALLS.values(), ids=TARBALLS.keys())
def test_a_tarball_needs_only_an_old_glibc_and_names_no_folder_of_the_build(tarball, folder):
    files = [path for path in unpack_tarball(PACKAGES / tarball, folder).rglob("*")
             if path.is_file()]
    assert not [path for path in files if bytes(PROJECT) in path.read_bytes()]
    binaries = [path for path in files if path.read_bytes().startswith(b"\x7fELF")]
    names = {path.name for path in binaries}
    assert {"auger", "libauger.so", "libauger-memory.so", "libcapstone.so.4"} < names
    for binary in binaries:
        headers = run("readelf", "-dVW", binary).stdout
        assert all(name in names or re.match(r"(lib(c|m|dl|pthread|rt)\.so|ld-linux)", name)
                   for name in re.findall(r"Shared library: \[(.*)\]", headers))
        assert re.findall(r"path: \[(.*)\]", headers) == (
            ["$ORIGIN/../lib/auger"] if binary.resolve().name == "auger" else [])
        needed = re.findall(r"Name: GLIBC_2\.(\d+)", headers.partition("Version needs")[2])
        assert needed and max(map(int, needed)) <= 28


def test_the_wheel_profiles_a_cell_with_the_tarball(folder):
    python = PROJECT / "build/libraries/bin/python"
    require_installed(python.exists(), "build/libraries")
    prefix = unpack_tarball(PACKAGES / TARBALL, folder)
    run(python, "-m", "zipfile", "-e", PACKAGES / WHEEL, folder / "site")
    typed = "%load_ext auger\n%%auger\nsum(range(10**7))\n\n\n"
    done = run(python, "-m", "IPython", "--simple-prompt", input=typed, cwd=folder,
               env={"PATH": f"{prefix}/bin:/usr/bin:/bin", "HOME": folder,
                    "PYTHONPATH": folder / "site"})
    assert "Cell 2:2" in done.stdout


def test_the_deb(folder):
    assert run("dpkg-deb", "-f", PACKAGES / DEB, "Depends").stdout == "libc6 (>= 2.28)\n"
    assert "elfutils (= " in run("dpkg-deb", "-f", PACKAGES / DEB, "Built-Using").stdout
    assert_does_the_main_job(dpkg(folder, "--install", PACKAGES / DEB), folder)


def test_a_clone(folder):
    run("git", "clone", "-q", PROJECT.as_uri(), folder / "clone")
    if os.geteuid() == 0:
        run("chown", "-R", "65534:65534", folder / "clone")
    as_user("make", "-C", "clone", "install", "PREFIX=~/.local", cwd=folder,
            env={"HOME": folder, "PATH": "/usr/bin:/bin", "AUGER_NO_INSTALL": "1"},
            timeout=BUILD_SECONDS)
    shutil.rmtree(folder / "clone")
    assert_does_the_main_job(folder / ".local", folder)


def test_the_source_tarball_needs_no_node_esbuild_git_or_network(folder):
    (folder / "bin").mkdir()
    for program in Path("/usr/bin").iterdir():
        if not re.match("node|np[mx]|esbuild|git|sudo|apt", program.name):
            (folder / "bin" / program.name).symlink_to(program)
    as_user("tar", "-xf", shutil.copy(PACKAGES / SOURCE, folder), cwd=folder)
    offline = ["unshare", "--user", "--map-current-user", "--net"]
    if as_user(*offline, "true", cwd=folder, status=None).returncode:
        pytest.skip("a user cannot have a network namespace here")
    # With clang, so that one of the builds is not gcc's.
    as_user(*offline, "make", "-C", f"auger-{VERSION}", "install", f"PREFIX={folder}/prefix",
            cwd=folder, env={"PATH": str(folder / "bin"), "CC": "clang"}, timeout=BUILD_SECONDS)
    shutil.rmtree(folder / f"auger-{VERSION}")
    assert_does_the_main_job(folder / "prefix", folder)
