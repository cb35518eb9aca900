"""`auger try`: which settings it picks, what it says of them, and how it treats the command."""
import json
import os
import shlex
import signal
import subprocess
import time
from pathlib import Path

import pytest

from harness import AUGER, SYSTEM_PYTHON, ask, auger, build, record, refusal, run
from quiet import statistically


def trial(*command, options=(), **how):
    done = auger("try", "--format", "json", *options, "--", *command, **how)
    return json.loads(done.stdout)


def row_of(report, words):
    return next(row for row in report["rows"] if words in row["setting"])


def shell(script, *settings, options=("--runs", "3"), **how):
    given = [word for setting in settings for word in ("--with", setting)]
    return trial("sh", "-c", script, options=[*given, *options], **how)


@pytest.fixture(scope="module")
def tunable(tmp_path_factory):
    return build("tunable.c", tmp_path_factory.mktemp("tunable") / "tunable", "-fopenmp", "-ldl")


def test_malloc_is_told_to_keep_memory_that_is_freed_and_fetched_again(tunable):
    report = trial(tunable, "buffers", options=["--runs", "5"])
    row = row_of(report, "MALLOC_TRIM_THRESHOLD_")
    assert row["speedup_low"] < row["speedup"] < row["speedup_high"] and not row["changes_output"]
    with statistically():
        assert row["verdict"] == "faster" and row["speedup"] > 2
    pasted = run("sh", "-c", report["best_command"])
    assert pasted.stdout == run(tunable, "buffers").stdout


def test_a_finding_that_a_setting_may_mend_points_to_it(tunable, tmp_path):
    for work, is_pointed in ("buffers", True), ("arithmetic", False):
        record(tmp_path / work, tunable, work)
        report = ask("explain", tmp_path / work)
        advice = [each["advice"] or "" for each in report["findings"] + report["hotspots"]]
        assert any("`auger try" in words for words in advice) == is_pointed, report


def test_plain_arithmetic_is_run_only_once(tunable):
    done = auger("try", "--", tunable, "arithmetic")
    assert "Nothing was tried" in done.stdout and "sum" not in done.stdout
    first, *rest = done.stderr.splitlines()
    assert "will run several times" in first and len(rest) == 1 and rest[0].startswith("sum")


@pytest.mark.parametrize("work, env, expected", [
    ("blocks", {}, "libtcmalloc_minimal"),
    ("blas", {}, "libopenblas"),
    ("regions", {"OMP_NUM_THREADS": "2"}, "OMP_WAIT_POLICY=passive"),
    ("regions", {"OMP_NUM_THREADS": str(4 * os.cpu_count())}, "OMP_NUM_THREADS="),
])
def test_settings_go_by_the_profile_and_a_short_budget_runs_none(tunable, work, env, expected):
    if work == "blas":
        env = {"LD_LIBRARY_PATH": str(next(Path("/usr/lib").glob("*/blas")))}
    report = trial(tunable, work, options=["--budget", "1ms"], env=env)
    assert any(expected in row["setting"] for row in report["rows"]), report
    assert all(row["runs"] == 0 and row["speedup"] is None for row in report["rows"])
    assert report["best_command"] is None and "--budget" in report["warnings"][0]


def test_verdicts_are_those_of_known_times():
    script = "sleep ${PAUSE:-0.2}"
    report = shell(script, "PAUSE=0.1", "PAUSE=0.2", "PAUSE=0.35", options=["--runs", "4"])
    with statistically():
        assert [row["verdict"] for row in report["rows"]] == ["faster", "unclear", "slower"]
        assert report["rows"][0]["speedup"] == pytest.approx(2, rel=0.2)
    assert shlex.split(report["best_command"]) == ["env", "PAUSE=0.1", "sh", "-c", script]


def test_it_keeps_to_its_runs_and_the_last_is_plain(tmp_path):
    shell(f"echo ${{A:-plain}} >> {tmp_path}/log", "A=one", "A='two words'")
    log = (tmp_path / "log").read_text().splitlines()
    assert sorted(log) == ["one"] * 3 + ["plain"] * 4 + ["two words"] * 3 and log[-1] == "plain"


def test_it_keeps_to_its_budget(tmp_path):
    settings = [f"A={i}" for i in range(8)]
    shell(f"echo >> {tmp_path}/log; sleep 0.3", *settings, options=["--budget", "3"])
    assert len((tmp_path / "log").read_text()) <= 10


@pytest.mark.parametrize("timing", ["", "date +%N;", "echo fft: 0.0${OTHER:-2}s WALL;",
                                    "date +%N | cut -c -$(($$ % 4 + 6));"
                                    "seq 50000; date +%N | cut -c -$(($$ % 4 + 6));"])
def test_a_changed_result_is_quoted_and_a_timing_is_not(timing):
    report = shell(timing + "echo energy ${ENERGY:-1.25}", "ENERGY=1.26", "OTHER=1")
    assert [row["changes_output"] for row in report["rows"][:2]] == [True, False]
    assert 'changes the output: "energy 1.25" becomes "energy 1.26".' in report["warnings"][0]


def test_more_memory_is_warned_of():
    script = "import os; b'x' * int(os.environ.get('BYTES', 1))"
    report = shell(shlex.join([SYSTEM_PYTHON, "-Sc", script]), "BYTES=60000000", "A=1")
    assert [row["needs_more_memory"] for row in report["rows"][:2]] == [True, False]
    assert any("raises the peak of memory" in warning for warning in report["warnings"])


def test_a_failure_or_a_hang_under_one_setting_leaves_the_rest(tmp_path):
    script = f"""case $MODE in fail) printf 'Error:\\nno licence\\nSee /Errors' >&2; exit 3;;
                 crash) kill -SEGV $$;;
                 hang) sleep 600 & echo $! > {tmp_path}/pid; wait;; esac"""
    report = shell(script, "MODE=fail", "MODE=crash", "MODE=hang", "MODE=fine")
    failed, crashed, hung, fine = report["rows"]
    assert failed["failure"] == 'exited with status 3, after "no licence"'
    assert failed["speedup"] is None
    assert "signal 11" in crashed["failure"] and crashed["verdict"] == "unclear"
    assert hung["verdict"] == "slower" and fine["runs"] == 3
    state = Path(f"/proc/{(tmp_path / 'pid').read_text().strip()}/stat")
    assert not state.exists() or ") Z" in state.read_text()


def test_a_command_that_cannot_be_run_twice_ends_the_trials(tmp_path):
    report = shell(f"mkdir {tmp_path}/results", "A=1")
    assert report["best_command"] is None
    assert "must bear being run again" in " ".join(report["warnings"])


@pytest.mark.parametrize("feeding", ["seq 30000 | {}", "seq 30000 > in; {} < in", "seq inf | {}"])
def test_every_run_gets_the_same_input(feeding, tmp_path):
    line = f"{AUGER} try --runs 3 --with A=1 -- sh -c 'head -30000 | cksum >> log'"
    run("sh", "-c", feeding.format(line), cwd=tmp_path)
    log = (tmp_path / "log").read_text().splitlines(keepends=True)
    assert len(log) >= 7 and set(log) == {run("sh", "-c", "seq 30000 | cksum").stdout}


def test_an_interrupt_ends_the_run_and_prints_what_is_known(tmp_path):
    script = f"if [ $A ]; then echo $$ > {tmp_path}/pid; exec sleep 600; fi; sleep 1"
    with subprocess.Popen([AUGER, "try", "--with", "A=1", "--", "sh", "-c", script], text=True,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          env={**os.environ, "TMPDIR": str(tmp_path)}) as process:
        while not (tmp_path / "pid").exists() and process.poll() is None:
            time.sleep(0.02)
        process.send_signal(signal.SIGINT)
        assert "interrupted" in process.stdout.read() and process.wait() == -signal.SIGINT
    assert not list(tmp_path.glob("auger-*"))


def test_wrong_usage_gets_one_line():
    assert "no setting" in refusal("try", "--with", "fast", "--", "true", status=125)
    assert "--runs" in refusal("try", "--runs", "1", "--", "true", status=125)
    ranked = {"OMPI_COMM_WORLD_RANK": "1", "OMPI_COMM_WORLD_SIZE": "2"}
    assert "launcher inside" in refusal("try", "--", "true", status=125, env=ranked)
    assert "status 1, so nothing was tried" in auger("try", "--", "false", status=125).stderr
    assert "no command" in auger("try", "--", "no-such-program", status=127).stderr
