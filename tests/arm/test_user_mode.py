"""aarch64's unwinder, agent and command, in QEMU's emulation of one process."""
import json
import re
import shutil

import pytest

from cross import BUILD, SIGNED, cross_build, emulator
from harness import PROGRAMS, PROJECT, ask, auger, build, record, run, seconds_under, stacks, top
from quiet import statistically
from test_loops import BODIES, NEST, c_program, hottest_loops
from test_stored import ARCHIVES, differences, stored_answers

WITH_CORE = [f"-I{PROJECT}/src", BUILD / "libauger_core.a"]


def emulate(*command, **how):
    return run(*emulator(), *command, timeout=600, **how)


def ask_there(*arguments, **how):
    return json.loads(emulate(BUILD / "bin/auger", *arguments, "--format", "json", **how).stdout)


def record_there(source, folder, *flags, options=()):
    """Returns the raw streams alone, for this machine's auger to parse."""
    (folder / "a.c").write_text(source)
    program = cross_build(folder / "a.c", folder / "a", *flags)
    emulate(BUILD / "bin/auger", "record", "-qo", folder / "r", "--", *emulator(*options), program)
    (folder / "r/profile.db").unlink()
    return folder / "r"


@pytest.mark.parametrize("flags", ["-O0", "-O2 -fno-omit-frame-pointer", f"-O2 {SIGNED}",
                                   "-Os -no-pie -mbranch-protection=pac-ret+leaf+b-key"])
def test_any_instruction_unwinds_as_glibc_does(flags, tmp_path):
    program = cross_build("unwinder/subject.c", tmp_path / "subject", *flags.split(),
                          PROGRAMS / "unwinder/oracle.c", *WITH_CORE)
    # Otherwise a signal arrives only between blocks of instructions.
    assert int(run(*emulator("-singlestep"), program, timeout=600).stdout) >= 500


@pytest.mark.parametrize("bits, target", [(128, "-march=armv8-a"), (512, "-march=armv8.2-a+sve")])
def test_vectors_are_where_the_compiler_says(bits, target, tmp_path):
    source = c_program().replace("+ 20000", "+ 60000").replace("round < 200", "round < 5")
    result = record_there(source, tmp_path, "-O3", target, "-lm", "-fopt-info-vec-optimized=report")
    vectorized = {int(line) for line in re.findall(r"a\.c:(\d+):.*loop vectorized",
                                                   (tmp_path / "report").read_text())}
    loops = hottest_loops(result)
    with statistically():
        assert set(BODIES) <= set(loops)
    for name, (_, _, obstacle) in BODIES.items():
        row = loops[name]
        assert (row["vector_bits"] > 0) == (row["line"] in vectorized), (name, row)
        assert not obstacle or row["obstacle"] == obstacle, (name, row)
    triad = loops["triad"]
    assert (triad["vector_bits"], triad["vector_pct"], triad["strides"]) == (bits, 100, "unit")
    assert loops["bessel"]["callees"] == "j0" and loops["continued"]["divisions"] == 1
    listing = auger("source", "triad", result, "--asm")
    assert re.search(r"\| fm\w+ [vz]\d+\.2?d, ", listing.stdout) and not listing.stderr
    bare = auger("source", "triad", result, "--asm", env={"PATH": str(tmp_path)})
    assert ("binutils" in bare.stderr) == (".byte 0x" in bare.stdout) and "ret" in bare.stdout


@pytest.mark.parametrize("flags", ["-fomit-frame-pointer", "-fno-omit-frame-pointer"])
def test_generated_code_stands_under_its_callers(flags, tmp_path):
    result = record_there('#include "jit_code.c"', tmp_path, f"-I{PROGRAMS}/hazards", flags, SIGNED,
                          "-DROUNDS_PER_US=100")
    assert {tuple(frames[:3]) for frames, _ in stacks(result)
            if frames.count("[generated code]")} == {("main", "hot_spot", "[generated code]")}


ALWAYS_BINDING = """
#include <stdlib.h>
__attribute__((noipa)) int inner(const char *digits) { return atoi(digits) + 1; }
__attribute__((noipa)) int outer(const char *digits) { return inner(digits) + 1; }
int main(void) {
    for (int i = 0; i < 200000; i++)
        outer("1");
}
"""


@pytest.mark.parametrize("flags", ["-fomit-frame-pointer", "-fno-omit-frame-pointer"])
def test_the_lazy_binder_stands_under_its_callers(flags, tmp_path):
    result = record_there(ALWAYS_BINDING, tmp_path, flags, SIGNED, "-Wl,-z,lazy",
                          options=["-singlestep", "-E", "LD_BIND_NOT=1"])
    below = [(frames, seconds) for frames, seconds in stacks(result) if "inner" in frames]
    assert {tuple(frames[:frames.index("inner")]) for frames, _ in below} == {("main", "outer")}
    assert all(frames.count("inner") == 1 for frames, _ in below)
    assert sum(seconds for frames, seconds in below if "ld-linux" in frames[-1]) > 0.2


def test_a_nest_with_pages_of_64_kb(tmp_path):
    result = record_there(NEST.replace("512", "500"), tmp_path, "-fno-tree-vectorize", SIGNED,
                          options=["-p", "65536"])
    row = ask("loops", result)["rows"][0]
    assert (row["line"], row["outer_line"], row["stride_bytes"]) == (5, 4, 4000)
    assert seconds_under(stacks(result), "main", "sweep") > 0.1
    assert top(result)["complete_pct"] > 95


def test_a_result_of_x86_64_opens_there(tmp_path):
    (tmp_path / "a.c").write_text(NEST)
    record(tmp_path / "r", build(tmp_path / "a.c", tmp_path / "a"))
    shutil.copytree(tmp_path / "r/raw", tmp_path / "streams/raw")
    for question in ["loops"], ["source", "sweep", "--asm"]:
        expected = ask(*question, tmp_path / "r")["rows"]
        assert expected
        for result in "r", "streams":
            assert not differences(expected, ask_there(*question, tmp_path / result)["rows"])


@pytest.mark.parametrize("archive", ARCHIVES, ids=lambda path: path.name)
def test_stored_results_give_the_same_answers_there(archive, tmp_path):
    run("tar", "-xzf", archive, cwd=tmp_path)
    for question, then in stored_answers(tmp_path / "job").items():
        assert not differences(then, ask_there(*question.split(), "job", cwd=tmp_path), question)
