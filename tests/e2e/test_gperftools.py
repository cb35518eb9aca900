"""The agent as libprofiler.so.0, and `auger pprof`, beside Debian's own."""
import re
import signal
import struct

import pytest

from harness import (PROGRAMS, PROJECT, SYSTEM_PYTHON, ask, auger, build, record, refusal, run,
                     seconds_under, stacks, top)
from quiet import statistically

pytestmark = pytest.mark.usefixtures("in_own_folder")

DROP_IN = PROJECT / "build/lib/auger"
OURS = {"LD_LIBRARY_PATH": str(DROP_IN)}
PRELOADED = {"LD_PRELOAD": str(DROP_IN / "libprofiler.so.0")}
MAIN = PROGRAMS / "labels/profiled_main.c"


def near(seconds):
    return pytest.approx(seconds, rel=0.25, abs=0.025)


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    """Linked with the real library."""
    return build("labels/profiled.c", tmp_path_factory.mktemp("profiled") / "profiled", MAIN,
                 "-lprofiler")


def real_pprof(program, path, *flags):
    assert path.stat().st_size  # it would take a missing file for a web address
    return run("google-pprof", "--no-auto-signal-frm", *flags, program, path).stdout


def counts(table):
    """{name: (flat, cumulative)}"""
    rows = re.findall(r"^ *(-?\d+) +\S+% +\S+% +(-?\d+) +\S+% (\S+)", table, re.M)
    return {name: (int(flat), int(cumulative)) for flat, cumulative, name in rows}


def check_two_profiles(threads_may_be_late=False):
    for name, own, other in ("one.prof", "first", "second"), ("two.prof", "second", "first"):
        profile = stacks(name)
        with statistically():
            assert seconds_under(profile, own) == near(0.15)
            assert seconds_under(profile, other) == seconds_under(profile, "unseen") == 0
            for function in "in_old_thread", "in_new_thread":
                lowest = 0.03 if threads_may_be_late else 0.1
                assert lowest < seconds_under(profile, function) < 0.2, function
            assert top(name)["complete_pct"] == 100


@pytest.mark.parametrize("variables", [OURS, PRELOADED], ids=["by path", "preloaded"])
def test_a_program_linked_with_the_real_library(program, tmp_path, variables):
    process = run(program, "twice", env=variables)
    assert re.fullmatch(r"(PROFILE: interrupts/evictions/bytes = \d+/0/\d+\n){2}", process.stderr)
    check_two_profiles()
    table = counts(real_pprof(program, tmp_path / "two.prof", "--text"))
    with statistically():
        assert 7 <= table["second"][1] <= 20 and "first" not in table
    assert max(path.stat().st_size for path in tmp_path.glob("*.auger/raw/*")) < 1_000_000


def kernel_library(folder):
    return build("labels/profiled.c", folder / "libkernel.so", "-shared", "-fPIC", "-lprofiler")


def test_brought_in_by_a_library_or_a_python_extension(tmp_path):
    library = kernel_library(tmp_path)
    run(build(MAIN, tmp_path / "main", library), "twice", env=OURS)
    check_two_profiles(threads_may_be_late=True)
    script = f"import ctypes\ndef outer(): ctypes.CDLL('{library}').run_case(b'twice')\nouter()"
    run(SYSTEM_PYTHON, "-c", script, env=OURS)
    check_two_profiles(threads_may_be_late=True)
    with statistically():
        assert seconds_under(stacks("two.prof"), "outer", "second") == near(0.15)


def test_every_function_through_our_header_and_pkg_config(ordinary_user, tmp_path):
    prefix = ordinary_user.auger.parents[1]
    (tmp_path / "prefix").symlink_to(prefix)
    flags = run("pkg-config", "--cflags", "--libs", "libprofiler",
                env={"PKG_CONFIG_PATH": tmp_path / "prefix/lib/auger/pkgconfig"}).stdout.split()
    run("gcc", "-O2", "-g", "-pthread", "-o", "own", PROGRAMS / "labels/profiled.c", MAIN, *flags)
    run("./own", "calls")
    profile = stacks("x.prof")
    with statistically():
        assert seconds_under(profile, "unseen") == 0 and seconds_under(profile) == near(0.2)
        assert top("flushed.prof")["total"] == near(0.2)
    record("result", "./own", "twice")
    with statistically():
        assert seconds_under(stacks("one.prof"), "first") == pytest.approx(0.15, abs=0.06)
        assert seconds_under(stacks("result"), "unseen") > 0


def test_record_leaves_the_real_library_alone(program):
    record("result", program, "own")
    assert b"auger_run=" not in open("parent.prof", "rb").read()
    with statistically():
        assert seconds_under(stacks("result"), "first") == near(0.1)


def test_starting_and_stopping_among_threads_that_come_and_go(program):
    run(program, "stress", env=OURS)
    assert auger("top", "x.prof").stderr == ""
    with statistically():
        assert seconds_under(stacks("x.prof"), "first") == near(0.1)


def test_an_older_thread_that_blocks_the_signal_shows_as_unsampled(program):
    run(program, "blocking", env=OURS)
    profile = stacks("x.prof")
    with statistically():
        assert seconds_under(profile, "first") == near(0.1)
        assert seconds_under(profile, "in_new_thread") == near(0.3)
        assert seconds_under(profile, "[unsampled]") == near(0.3)


@pytest.mark.parametrize("how", ["preloaded", "through a library"])
def test_descendants_join_the_result(program, tmp_path, how):
    variables = {**OURS, **PRELOADED} if how == "preloaded" else OURS
    if how != "preloaded":
        program = build(MAIN, tmp_path / "main", kernel_library(tmp_path))
    run(program, "family", env={**variables, "CPUPROFILE": "x.prof"})
    assert [path.name for path in tmp_path.glob("*.auger")] == ["x.prof.auger"]
    profile = stacks("x.prof")
    with statistically():
        assert [seconds_under(profile, name) for name in ("first", "in_child", "second")] == [
            near(0.1), near(0.1), near(0.15)]
    own_file = max(tmp_path.glob("x.prof_*"), key=lambda path: top(path)["total"])
    with statistically():
        assert seconds_under(stacks(own_file), "second") == near(0.15)
    assert seconds_under(stacks("x.prof", "--from", "gperftools"), "second") == 0


def test_a_child_may_start_its_own(program):
    run(program, "own", env=OURS)
    with statistically():
        assert seconds_under(stacks("child.prof"), "in_child") == near(0.1)
        parent = stacks("parent.prof")
        assert seconds_under(parent, "first") == near(0.1)
    assert seconds_under(parent, "in_child") == 0


def test_a_killed_program_and_then_other_runs_of_the_same_name(program, tmp_path):
    run(program, "killed", env={**OURS, "CPUPROFILE": "x.prof"}, status=-signal.SIGKILL)
    with statistically():
        assert seconds_under(stacks("x.prof"), "first") == near(0.15)
    assert max(path.stat().st_size for path in tmp_path.glob("*.auger/raw/*")) < 1_000_000
    run(program, "plain", env={**OURS, "CPUPROFILE": "x.prof"})
    assert seconds_under(stacks("x.prof"), "first") == 0
    assert ask("report", "x.prof")["run"]["origin"] == "recording"
    run(program, "plain", env={"CPUPROFILE": "x.prof"})
    assert ask("report", "x.prof")["run"]["origin"] == "gperftools"


def test_python_gains_its_frames():
    script = "def slow():\n    for i in range(3000000): pass\nslow()"
    run("sh", "-c", 'exec "$0" -c "$1"', SYSTEM_PYTHON, script,
        env={**PRELOADED, "CPUPROFILE": "x.prof"})
    assert "slow" in counts(auger("pprof", "--text", SYSTEM_PYTHON, "x.prof").stdout)


@pytest.mark.parametrize("variables, pattern", [
    ({"PMIX_RANK": "3", "PMI_RANK": "9"}, r"x\.rank-3"), ({"PMI_RANK": "9"}, r"x\.rank-9"),
    ({"SLURM_JOB_ID": "1", "SLURM_PROCID": "4"}, r"x\.slurmid-4"),
    ({"SLURM_JOB_ID": "1"}, r"x_\d+"), ({"CPUPROFILE_USE_PID": "yes"}, r"x_\d+"),
    ({"CPUPROFILE_USE_PID": "0", "CPUPROFILE_PER_THREAD_TIMERS": "1",
      "CPUPROFILE_TIMER_SIGNAL": "34"}, "x")])
def test_file_names(tmp_path, variables, pattern):
    run("true", env={**PRELOADED, "CPUPROFILE": "x", **variables})
    file, folder = sorted(path.name for path in tmp_path.iterdir())
    assert re.fullmatch(pattern, file) and folder == file + ".auger"


def test_ranks_under_a_profiled_launcher_get_their_own(program):
    run("sh", "-c", f"PMIX_RANK=0 {program} plain; true",
        env={**OURS, **PRELOADED, "CPUPROFILE": "x"})
    with statistically():
        assert seconds_under(stacks("x.rank-0"), "second") == near(0.15)
    assert seconds_under(stacks("x"), "second") == 0


@pytest.mark.parametrize("rate, period_us", [("500", 2000), ("9000", 250), ("0", 10000),
                                             ("50x", 10000)])
def test_frequency(tmp_path, rate, period_us):
    run("true", env={**PRELOADED, "CPUPROFILE": "x", "CPUPROFILE_FREQUENCY": rate})
    assert struct.unpack("5Q", (tmp_path / "x").read_bytes()[:40]) == (0, 3, 0, period_us, 0)


def test_the_switch(program):
    run(program, "switched", env={**OURS, "CPUPROFILE": "x", "CPUPROFILESIGNAL": "12"})
    for name, function in ("x.0", "first"), ("x.1", "second"):
        with statistically():
            assert seconds_under(stacks(name), function) == near(0.1)
        assert seconds_under(stacks(name), "unseen") == 0


@pytest.mark.parametrize("variables, words", [
    ({"CPUPROFILE": "x", "CPUPROFILE_REALTIME": "1"}, "auger record --wall"),
    ({"CPUPROFILE": "x", "CPUPROFILESIGNAL": "99"}, "not a free signal"),
    ({"CPUPROFILE": "no/such/x"}, "cannot profile into"),
    ({"CPUPROFILE": "/dev/full"}, "cannot write")])
def test_what_it_cannot_do_gets_one_line_and_the_program_runs(variables, words):
    process = run("sh", "-c", "true", env={**PRELOADED, **variables})
    line, = (line for line in process.stderr.splitlines() if line.startswith("auger: "))
    assert words in line


@pytest.fixture(scope="module")
def real_file(program, tmp_path_factory):
    folder = tmp_path_factory.mktemp("real")
    run(program, "twice", cwd=folder, env={"CPUPROFILE_FREQUENCY": "250"})
    return folder / "one.prof"


@pytest.mark.parametrize("flags", [["--text"], ["--text", "--cum", "--focus=in_.*_thread"],
                                   ["--text", "--ignore", "first"]])
def test_our_table_is_the_real_one(program, real_file, flags):
    def own_rows(text):
        rows = [line.split() for line in text.splitlines()]
        return rows[0], sorted(row[:2] + row[3:] for row in rows[1:]
                               if re.fullmatch("burn|first|in_..._thread", row[5]))
    ours = auger("pprof", *flags, program, real_file).stdout
    assert own_rows(ours) == own_rows(real_pprof(program, real_file, *flags))
    assert re.search(r"^[ \d]{8} [ \d.]{5}% [ \d.]{5}% [ \d]{8} [ \d.]{5}% burn$", ours, re.M)


def test_pprof_adds_and_subtracts(program, real_file):
    def table(*words):
        return counts(run(DROP_IN / "bin/pprof", "-txt", *words).stdout)
    other = real_file.with_name("two.prof")
    one, two = table(program, real_file), table(other)
    assert table(real_file, other)["burn"][0] == one["burn"][0] + two["burn"][0]
    less = table("--base", real_file, program, other)
    assert less["first"][1] == -one["first"][1] and less["second"] == two["second"]


def test_pprof_s_other_reports(program, real_file, tmp_path):
    def pprof(*flags):
        return auger("pprof", *flags, program, real_file).stdout
    total = int(pprof().split()[1])
    assert sum(int(line.split()[-1]) for line in pprof("--collapsed").splitlines()) == total
    assert re.search(r"% burn \S+burn.h:\d+$", pprof("--lines"), re.M)
    assert re.search(r"^ROUTINE =+ burn in \S+burn.h\n(.*\n)+ +\d+ +\d+ +\d+: +for \(volatile",
                     pprof("--list=^burn$"))
    assert "fn=" in pprof("--callgrind") and "<svg" in pprof("--svg")
    assert len(pprof("--dot", "--nodecount=2")) < len(pprof("--dot")) > len(
        pprof("--dot", "--nodefraction=0.9"))
    pprof("--pdf", "--output=x.pdf")
    assert (tmp_path / "x.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize("flags, words", [
    (["--disasm=main"], "--disasm is not supported"), (["--text", "--pdf"], "keep one"),
    (["--svg", "--base=x"], "--base is not supported"), (["--list"], "needs a PROFILE")])
def test_pprof_names_what_it_refuses(flags, words):
    assert words in refusal("pprof", *flags, "x.prof", status=2)
