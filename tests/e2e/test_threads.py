"""`auger threads`, --metric elapsed, and the rules about threads and waiting, on real programs."""
import csv
import os
import re

import pytest

from harness import (PROGRAMS, SYSTEM_PYTHON, ask, auger, build, record, refusal, seconds_under,
                     stacks, top)
from quiet import statistically, within_tries

PYTHON_SHAPES = PROGRAMS / "threads/python_shapes.py"
THREAD_RULES = {"lock-contention", "gil-contention", "waiting-for-io", "serial-bottleneck",
                "thread-imbalance", "idle-workers", "sleeping"}
needs_two_cores = pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two cores")


def line_with(path, words):
    [number] = [n for n, line in enumerate(path.read_text().splitlines(), 1) if words in line]
    return number


def findings(result):
    return {finding["rule"]: finding for finding in reversed(ask("explain", result)["findings"])
            if finding["rule"] in THREAD_RULES}


def check_recording(folder, check, *command, options=("--wall",)):
    def attempt(number):
        result = folder / str(number)
        record(result, *command, options=options)
        check(result)
    within_tries(attempt)


def test_event_loop_names_the_lock_and_its_holder(tmp_path):
    source = PROGRAMS / "event_loop.cc"
    program = build(source, tmp_path / "event_loop", "-ldl")
    lock_line, sleep_line = line_with(source, "lock(mutex_)"), line_with(source, "sleep_for")

    def attempt(number):
        result = tmp_path / str(number)
        screen = auger("record", "--wall", "-o", result, "--", program, 150, 4, "--truth").stderr
        truth = float(re.search(r"lock wait ([\d.]+) s", screen)[1])
        screen = " ".join(screen.split())
        with statistically():
            assert "Waiting for a lock whose holder is sleeping" in screen
            assert f"fw::Output::execute, event_loop.cc:{lock_line}" in screen
            assert f"before event_loop.cc:{sleep_line}" in screen
            finding = findings(result)["lock-contention"]
            assert finding["amount"] == pytest.approx(truth, rel=0.15)
            assert 0 < finding["saved_seconds"] <= finding["amount"] / 4 + 1e-6
            lock = ask("threads", result)["locks"][0]
            assert lock["waiting_threads"] == 4 and lock["address"].startswith("0x")
            assert "fw::Scheduler::process" in [f["function"] for f in lock["waiters"][0]["frames"]]
            holder = lock["holders"][0]
            assert (holder["state"], holder["line"]) == ("sleep", sleep_line)
    within_tries(attempt)


@needs_two_cores
@pytest.mark.parametrize("options", [[], ["--clock", "timer"], ["--wall"]], ids=str)
def test_serial_part(shapes, tmp_path, options):
    def check(result):
        report = ask("threads", result)
        histogram = {row["running"]: row["elapsed"] for row in report["concurrency"]}
        with statistically():
            assert max(histogram) <= 3 and histogram.get(3, 0) < 0.02
            run = ask("report", result)["run"]
            assert sum(histogram.values()) == pytest.approx(run["elapsed_seconds"], rel=0.02)
            # What ran alone keeps its time; each second in which two ran counts once.
            elapsed, cpu = stacks(result, "--metric", "elapsed"), stacks(result, "--metric", "cpu")
            assert seconds_under(elapsed, "prepare") == pytest.approx(
                seconds_under(cpu, "prepare"), rel=0.03)
            assert seconds_under(elapsed, "solve") == pytest.approx(
                seconds_under(cpu, "solve") - histogram.get(2, 0), abs=0.08)
            finding = findings(result).get("serial-bottleneck")
            assert finding and finding["function"] == "compute"
            assert "thread-imbalance" not in findings(result)
            assert finding["saved_seconds"] == pytest.approx(finding["amount"] / 2, rel=0.01)
            assert 1.1 < report["scaling"]["best_speedup"] < 4
    check_recording(tmp_path, check, shapes, "serial", options=options)


def test_elapsed_is_the_same_in_every_view(shapes, tmp_path):
    result, metric = tmp_path / "result", ("--metric", "elapsed")
    record(result, shapes, "even")
    whole = top(result, *metric)
    assert whole["metric"] == "elapsed" and whole["total"] <= top(result)["total"]
    assert whole["total"] <= whole["scaling"]["elapsed"] * 1.05
    assert seconds_under(stacks(result, *metric)) == pytest.approx(whole["total"], rel=0.01)
    assert top(result, *metric, "--focus", "solve")["unfiltered_total"] == whole["total"]
    auger("export", "db", result, "-o", tmp_path / "elapsed.db", *metric)
    assert (top(tmp_path / "elapsed.db")["metric"], top(tmp_path / "elapsed.db")["total"]) == (
        "elapsed", whole["total"])
    assert "more cores" in " ".join(auger("tree", result, *metric).stdout.split())
    assert "Elapsed time" in auger("flame", result, "-o", "-", *metric).stdout
    assert "auger record --wall" in auger("threads", result).stdout
    assert "--wall" in refusal("threads", result, "--by", "lock")
    assert "whole threads" in refusal("threads", result, "--by", "concurrency", "--focus", "solve")


@needs_two_cores
@pytest.mark.parametrize("shape, expected", [("uneven", {"thread-imbalance"}), ("even", set())])
def test_balance(shapes, tmp_path, shape, expected):
    def check(result):
        with statistically():
            assert set(findings(result)) == expected
    check_recording(tmp_path, check, shapes, shape, options=[])


def test_holder_that_computes(shapes, tmp_path):
    def check(result):
        found = findings(result)
        with statistically():
            assert set(found) == {"lock-contention"}
            assert found["lock-contention"]["function"] == "update_shared"
            assert found["lock-contention"]["title"].endswith("holder is computing")
        table = auger("threads", result, "--by=lock", "--format=csv").stdout
        rows = csv.DictReader(table.splitlines())
        with statistically():
            assert {("waiter", "update_shared"), ("holder", "compute")} <= {
                (row["role"], row["function"]) for row in rows}
    check_recording(tmp_path, check, shapes, "locked")


@needs_two_cores
def test_workers_fed_too_slowly(shapes, tmp_path):
    def check(result):
        with statistically():
            assert "6 workers" in findings(result).get("idle-workers", {}).get("title", "")
    check_recording(tmp_path, check, shapes, "starved")


@pytest.mark.parametrize("language, count", [("c", 6), ("python", 4)])
def test_idle_pool_is_counted_and_not_ranked(shapes, tmp_path, language, count):
    def check(result):
        ranked, whole = top(result), top(result, "--thread", "*")
        with statistically():
            assert ranked.get("idle_threads") == count and "idle_threads" not in whole
        assert ranked["total"] + ranked["idle_seconds"] == pytest.approx(whole["total"])
        with statistically():
            assert ranked["total"] < whole["total"] / 2
        assert seconds_under(stacks(result)) == pytest.approx(whole["total"], rel=0.01)
        assert ask("source", result)["total"] == ranked["total"]
        with statistically():
            for command in "report", "top", "threads":
                assert f"{count} idle pool threads" in auger(command, result).stdout
            assert sum(thread["idle"] for thread in ask("threads", result)["threads"]) == count
            assert not findings(result)
    command = ([shapes, "unused"] if language == "c" else
               [SYSTEM_PYTHON, PYTHON_SHAPES, "unused_pool"])
    check_recording(tmp_path, check, *command)


def test_gil_by_thread_and_line(tmp_path):
    counting = line_with(PYTHON_SHAPES, "needs the GIL")
    napping = line_with(PYTHON_SHAPES, "on waking")

    def check(result):
        report = ask("threads", result)
        threads = {thread["name"]: thread for thread in report["threads"]}
        with statistically():
            for name in "counter-1", "counter-2":
                assert threads[name]["gil_held"] == pytest.approx(0.4, rel=0.2)
                assert threads[name]["gil"] > 0.15
            assert threads["napper"]["gil"] > 0.05 > threads["napper"]["gil_held"]

        def at(line, key):
            return sum(row[key] for row in report["gil_lines"]
                       if (row["file"], row["line"]) == (str(PYTHON_SHAPES), line))
        with statistically():
            assert at(counting, "held") > 0.65
            both_waited = threads["counter-1"]["gil"] + threads["counter-2"]["gil"]
            assert at(counting, "waited") > 0.7 * both_waited
            assert at(napping, "waited") > 0.7 * threads["napper"]["gil"]
        found = findings(result)
        with statistically():
            assert set(found) == {"gil-contention"} and found["gil-contention"]["line"] == counting
    check_recording(tmp_path, check, SYSTEM_PYTHON, PYTHON_SHAPES, "gil")


@pytest.mark.parametrize("shape, rule, words", [
    ("lock", "lock-contention", "waits for the lock"),
    ("poll", "sleeping", "polls"),
    ("idle_child", "waiting-for-io", "waits for a program"),
    ("heartbeat", None, None),
    ("pipe", "waiting-for-io", "waits for data"),
    ("pipe_from_busy_child", None, None),
    pytest.param("one_task_at_a_time", "idle-workers", None, marks=needs_two_cores),
])
def test_python_waits(tmp_path, shape, rule, words):
    def check(result):
        found = findings(result)
        if shape == "lock":  # its holder sleeps
            with statistically():
                del found["sleeping"]
            assert set(found) == ({rule} if rule else set())
            if words:
                assert found[rule]["line"] == line_with(PYTHON_SHAPES, words)
                elapsed = ask("report", result)["run"]["elapsed_seconds"]
                assert 0.2 < found[rule]["saved_seconds"] < elapsed
    check_recording(tmp_path, check, SYSTEM_PYTHON, PYTHON_SHAPES, shape)


def test_plain_record_suggests_wall(shapes, tmp_path):
    def suggests(name, *command):
        screen = auger("record", "-o", tmp_path / name, "--", *command).stderr
        return "auger record --wall" in " ".join(screen.split())
    assert suggests("waits", SYSTEM_PYTHON, "-c", "import time; sum(range(10**6)); time.sleep(2)")
    doubts = ask("report", tmp_path / "waits")["trust"]["doubts"]
    assert ("waited", "mostly") in [(doubt["kind"], doubt["verdict"]) for doubt in doubts]
    assert not suggests("computes", shapes, "unused")


def test_profiles_that_cannot_answer(tmp_path):
    folded = tmp_path / "stacks.folded"
    folded.write_text("main;solve 30\nmain;prepare 10\n")
    assert "no elapsed time" in refusal("top", folded, "--metric", "elapsed")
    assert "not a time" in refusal("threads", folded)
    assert "does not tell threads apart" in refusal("threads", PROGRAMS / "../samples/py27.pstats")
