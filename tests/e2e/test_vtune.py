"""ITT, NVTX and Kokkos labels, `auger vtune`, and AUGER_OPTIONS (docs/reference/drop-in.md)."""
import csv
import os
import subprocess
from pathlib import Path

import pytest

from harness import (PROJECT, SYSTEM_PYTHON, ask, auger, build, record, refusal, run,
                     seconds_under, stacks, top)
from machine import require_installed
from quiet import statistically

pytestmark = pytest.mark.usefixtures("in_own_folder")

VTUNE = PROJECT / "build/lib/auger/bin/vtune"
PREFIXES = [PROJECT / "build/annotations", Path("/usr"), Path("/usr/local/cuda")]
BUSY = "def slow():\n    for i in range(6000000): pass\nslow()"


def near(seconds):
    return pytest.approx(seconds, rel=0.2, abs=0.025)


def installed(*patterns):
    found = [path for prefix in PREFIXES for pattern in patterns for path in prefix.glob(pattern)]
    require_installed(found, patterns[0])
    return found[0]


def regions(result):
    return {row["path"]: row["total"] for row in ask("regions", result)["rows"]}


def thread_names(result):
    return [row["name"] for row in top(result, "--by", "thread")["rows"]]


def test_itt_with_intel_s_static_library(tmp_path):
    include, library = installed("include/ittnotify.h").parent, installed("lib/libittnotify.a")
    program = build("labels/itt.cc", tmp_path / "itt", f"-I{include}", library, "-ldl")
    run(VTUNE, "-collect", "hotspots", "-start-paused", "--", program)
    with statistically():
        assert regions("r000hs") == {"outer": near(0.2), "outer/inner": near(0.2)}
        assert top("r000hs", "--events", "1")["total"] == near(0.15)
    profile = stacks("r000hs")
    with statistically():
        assert seconds_under(profile, "unseen") == 0 < seconds_under(profile, "generated_loop")
    assert thread_names("r000hs") == ["a name longer than the kernel's"]
    run(program, env={"INTEL_LIBITTNOTIFY64": VTUNE.parents[1] / "libauger-itt.so"})
    record("kept out", program, env={"INTEL_LIBITTNOTIFY64": ""})
    assert "no regions" in refusal("regions", "kept out")


def test_nvtx_with_nvidia_s_headers(tmp_path):
    header = installed("include/nvtx3/nvToolsExt.h", "targets/*/include/nvtx3/nvToolsExt.h")
    program = build("labels/nvtx.cc", tmp_path / "nvtx", f"-I{header.parents[1]}", "-ldl")
    assert record("result", program).stderr == ""
    with statistically():
        assert regions("result") == {"step": near(0.2), "step/größe €": near(0.1),
                                     "step/registered": near(0.1), "registered": near(0.1)}
    assert "trainer" in thread_names("result")


def test_kokkos_callbacks(tmp_path):
    record("result", build("labels/kokkos_host.c", tmp_path / "host", "-ldl"))
    with statistically():
        assert regions("result") == {"solve": near(0.1), "solve/axpy": near(0.1)}


def test_the_user_s_own_tools_stay():
    own = {"INTEL_LIBITTNOTIFY64": "mine", "NVTX_INJECTION64_PATH": "",
           "KOKKOS_PROFILE_LIBRARY": "old"}
    lines = record("result", "env", env=own).stdout.splitlines()
    seen = dict(line.partition("=")[::2] for line in lines)
    assert own.items() <= seen.items() and "KOKKOS_TOOLS_LIBS" not in seen
    assert os.path.exists(seen["INTEL_JIT_PROFILER64"])


def test_collecting_numbers_results_and_passes_options_on(tmp_path):
    run(VTUNE, "-c", "hotspots", "-knob", "sampling-mode=sw", "-knob=sampling-interval=10", "-q",
        "-run-pass-thr=--no-altstack", "-duration", "unlimited", "sh", "-c", "exit 3", status=3)
    facts = ask("report", "r000hs")["run"]
    assert (facts["clock"], facts["rate_hz"], facts["exit_status"]) == ("timer", 100, 3)
    auger("vtune", "-collect=threading", "--", "sleep", "0.2")
    assert top("r001tr")["metric"] == "wall"
    auger("vtune", "-collect", "hotspots", "-no-follow-child", "-r", "in/my@@@{at}", "--",
          "sh", "-c", '"$0" -c "$1"; true', SYSTEM_PYTHON, BUSY)
    assert seconds_under(stacks("in/my000hs"), "slow") == 0
    assert "r001tr" in auger("vtune", "-command", "status").stdout


def test_a_job_script_runs_as_it_was_typed(tmp_path):
    done = run(VTUNE.with_name("amplxe-cl"), "-collect", "hotspots", "-data-limit=0", "-trace-mpi",
               "-finalization-mode=deferred", "-no-summary", "--", SYSTEM_PYTHON, "-c", BUSY)
    assert done.stderr == "" and os.path.isfile("r000hs/r000hs.vtune")
    assert top("r000hs/r000hs.vtune")["rows"] == top("r000hs")["rows"]
    assert "Can I believe" in run(VTUNE, "-finalize", "-r", "r000hs").stdout
    run(VTUNE.with_name("vtune-gui"), "r000hs/r000hs.vtune", "--no-open", "-o", "page.html")
    assert (tmp_path / "page.html").stat().st_size > 10000
    assert "auger" in run(VTUNE, "--version").stdout


@pytest.mark.parametrize("group, by, title", [
    ("module", "module", "Module"), ("source-file", "file", "Source File"),
    ("source-line", "line", "Source File"), ("thread", "thread", "Thread"),
    ("process", "process", "Process")])
def test_hotspots_can_be_grouped(group, by, title):
    profile = PROJECT / "tests/samples/perf-srcline.txt.gz"
    sheet = auger("vtune", "-report", "hotspots", "-group-by", group, "-format", "csv", "-r",
                  profile).stdout.splitlines()
    times = [float(row["CPU Time"]) for row in csv.DictReader(sheet)]
    rows = top(profile, "--by", by)["rows"]
    assert sheet[0].startswith(title)
    assert times == pytest.approx([row["self"] for row in rows if row["self"]], abs=1e-6)


def test_native_mode_shows_the_interpreter():
    auger("vtune", "-collect", "hotspots", "-mrte-mode=native", "--", SYSTEM_PYTHON, "-c", BUSY)
    profile = stacks("r000hs")
    assert seconds_under(profile, "slow") == 0 < seconds_under(profile, "_PyEval_EvalFrameDefault")


def test_a_target_that_already_runs():
    script = ("import ctypes\nctypes.CDLL(None).prctl(0x59616d61, ctypes.c_long(-1))\n"
              "print(flush=True)\ndef slow():\n    while True: pass\nslow()")
    with subprocess.Popen([SYSTEM_PYTHON, "-c", script], stdout=subprocess.PIPE) as target:
        try:
            target.stdout.readline()
            auger("vtune", "-collect", "hotspots", "-target-pid", target.pid, "-duration", "0.5")
        finally:
            target.kill()
    assert seconds_under(stacks("r000hs"), "slow") > 0


def test_reports_read_back_with_the_same_numbers(tmp_path):
    auger("vtune", "-collect", "hotspots", "--", SYSTEM_PYTHON, "-c", BUSY)
    slow, = (row["self"] for row in top("r000hs")["rows"] if row["function"] == "slow")
    for words in (["hotspots"], ["hotspots", "-format", "csv", "-csv-delimiter", "tab"],
                  ["top-down"], ["top-down", "-format=csv"], ["gprof-cc"]):
        auger("vtune", "-report", *words, "-report-out", "report.txt")
        rows = {row["function"]: row for row in top("report.txt")["rows"]}
        assert rows["slow"]["self"] == pytest.approx(slow, abs=0.002), words
    for_flames = auger("vtune", "-R", "top-down", "-call-stack-mode", "all", "-format", "csv",
                       "-column=CPU Time:Self,Module", "-filter", "Function Stack", "-limit", "3")
    assert for_flames.stdout.startswith("Function Stack,CPU Time:Self,Module\nTotal,")
    assert len(for_flames.stdout.splitlines()) == 4
    assert "believe the shares" in auger("vtune", "-report", "summary", "-r", "r000hs").stdout


def test_names_stay_text_in_a_sheet(tmp_path):
    code = 'exec(compile({!r}, "=a,\\"b\\x1b.py", "exec"))'.format(BUSY)
    record("result", SYSTEM_PYTHON, "-c", code)
    sheet = auger("vtune", "-report", "hotspots", "-format", "csv").stdout
    row, = (row for row in csv.DictReader(sheet.splitlines()) if row["Function"] == "slow")
    assert row["Source File"] == "'=a,\"b\\x1b.py"


@pytest.mark.parametrize("words, complaint", [
    (["-collect", "memory-access", "true"], "memory-access is not supported"),
    (["-collect", "hotspots", "-cpu-mask=0", "true"], "-cpu-mask is not supported"),
    (["-collect", "hotspots", "-knob", "events=X", "true"], "events=X is not supported"),
    (["-collect", "hotspots", "-knob", "sampling-interval=0", "true"], "out of range"),
    (["-collect", "hotspots"], "needs a program"), (["-r", "x"], "needs one action"),
    (["-report", "hotspots", "-start-paused"], "-start-paused goes with -collect"),
    (["-report", "summary", "-format", "csv"], "-format csv is not supported"),
    (["-report"], "needs a value")])
def test_what_is_not_supported_is_named(tmp_path, words, complaint):
    assert complaint in refusal("vtune", *words, status=2)
    assert not list(tmp_path.iterdir())


def test_auger_options():
    options = {"AUGER_OPTIONS": "-F 77 --clock timer -o 'from wrapper'"}
    auger("record", "-F", "55", "true", env=options)
    facts = ask("report", "from wrapper")["run"]
    assert (facts["rate_hz"], facts["clock"]) == (55, "timer")
    for wrong in "--bogus", "-q stray", "'open", "-o $(touch made)":
        line = refusal("record", "true", status=125, env={"AUGER_OPTIONS": wrong})
        assert "AUGER_OPTIONS" in line
    assert not os.path.exists("made")
