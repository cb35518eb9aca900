"""The packages in build/packages, and builds from source. `make package-test` runs this."""
import hashlib
import os
import re
import shutil
from pathlib import Path

import pytest

from harness import PROJECT, run
from installation import (DEB, TARBALL, VERSION, WHEEL, as_user, assert_does_the_main_job, dpkg,
                          public_folder, unpack_tarball)

PACKAGES = PROJECT / "build/packages"
SOURCE = f"auger-{VERSION}.tar.gz"
BUILD_SECONDS = 1800


@pytest.fixture
def folder():
    with public_folder() as path:
        yield path


def test_every_package_is_there_with_its_checksum():
    sums = dict(line.split()[::-1] for line in (PACKAGES / "SHA256SUMS").read_text().splitlines())
    assert set(sums) == {SOURCE, TARBALL, DEB, WHEEL, f"auger-{VERSION}-library-sources.tar.gz"}
    for name, expected in sums.items():
        assert hashlib.sha256((PACKAGES / name).read_bytes()).hexdigest() == expected


def test_the_tarball(folder):
    assert_does_the_main_job(unpack_tarball(PACKAGES / TARBALL, folder), folder)


def test_the_tarball_needs_only_an_old_glibc_and_names_no_folder_of_the_build(folder):
    files = [path for path in unpack_tarball(PACKAGES / TARBALL, folder).rglob("*")
             if path.is_file()]
    assert not [path for path in files if bytes(PROJECT) in path.read_bytes()]
    binaries = [path for path in files if path.read_bytes().startswith(b"\x7fELF")]
    assert {"auger", "libauger.so", "libauger-itt.so"} < {path.name for path in binaries}
    for binary in binaries:
        headers = run("objdump", "-p", binary).stdout
        assert set(re.findall(r"NEEDED +([a-z]+)", headers)) <= {"libc", "libm", "libdl",
                                                                 "libpthread", "librt", "ld"}
        assert "PATH" not in headers
        needed = re.findall(r"GLIBC_(\S+)", headers.partition("Version References")[2])
        assert needed and max(int(version.split(".")[1]) for version in needed) <= 28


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
