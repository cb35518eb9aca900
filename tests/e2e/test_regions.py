"""Regions, events and pausing (docs/reference/regions.md), on programs that time themselves."""
import contextlib
import os
import re
import shutil
import subprocess
import time

import pytest

from harness import (AUGER, PROGRAMS, PROJECT, SYSTEM_PYTHON, ask, auger, build, printed_truth,
                     record, refusal, run, seconds_under, stacks, top)
from quiet import statistically


def near(seconds):
    return pytest.approx(seconds, rel=0.2, abs=0.025)


def regions(result, *options):
    return {row["path"]: row for row in ask("regions", result, "-n", "0", *options)["rows"]}


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return build("labels/labels.c", tmp_path_factory.mktemp("labels") / "labels", "-ldl")


@pytest.fixture
def result(tmp_path):
    return tmp_path / "result"


@pytest.mark.parametrize("clock", ["auto", "timer"])
def test_labels_nest_combine_and_leave_other_threads_out(program, result, clock):
    process = record(result, program, "nested", options=["--clock", clock])
    truth, rows = printed_truth(process), regions(result)
    assert process.stderr == "" and list(rows) == ["outer", "outer/inner"]
    with statistically():
        assert rows["outer"]["total"] == near(truth["outer"])
        assert rows["outer"]["self"] == near(truth["outer"] - truth["inner"])
    assert [(row["count"], row["hottest_function"]) for row in rows.values()] == [(10, "burn")] * 2
    assert top(result, "--region", "outer")["total"] == pytest.approx(rows["outer"]["total"])
    with statistically():
        assert top(result, "--region", "inner", "--events", "3:5")["total"] == near(truth["chosen"])
    assert seconds_under(stacks(result, "--events", "0:"), "unseen") == 0
    assert regions(result, "--events", "3:5")["outer"]["count"] is None
    events = ask("regions", result, "--by", "event", "-n", "2")["rows"]
    with statistically():
        assert {row["event"] for row in events} == {3, 4}


def test_record_keeps_only_what_is_chosen(program, result):
    process = record(result, program, "nested", options=["--region", "inner", "--events", "3:5"])
    assert "--region inner --events 3:5" in process.stderr
    everything = top(result)["total"]
    with statistically():
        assert everything == near(printed_truth(process)["chosen"])
    assert top(result, "--region", "inner", "--events", "3:5")["total"] == everything


def test_without_the_agent_all_of_it_does_nothing(program):
    assert run(program, "unbalanced").stderr == ""
    run(program, "many")


def test_unbalanced_calls_are_counted(program, result):
    note = record(result, program, "unbalanced").stderr
    assert ("3 regions ended but not begun, 2 regions begun but never ended, "
            "1 event ended but not begun, 1 event begun but never ended") in note
    with statistically():
        assert regions(result)["[no name]"]["total"] == near(0.1)


def test_past_the_limits_samples_stay_in_the_region_around(program, result):
    process = record(result, program, "limits")
    assert "too many different names" in process.stderr and "begun" not in process.stderr
    rows = regions(result)
    assert {"x" * 1000, "a longer name", "a"} <= set(rows) and len(rows) < 17000
    assert max(row["depth"] for row in rows.values()) == 256
    with statistically():
        assert rows["around"]["self"] >= 0.08


def test_the_result_grows_with_neither_calls_nor_threads(program, result):
    record(result, program, "many")
    counts = {path: row["count"] for path, row in regions(result).items()}
    assert counts == {"odd": 2500000, "even": 2500000, "task": 500}
    assert sum(path.read_bytes().count(b"task\0") for path in result.glob("raw/*")) < 10
    assert sum(path.stat().st_size for path in result.glob("raw/*")) < 300_000


def test_a_forked_child_stays_in_its_regions(program, result):
    process = record(result, program, "forks")
    assert process.stderr == "" and regions(result)["outer/inner"]["count"] == 1
    chosen = stacks(result, "--region", "inner", "--events", "7")
    with statistically():
        assert seconds_under(chosen, "in_child") == near(printed_truth(process)["child"])


@pytest.mark.parametrize("case", ["toggles", "late"])
def test_paused_time_is_neither_sampled_nor_missed(program, result, case):
    truth = printed_truth(record(result, program, case, options=["--start-paused"]))
    profile = stacks(result)
    assert seconds_under(profile, "unseen") == 0
    with statistically():
        assert seconds_under(profile, "seen") == near(truth["seen"])
        assert seconds_under(profile) == near(truth["seen"])
    facts = ask("report", result)["run"]
    with statistically():
        assert 0.4 < facts["paused_seconds"] < facts["elapsed_seconds"] - 0.9 * truth["seen"]


def test_waits_have_labels_and_obey_a_pause(program, result):
    record(result, program, "sleeps", options=["--wall", "--start-paused"])
    napped = top(result, "--region", "nap", "--events", "3")["total"]
    with statistically():
        assert napped > 0.25 and top(result)["total"] < napped + 0.15


def test_resume_after(result):
    busy = "import time\nend = time.time() + 0.9\nwhile time.time() < end: pass"
    record(result, SYSTEM_PYTHON, "-c", busy, options=["--resume-after", "0.4"])
    with statistically():
        assert top(result, "--time", ":0.39")["total"] == 0 < top(result)["total"]
        assert 0.4 <= ask("report", result)["run"]["paused_seconds"] < 0.9
    assert "--duration" in refusal("record", "--resume-after", "2", "--duration", "1", "true",
                                   status=125)


@contextlib.contextmanager
def obedient(program, result, **variables):
    with subprocess.Popen([AUGER, "record", "-q", "--start-paused", "-o", result, program, "obeys"],
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1,
                          env={**os.environ, **variables}) as process:
        def work(word):
            process.stdin.write(word + "\n")
            assert process.stdout.readline() == "done\n"
        assert process.stdout.readline() == "ready\n"
        yield work
    assert process.returncode == 0


def control(action, result):
    return ask("control", action, result)["rows"][0]["state"]


@pytest.mark.parametrize("variables", [{}, {"AUGER_ASSUME_NETWORK_FOLDER": "1"}])
def test_control_reaches_the_whole_tree(program, result, variables):
    with obedient(program, result, **variables) as work:
        work("unseen")
        assert control("status", result) == "paused"
        assert control("resume", result) == "running"
        work("seen")
        assert control("pause", result) == "paused"
        work("unseen")
        assert ask("control", "resume", cwd=result.parent)["rows"][0]["state"] == "running"
        work("seen")
        assert control("stop", result) == "stopped"
        assert "stopped for good" in refusal("control", "resume", result)
        work("unseen")
    profile = stacks(result)
    assert seconds_under(profile, "unseen") == 0
    with statistically():
        assert seconds_under(profile, "seen") == near(0.4) and seconds_under(profile) == near(0.4)
    assert control("status", result) == "ended"
    assert "has ended" in refusal("control", "pause", result)


@pytest.mark.skipif(os.geteuid() != 0, reason="it needs two users")
def test_only_the_owner_has_control(program, ordinary_user):
    result = ordinary_user.folder / f"controlled-{time.monotonic_ns()}"
    with obedient(program, result):
        refused = ordinary_user.run(ordinary_user.auger, "control", "resume", result, status=1)
        assert "only its owner" in refused.stderr and control("status", result) == "paused"


def test_wrong_requests_get_one_line(result, tmp_path):
    assert "choose pause" in refusal("control", "halt", status=2)
    assert "not a recording" in refusal("control", "pause", tmp_path)
    assert "no result" in refusal("control", "status", cwd=tmp_path)
    assert "2048" in refusal("record", "--region", "x" * 3000, "true", status=125, cwd=tmp_path)
    record(result, "true")
    assert "auger_region_begin" in refusal("regions", result)


def test_a_framework_s_algorithms_and_its_slow_events(tmp_path, result):
    loop = build("event_loop.cc", tmp_path / "event_loop", "-ldl")
    truth = dict(re.findall(r"(\w+) +cpu ([\d.]+) s  wall",
                            record(result, loop, "60", "3", "--truth").stderr))
    rows = regions(result)
    with statistically():
        for name in ("TrackFit", "MuonFit", "CaloCluster"):
            assert rows[name]["total"] == near(float(truth[name])) and rows[name]["count"] == 60
        assert rows["TrackFit"]["hottest_function"] == rows["MuonFit"]["hottest_function"]
    finding, = (f for f in ask("explain", result)["findings"] if f["rule"] == "slow-events")
    with statistically():
        named = [int(number) for number in re.findall(r"\d+", finding["title"])]
        assert named and all(5 <= number <= 14 for number in named)
        assert "region CaloCluster" in finding["evidence"]
        assert finding["file"].endswith("event_loop.cc")
    steady = ask("explain", result, "--events", "15:")["findings"]
    with statistically():
        assert "slow-events" not in [finding["rule"] for finding in steady]


@pytest.mark.parametrize("compiler", [["gcc", "-xc", "-std=c89"], ["g++", "-xc++", "-std=c++98"],
                                      ["gcc", "-xc", "-std=c89", "-DAUGER_DISABLE"],
                                      ["clang", "-xc++", "-std=c++20", "-Wold-style-cast",
                                       "-Wzero-as-null-pointer-constant"]])
def test_the_header_suits_strict_builds(compiler):
    source = '#include <auger.h>\nint main(void) { AUGER_REGION("a"); AUGER_EVENT(1); return 0; }\n'
    run(*compiler, "-fsyntax-only", "-Wall", "-Wextra", "-Wshadow", "-pedantic", "-Werror",
        f"-I{PROJECT}/include", "-", input=source)


@pytest.mark.parametrize("thing", ["int", "staticmethod(len)", "property()", "lru_cache(len)"])
def test_what_a_decorator_would_spoil_is_refused_without_auger_too(thing):
    script = f"import auger; from functools import lru_cache; auger.region('a')({thing})"
    refused = run(SYSTEM_PYTHON, "-Bc", script, cwd=PROJECT / "bindings/python", status=1)
    assert "next to its `def`" in refused.stderr


def test_fortran(tmp_path, result):
    run("gfortran", "-std=f2008", "-Wall", "-Werror", "-c", PROJECT / "include/auger.f90",
        cwd=tmp_path)
    program = build("labels/labels.f90", tmp_path / "labels", tmp_path / "auger.o", "-ldl")
    run(program)
    record(result, program, options=["--start-paused"])
    solve = regions(result)["solve"]
    assert solve["count"] == 4
    with statistically():
        assert solve["total"] == near(0.2) and top(result)["total"] == near(0.2)
    events = ask("regions", result, "--by", "event")["rows"]
    assert {row["event"] for row in events} == {1, 2, 3, 5000000000}


def test_the_python_package_installed_by_pip(tmp_path, result):
    source = shutil.copytree(PROJECT / "bindings/python", tmp_path / "source")
    run(SYSTEM_PYTHON, "-m", "pip", "install", "-q", "--no-index", "--no-build-isolation",
        "--target", tmp_path / "site", source)
    command, env = [SYSTEM_PYTHON, PROGRAMS / "labels/labels.py"], {"PYTHONPATH": tmp_path / "site"}
    assert run(*command, env=env).stdout == "ok\n"
    process = record(result, *command, options=["--start-paused"], env=env)
    assert (process.stdout, process.stderr) == ("ok\n", "")
    totals = {path: row["total"] for path, row in regions(result).items()}
    with statistically():
        assert totals == dict.fromkeys(["größe", "decorated", "generator", "coroutine"], near(0.1))
        assert seconds_under(stacks(result), "unlabelled") == near(0.3)
    assert top(result, "--events", "12")["total"] == totals["größe"]
    assert "größe" in auger("regions", result).stdout
