"""Jobs that end badly or never, and tight limits: each leaves a result that says what happened."""
import os
import signal
import subprocess
import time

import pytest

from harness import AUGER, SYSTEM_PYTHON, ask, auger, record, run, seconds_under, stacks, top

# Says its pid after each 0.3 s of work, and ends when its input does.
JOB = """
import os, select, sys, time
def work():
    end = time.process_time() + 0.3
    while time.process_time() < end: sum(range(1000))
while not select.select([0], [], [], 0)[0]:
    work()
    print(os.getpid(), flush=True)
"""


@pytest.fixture
def job(tmp_path):
    with subprocess.Popen([AUGER, "record", "-q", "-o", tmp_path / "r", SYSTEM_PYTHON, "-c", JOB],
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
                          start_new_session=True) as process:
        process.program = int(process.stdout.readline())
        yield process


def wait_for_ending(result, ending):
    deadline = time.monotonic() + 20
    while ask("report", result)["run"]["ending"] != ending:
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.parametrize("whom, number", [("record", signal.SIGTERM), ("group", signal.SIGTERM),
                                          ("group", signal.SIGINT), ("program", signal.SIGKILL)])
def test_a_signal_ends_the_job(whom, number, job, tmp_path):
    os.kill({"record": job.pid, "group": -job.pid, "program": job.program}[whom], number)
    assert job.wait(30) == -number
    assert ask("report", tmp_path / "r")["run"]["exit_signal"] == number
    assert seconds_under(stacks(tmp_path / "r"), "work") > 0.2


def test_both_are_killed(job, tmp_path):
    os.killpg(job.pid, signal.SIGKILL)
    wait_for_ending(tmp_path / "r", "unknown")
    assert seconds_under(stacks(tmp_path / "r"), "work") > 0.2
    assert sum(path.stat().st_size for path in (tmp_path / "r/raw").iterdir()) < 1e6


def test_sampling_goes_on_without_record_and_can_be_read_meanwhile(job, tmp_path):
    assert "still running" in auger("report", tmp_path / "r").stdout
    job.kill()
    early = top(tmp_path / "r")["total"]
    while top(tmp_path / "r")["total"] < early + 0.3:
        assert job.stdout.readline()
    job.stdin.close()
    wait_for_ending(tmp_path / "r", "unknown")
    assert auger("top", tmp_path / "r").stderr == ""


def test_sampling_stops_after_its_duration_and_the_program_goes_on(known, tmp_path):
    process = record(tmp_path / "r", known, "children", 1.5, options=["--duration", 0.5])
    assert "part_c" in process.stdout
    assert 0.05 < top(tmp_path / "r")["total"] < 0.56
    assert ask("report", tmp_path / "r")["run"]["paused_seconds"] > 0.9


def test_a_full_disk(known, tmp_path):
    unshare = ["unshare", "--map-root-user", "--mount"]
    if run(*unshare, "mount", "-t", "tmpfs", "none", tmp_path, status=None).returncode:
        pytest.skip("no file system can be mounted here")
    (tmp_path / "disk").mkdir()
    script = (f"mount -t tmpfs -o size=48k none disk && {AUGER} record -o disk/r -F 20000 "
              f"{SYSTEM_PYTHON} -c 'import decimal, json, unittest; sum(range(10**7)); exit(5)'; "
              "status=$?; cp -r disk/r r; exit $status")
    assert "No space left" in run(*unshare, "sh", "-c", script, cwd=tmp_path, status=5).stderr
    assert ask("report", tmp_path / "r")["run"]["exit_status"] == 5
    assert top(tmp_path / "r")["samples"] > 10


@pytest.mark.parametrize("limit", ["-f 0", "-f 24", "-n 4", "-v 12000", "-s 64", "-l 0", "-i 0"])
def test_a_tight_limit(limit, known, tmp_path):
    process = record(tmp_path / "r", "bash", "-c", f"ulimit {limit}; exec {known} plain 0.4",
                     options=["-F", 20000])
    assert "part_c" in process.stdout
    # What could not be sampled is owned up to.
    assert top(tmp_path / "r")["total"] == pytest.approx(
        ask("report", tmp_path / "r")["run"]["cpu_seconds"], abs=0.04)


def test_a_thousand_tiny_commands(tmp_path):
    record(tmp_path / "r", "sh", "-c", "for i in $(seq 1000); do /bin/true; done")
    assert len(list((tmp_path / "r/raw").iterdir())) < 500
    assert top(tmp_path / "r")["total"] == pytest.approx(
        ask("report", tmp_path / "r")["run"]["cpu_seconds"], rel=0.3)
