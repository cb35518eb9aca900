"""`auger diff` and `record --repeat`, on real recordings."""
import os
import subprocess

import pytest
from harness import AUGER, ask, auger, build, record, refusal, top
from quiet import statistically


@pytest.fixture
def program(tmp_path):
    return build("two_loops.c", tmp_path / "two_loops")


def verdicts(*words, **how):
    rows = ask("diff", *words, **how)["rows"]
    return {row["function"]: row["verdict"] for row in rows}


def test_diff_of_the_two_newest_across_a_rebuild(tmp_path):
    for name, factor in (("old", 1), ("new", 8)):
        program = build("two_loops.c", tmp_path / f"{name}-binary", "-g0")
        record(tmp_path / name, program, factor)
    found = verdicts(cwd=tmp_path)
    with statistically():
        assert found["changed"] == "slower" and found["steady"] != "slower"
        assert verdicts("new", "old", cwd=tmp_path)["changed"] == "faster"
        assert "changed got" in refusal("diff", "--fail-above", "50", cwd=tmp_path)
    auger("diff", "--fail-above", "5000", cwd=tmp_path)
    auger("diff", "new", "old", "--focus", "changed", "--fail-above", "0", cwd=tmp_path)


def test_a_run_that_became_too_short_for_a_sample(tmp_path):
    record(tmp_path / "old", build("two_loops.c", tmp_path / "two_loops", "-g0"), 8)
    record(tmp_path / "new", "true")
    assert verdicts(cwd=tmp_path)["changed"] == "faster"
    assert verdicts("new", "old", cwd=tmp_path)["changed"] == "slower"


def test_repeats_judge_the_total(program, tmp_path):
    record(tmp_path / "old", program, 1, options=["--repeat", "3"])
    record(tmp_path / "new", program, 8, options=["--repeat", "3"])
    answer = ask("diff", cwd=tmp_path)
    with statistically():
        assert (answer["old_runs"], answer["new_runs"], answer["total_verdict"]) == (3, 3, "slower")
    assert top(tmp_path / "old")["total"] == pytest.approx(3 * answer["old_total"])
    assert auger("report", tmp_path / "old").stdout.startswith("Ran 3 times")


def test_one_run_a_side_shows_a_total_that_changed_many_times_over(program, tmp_path):
    record(tmp_path / "old", program, 12)
    record(tmp_path / "new", program, 1)
    with statistically():
        assert ask("diff", cwd=tmp_path)["total_verdict"] == "faster"
        assert "times faster" in " ".join(auger("diff", cwd=tmp_path).stdout.split())
    assert ask("diff", "old", "old", cwd=tmp_path)["total_verdict"] == "unclear"


def test_a_wait_shows_in_the_elapsed_time(tmp_path):
    record(tmp_path / "old", "sleep", "0.3")
    record(tmp_path / "new", "true")
    answer = ask("diff", cwd=tmp_path)
    assert answer["old_elapsed_seconds"] >= 0.3 and answer["new_elapsed_seconds"] > 0
    assert "The run took" in auger("diff", cwd=tmp_path).stdout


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
    assert sorted(os.listdir(tmp_path / "result")) == [".gitignore", "run-1", "run-2-failed"]
    refusal("record", "--repeat", "2", "no-such-program", status=127, cwd=tmp_path)
    assert "--repeat" in refusal("record", "--repaet", "2", "true", status=125, cwd=tmp_path)
    assert not list(tmp_path.glob("auger.*"))


def test_large_changes_are_found_though_no_share_moved(tmp_path):
    source = tmp_path / "a.c"
    source.write_text("""#include <time.h>
        #define UNTIL(ms) while (clock() < 1000L * (ms)) for (volatile int i = 0; i < 99999; i++)
        __attribute__((noipa)) void load(int n) { UNTIL(n); }
        __attribute__((noipa)) void clean(int n) { UNTIL(2 * n); }
        int main(int argc, char **argv) { load(argc * 80); clean(argc * 80); }""")
    program = build(source, tmp_path / "a")
    record(tmp_path / "old", program, 2, 3, 4, options=["--wall"])
    record(tmp_path / "new", program)
    for order, verdict in ((["old", "new"], "faster"), (["new", "old"], "slower")):
        answer = ask("diff", *order, cwd=tmp_path)
        assert answer["metric"] == "cpu" and auger("diff", *order, cwd=tmp_path).stderr == ""
        found = {row["function"]: row["verdict"] for row in answer["rows"]}
        with statistically():
            assert found["load"] == found["clean"] == verdict
