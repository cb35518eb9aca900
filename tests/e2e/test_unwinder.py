"""The unwinder against glibc's backtrace(), at every instruction of many builds."""
import pytest

from harness import PROGRAMS, PROJECT, build, run


@pytest.fixture(scope="module")
def oracle(tmp_path_factory):
    return build("unwinder/oracle.c", tmp_path_factory.mktemp("oracle") / "oracle.o", "-c", "-fPIC",
                 f"-I{PROJECT}/src")


@pytest.mark.parametrize("position", ["-fPIE -pie", "-fno-PIE -no-pie"])
@pytest.mark.parametrize("level", ["-O0", "-O1", "-O2", "-O3", "-Os -fcf-protection"])
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_every_instruction_unwinds_as_glibc_does(compiler, level, position, oracle, tmp_path):
    run(compiler, *level.split(), *position.split(), "-Wl,-z,lazy", "-o", tmp_path / "subject",
        PROGRAMS / "unwinder/subject.c", oracle, PROJECT / "build/libauger_core.a", "-ldl")
    assert int(run(tmp_path / "subject").stdout) > 1000
