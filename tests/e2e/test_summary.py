"""The first screen, source listings and comparisons, on real recordings."""
import os
import shutil
import subprocess

import pytest
from harness import AUGER, PROGRAMS, SYSTEM_PYTHON, ask, auger, build, record, refusal, top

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


@pytest.fixture
def program(tmp_path):
    return build("two_loops.c", tmp_path / "two_loops")


def hottest(listing):
    return max(listing["rows"], key=lambda row: row["total"])


def test_the_first_screen_and_the_saved_source(script, tmp_path):
    process = auger(SYSTEM_PYTHON, "model.py", cwd=tmp_path, env={"COLUMNS": "120"})
    screen = " ".join(process.stderr.split())
    assert process.stdout == "" and len(process.stderr.splitlines()) <= 40
    for words in ("of CPU time", "peak memory", "1 thread", "clock)", "Can I believe it?", "±",
                  f"model.py:{SLOW_LINE}", "total = sum(map(", "Saved in auger.000", "Next: "):
        assert words in screen

    script.write_text("# moved\n" + SCRIPT)
    (tmp_path / "elsewhere").mkdir()
    database = shutil.copy(tmp_path / "auger.000/profile.db", tmp_path / "elsewhere")
    summary = ask("report", database)
    first = summary["own_lines"][0]
    assert first["line"] == SLOW_LINE and first["self_pct"] > 70 and len(summary["functions"]) == 5
    assert 70 < summary["trust"]["accounted_pct"] < 115
    auger("top", "auger.000", "--debug-dir", tmp_path, cwd=tmp_path)  # parses the run again
    for words in (["add_up"], ["model.py", database], []):
        rows = {row["line"]: row for row in ask("source", *words, cwd=tmp_path)["rows"]}
        assert rows[SLOW_LINE]["source"].endswith("# the slow line")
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


def verdicts(*words, **how):
    rows = ask("diff", *words, **how)["rows"]
    return {row["function"]: row["verdict"] for row in rows}


def test_diff_of_the_two_newest_across_a_rebuild(tmp_path):
    for name, factor in (("old", 1), ("new", 8)):
        program = build("two_loops.c", tmp_path / f"{name}-binary", "-g0")
        record(tmp_path / name, program, factor)
    found = verdicts(cwd=tmp_path)
    assert found["changed"] == "slower" and found["steady"] != "slower"
    assert verdicts("new", "old", cwd=tmp_path)["changed"] == "faster"
    assert "changed got" in refusal("diff", "--fail-above", "50", cwd=tmp_path)
    auger("diff", "--fail-above", "5000", cwd=tmp_path)
    auger("diff", "new", "old", "--focus", "changed", "--fail-above", "0", cwd=tmp_path)


def test_repeats_judge_the_total(program, tmp_path):
    record(tmp_path / "old", program, 1, options=["--repeat", "3"])
    record(tmp_path / "new", program, 8, options=["--repeat", "3"])
    answer = ask("diff", cwd=tmp_path)
    assert (answer["old_runs"], answer["new_runs"], answer["total_verdict"]) == (3, 3, "slower")
    assert top(tmp_path / "old")["total"] == pytest.approx(3 * answer["old_total"])
    assert auger("report", tmp_path / "old").stdout.startswith("Ran 3 times")


def test_each_repeat_starts_alike(tmp_path):
    (tmp_path / "input").write_text("data\n")
    with open(tmp_path / "input") as file:
        lines = subprocess.check_output(
            [AUGER, "record", "-q", "--repeat", "3", "sh", "-c",
             "cat; grep SigIgn /proc/self/status; ulimit -n"],
            stdin=file, cwd=tmp_path).splitlines()
    assert lines[0] == b"data" and lines == lines[:3] * 3


def test_a_failed_repeat_is_set_aside(tmp_path):
    process = record(tmp_path / "result", "sh", "-c", "test -e once && exit 7; touch once",
                     options=["--repeat", "4"], status=7, cwd=tmp_path)
    assert "run 2 of 4 failed" in process.stderr
    assert sorted(os.listdir(tmp_path / "result")) == ["run-1", "run-2-failed"]
    refusal("record", "--repeat", "2", "no-such-program", status=127, cwd=tmp_path)
    assert "--repeat" in refusal("record", "--repaet", "2", "true", status=125, cwd=tmp_path)
    assert not list(tmp_path.glob("auger.*"))
