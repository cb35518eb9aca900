"""The tarballs, and the programs that they profile, under the loader and libc of glibc 2.28."""
import os
import re
import shutil
import tarfile
from pathlib import Path

import pytest

import test_hazards
from cross import cross_build, emulator
from harness import PROJECT, build, printed_truth, run, seconds_under, stacks, top
from installation import TARBALL, TARBALLS, assert_does_the_main_job, public_folder, unpack_tarball
from quiet import statistically, within_tries
from test_loops import NEST


def sysroot_of(architecture, variable):
    """As packaging/make-packages.sh finds it."""
    conda = PROJECT / f"build/sysroot/{architecture}/{architecture}-conda-linux-gnu/sysroot"
    return Path(os.environ.get(variable, conda))


SYSROOT = sysroot_of("x86_64", "SYSROOT")


class OldSystem:
    """The sysroot's libraries, with a Python and a libgcc_s that are old enough for them."""

    def __init__(self, folder):
        self.libc, conda = folder / "libc", folder / "conda"
        shutil.copytree(SYSROOT / "lib64", self.libc, symlinks=True)
        run("micromamba", "create", "-qy", "--always-copy", "-p", conda, "-c", "conda-forge",
            "python=3.12", "libstdcxx", timeout=900)
        self.loader, self.search = self.libc / "ld-linux-x86-64.so.2", f"{self.libc}:{conda}/lib"
        with tarfile.open(PROJECT / "build/packages" / TARBALL) as tarball:
            tarball.extractall(folder)
        self.prefix = folder / TARBALL.removesuffix(".tar.gz")
        self.auger = self.adopt(self.prefix / "bin/auger")
        self.python = self.adopt(conda / "bin/python3.12")
        self.libstdcxx = conda / "lib/libstdc++.so.6"

    def adopt(self, program):
        run("patchelf", "--set-interpreter", self.loader, "--force-rpath", "--set-rpath",
            f"{self.search}:$ORIGIN/../lib/auger", program)
        return program

    def build(self, source, output, *flags):
        """Compiles as usual, but links to the old libraries."""
        linking = [f"-B{SYSROOT}/usr/lib64", f"-L{SYSROOT}/lib64", f"-L{self.libstdcxx.parent}",
                   f"-Wl,--sysroot={SYSROOT},--dynamic-linker={self.loader}",
                   f"-Wl,--disable-new-dtags,-rpath,{self.search}", "-lrt", "-ldl"]
        headers = [f"--sysroot={SYSROOT}"] if str(source).endswith(".c") else []
        return build(source, output, *headers, *linking, *flags)


@pytest.fixture(scope="module")
def old():
    with public_folder() as folder:
        yield OldSystem(folder)


@pytest.fixture(scope="module")
def hazards(old, tmp_path_factory):
    folder = tmp_path_factory.mktemp("hazards")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(test_hazards, "build", old.build)
        patch.setattr(test_hazards, "AUGER", old.auger)
        patch.setattr(test_hazards, "SYSTEM_PYTHON", old.python)
        test_hazards.build_all(folder)
        yield folder


def test_it_is_really_the_old_one(old, tmp_path):
    script = "import os; print(os.confstr('CS_GNU_LIBC_VERSION'), open('/proc/self/maps').read())"
    done = run(old.auger, "record", "-qo", tmp_path / "r", old.python, "-c", script)
    assert done.stdout.startswith("glibc 2.28 ") and "libauger.so" in done.stdout
    assert "/x86_64-linux-gnu/" not in done.stdout
    loaded = run(old.auger, env={"LD_TRACE_LOADED_OBJECTS": "1"}).stdout
    folders = {Path(path).parent.resolve() for path in re.findall(r"=> (/\S+)", loaded)}
    assert folders - {Path("/lib64").resolve()} == {old.libc, old.prefix / "lib/auger"}


def test_the_main_job(old):
    with public_folder() as folder:
        assert_does_the_main_job(old.prefix, folder, old.python)


@pytest.mark.parametrize("options", [[], ["--wall"], ["--clock", "timer"]], ids=" ".join)
@pytest.mark.parametrize("case", ["syscalls", "children"])
def test_the_numbers_are_true(case, options, old, tmp_path):
    known = old.build("truth/known.c", tmp_path / "known")

    def attempt(number):
        result = tmp_path / str(number)
        truth = printed_truth(run(old.auger, "record", "-qo", result, *options, known, case, 1.5))
        profile = stacks(result, "--metric", "cpu")
        with statistically():
            for part, seconds in truth.items():
                assert seconds_under(profile, part) == pytest.approx(seconds, rel=0.15, abs=0.06)
    within_tries(attempt)


@pytest.mark.parametrize("hazard", test_hazards.HAZARDS)
def test_a_hazard(hazard, hazards, tmp_path):
    test_hazards.check_hazard(hazard, hazards, tmp_path)


def test_the_tarball_for_aarch64_under_emulation():
    root = sysroot_of("aarch64", "SYSROOT_aarch64")
    with public_folder() as folder:
        prefix = unpack_tarball(PROJECT / "build/packages" / TARBALLS["aarch64"], folder)
        prefix = prefix.rename(folder / "auger")
        (folder / "a.c").write_text(NEST)
        cross_build(folder / "a.c", folder / "a", f"--sysroot={root}", f"-B{root}/usr/lib64",
                    f"-L{root}/lib64", f"-L{root}/usr/lib64")

        def auger(*arguments):
            return run(*emulator(root=root), prefix / "bin/auger", *arguments, cwd=folder).stdout

        auger("record", "--memory", "-qo", "r", "--", *emulator(root=root), "./a")
        assert seconds_under(stacks(folder / "r"), "main", "sweep") > 0.1
        assert top(folder / "r", "--metric", "peak")["total"] > 0
        assert "| fdiv " in auger("source", "sweep", "r", "--asm")
        assert "set(" in auger("explain", "--rule", "list-search")
