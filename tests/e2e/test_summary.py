"""The first screen and source listings, on real recordings."""
import os
import shutil
import sqlite3

import pytest
from harness import PROGRAMS, SYSTEM_PYTHON, ask, auger, build, record
from quiet import statistically

SCRIPT = """\
import fractions
import time


def add_up():
    total, end = 0, time.process_time() + 0.5
    while time.process_time() < end:
        total = sum(map(fractions.Fraction, range(200)))  # the slow line
    return total


add_up()
"""
SLOW_LINE = 8


@pytest.fixture
def script(tmp_path):
    path = tmp_path / "model.py"
    path.write_text(SCRIPT)
    return path


def hottest(listing):
    return max(listing["rows"], key=lambda row: row["total"])


def test_the_first_screen_and_the_saved_source(script, tmp_path):
    process = auger(SYSTEM_PYTHON, "model.py", cwd=tmp_path, env={"COLUMNS": "120"})
    screen = " ".join(process.stderr.split())
    assert process.stdout == "" and len(process.stderr.splitlines()) <= 40
    with statistically():
        for words in ("of CPU time", "peak memory", "1 thread", "clock)", "believe the shares",
                      "±", f"model.py:{SLOW_LINE}", "total = sum(map(", "Saved in auger.000",
                      "Next: "):
            assert words in screen

    script.write_text("# moved\n" + SCRIPT)
    (tmp_path / "elsewhere").mkdir()
    database = shutil.copy(tmp_path / "auger.000/profile.db", tmp_path / "elsewhere")
    summary = ask("report", database)
    first = summary["own_lines"][0]
    with statistically():
        assert first["line"] == SLOW_LINE and first["self_pct"] > 70
        assert len(summary["functions"]) == 5
        assert 70 < summary["trust"]["accounted_pct"] < 115
    auger("top", "auger.000", "--debug-dir", tmp_path, cwd=tmp_path)  # parses the run again
    for words in (["add_up"], ["model.py", database], []):
        rows = {row["line"]: row for row in ask("source", *words, cwd=tmp_path)["rows"]}
        assert rows[SLOW_LINE]["source"].endswith("# the slow line")
        with statistically():
            assert rows[SLOW_LINE]["total_pct"] > 70


def test_without_saved_source_an_edit_gets_a_note(script, tmp_path):
    result = tmp_path / "result"
    record(result, SYSTEM_PYTHON, script, options=["--no-source"])
    assert b"the slow line" not in (result / "profile.db").read_bytes()
    assert "# the slow line" in auger("source", "add_up", result).stdout

    dates = script.stat()
    script.write_text("# moved\n" + SCRIPT)
    os.utime(script, ns=(dates.st_atime_ns, dates.st_mtime_ns))
    assert "has changed" in auger("source", "add_up", result).stderr
    with statistically():
        row = hottest(ask("source", "add_up", result))
        assert (row["line"], row["source"]) == (SLOW_LINE, None)
    assert "has changed" in auger("report", result).stdout
    script.unlink()
    assert "not on this machine" in auger("source", "add_up", result).stderr


def test_source_as_other_editors_save_it(script, tmp_path):
    script.write_bytes(("\ufeff" + SCRIPT.replace("    ", "\t").replace("\n", "\r\n")).encode())
    record(tmp_path / "result", SYSTEM_PYTHON, script)
    rows = ask("source", "model.py", tmp_path / "result")["rows"]
    assert [row["source"] or "" for row in rows] == SCRIPT.splitlines()


def test_native_source_with_inlined_code(tmp_path):
    source = shutil.copy(PROGRAMS / "two_loops.c", tmp_path)
    program = build(source, tmp_path / "program")
    record(tmp_path / "result", program)
    with statistically():
        listing = ask("source", "steady", tmp_path / "result")
        assert hottest(listing)["source"].strip() == "churn(rounds);"
        assert {row["function"] for row in listing["rows"]} == {"steady", "churn"}
        assert "Inlined here: churn" in auger("source", "steady", tmp_path / "result").stdout

    with open(source, "a") as file:
        file.write("// edited, but not built again\n")
    record(tmp_path / "stale", program)
    assert "has changed" in auger("source", "steady", tmp_path / "stale").stderr


@pytest.mark.parametrize("command, reason", [(["true"], "too short"), (["sleep", "0.5"], "waited")])
def test_a_run_without_samples_says_why(command, reason, tmp_path):
    # At one sample a second, none can fall in the millisecond that these take.
    screens = (auger("record", "-F", "1", *command, cwd=tmp_path).stderr for _ in range(5))
    assert any("No samples" in screen and reason in screen for screen in screens)


def test_a_failed_run_is_not_simply_believed(script, tmp_path):
    script.write_text(SCRIPT + "raise SystemExit(3)\n")
    record(tmp_path / "result", SYSTEM_PYTHON, script, status=3)
    trust = ask("report", tmp_path / "result")["trust"]
    assert trust["verdict"] != "yes" and "failed" in {doubt["kind"] for doubt in trust["doubts"]}


@pytest.mark.parametrize("options", [[], ["--clock", "timer"]])
def test_the_overhead_includes_the_delivery_of_the_signals(script, tmp_path, options):
    auger("record", "-q", "-o", tmp_path / "result", *options, SYSTEM_PYTHON, script)
    facts = dict(sqlite3.connect(tmp_path / "result/profile.db").execute("SELECT * FROM facts"))
    assert facts["delivery_seconds"] > 0
    summary = ask("report", tmp_path / "result")
    seconds = summary["trust"]["overhead_pct"] / 100 * summary["run"]["cpu_seconds"]
    assert seconds == pytest.approx(facts["handler_seconds"] + facts["delivery_seconds"], rel=0.01)
