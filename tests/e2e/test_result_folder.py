"""Where a result goes never keeps a job from running, nor harms its own use of files."""
import contextlib
import os
import shutil
import signal
import sqlite3
import subprocess

import pytest

from harness import (AUGER, PROJECT, SYSTEM_PYTHON, ask, auger, build, record, run, seconds_under,
                     stacks, top)
from quiet import statistically
from watched import wait_until

WORK = """
import sys, time
def work():
    end = time.process_time() + 0.15
    while time.process_time() < end: sum(range(1000))
work()
"""
# Works once, and again for each line of input.
STEPS = WORK + "print(flush=True)\nfor line in sys.stdin: work(); print(flush=True)"


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def worked(result):
    return seconds_under(stacks(result), "work")


@pytest.fixture
def here(tmp_path, monkeypatch):
    """A working folder, and beside it the one for temporary files, which must end up empty."""
    for name in ("here", "tmp"):
        (tmp_path / name).mkdir()
    monkeypatch.chdir(tmp_path / "here")
    monkeypatch.setenv("TMPDIR", str(tmp_path / "tmp"))
    yield tmp_path / "here"
    assert not list((tmp_path / "tmp").glob("auger-streams-*"))


def launch(variables, *options):
    assert auger("record", "-q", *options, "echo", "ran", env=variables).stdout == "ran\n"


@pytest.mark.parametrize("variables", [
    {"SLURM_JOB_ID": "7", "SLURM_STEP_ID": "0", "PMI_RANK": "0", "PMI_SIZE": "1"},
    {"FLUX_JOB_ID": "f2Abc", "FLUX_TASK_RANK": "0", "FLUX_JOB_SIZE": "1"},
    {"OMPI_COMM_WORLD_RANK": "0", "OMPI_COMM_WORLD_SIZE": "1"}])
def test_a_job_of_one_rank_is_an_ordinary_run(variables, here):
    launch(variables)
    launch(variables)
    assert names(here) == ["auger.000", "auger.001"] and (here / "auger.001/raw").is_dir()


@pytest.mark.parametrize("job, name", [({"PBS_JOBID": "7.head"}, "auger.job-7.head"),
                                       ({"LSB_JOBID": "8"}, "auger.job-8"), ({}, "auger.job")])
def test_the_ranks_of_each_launch_agree_on_a_new_folder(job, name, here):
    for size in (2, 4, 2):
        ranks = [subprocess.Popen([AUGER, "record", "-q", "true"], env={
            **os.environ, **job, "PMI_RANK": str(rank), "PMI_SIZE": str(size)})
            for rank in reversed(range(size))]
        assert [rank.wait(60) for rank in ranks] == [0] * size
    assert {folder: len(list((here / folder).glob("rank-*/profile.db")))
            for folder in names(here)} == {name: 2, f"{name}-2": 4, f"{name}-3": 2}


@pytest.mark.parametrize("size", [1, 2])
def test_a_restart_gets_another_folder_than_the_one_named(size, here):
    for attempt in range(3):
        for rank in range(size):
            launch({"RANK": str(rank), "LOCAL_RANK": str(rank), "WORLD_SIZE": str(size),
                    "TORCHELASTIC_RESTART_COUNT": str(attempt)}, "-o", "job/")
    assert names(here) == ["job", "job-2", "job-3"]
    assert len(list(here.glob("job-3/**/run.stream"))) == size


@pytest.mark.parametrize("variables", [{}, {"PMI_RANK": "0", "PMI_SIZE": "2"}])
def test_a_folder_that_cannot_be_written_does_not_stop_the_program(variables, here):
    process = auger("record", "sh", "-c", "echo ran; exit 3", cwd="/proc", status=3, env=variables)
    [result] = (here / "../tmp").iterdir()
    assert process.stdout == "ran\n" and f"/{result.name}\n" in process.stderr
    assert ask("report", result)["run"]["exit_status"] == 3


def test_nor_does_a_disk_that_takes_nothing(here):
    script = f"ulimit -f 0; exec {AUGER} record sh -c 'echo ran; exit 3'"
    process = run("sh", "-c", script, status=3)
    assert process.stdout == "ran\n" and "runs unprofiled" in process.stderr
    assert not names(here) and not names(here / "../tmp")


@pytest.mark.parametrize("options", [[], ["-o", "deep/r"]])
def test_a_program_that_archives_its_folder_meets_no_large_or_changing_file(options, here):
    auger("record", "-q", *options, "sh", "-c", "tar cf ../all.tar .", timeout=60)
    assert (here / "../all.tar").stat().st_size < 100_000


def test_git_ignores_results_but_not_what_the_program_puts_beside_them(here):
    run("git", "init", "-q")
    auger("record", "-q", "--repeat", 2, "true")
    for rank in range(2):
        launch({"PMI_RANK": str(rank), "PMI_SIZE": "2"})
        launch({"PMI_RANK": str(rank), "PMI_SIZE": "2"}, "-o", "job")
    top("job")
    record("r", "sh", "-c", "echo > r/output.txt; git add -A")
    run("git", "add", "-A")
    assert run("git", "ls-files").stdout == "r/output.txt\n"


def test_a_program_that_cleans_its_folder_keeps_its_profile(here):
    step = f"{SYSTEM_PYTHON} -c '{WORK}'"
    process = auger("record", "-q", "sh", "-c", f"{step}; rm -r ./*; {step}")
    assert "has been written again" in process.stderr
    assert len(top("auger.000", "--focus", "work", "--by", "process")["rows"]) == 2


def test_a_result_elsewhere_that_is_removed_is_owned_up_to(here):
    assert "was removed while" in record("../r", "sh", "-c", "rm -r ../r; exit 3", status=3).stderr


def test_a_process_that_cannot_reach_the_temporary_folder_writes_to_the_result(here):
    record("r", "sh", "-c", f"mv ../tmp ../gone; {SYSTEM_PYTHON} -c '{WORK}'; mv ../gone ../tmp")
    assert worked("r") > 0.05


def start_steps(result, **how):
    job = subprocess.Popen([AUGER, "record", "-q", "-o", result, SYSTEM_PYTHON, "-c", STEPS],
                           stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0,
                           start_new_session=True, **how)
    job.stdout.readline()
    return job


def step(job):
    job.stdin.write(b"\n")
    job.stdout.readline()


def ending(result):
    return ask("report", result)["run"]["ending"]


@pytest.mark.parametrize("whom", ["record", "both"])
def test_a_reader_sees_all_samples_while_it_runs_and_after_a_kill(whom, here):
    with start_steps("r") as job:
        assert ending("r") == "running" and worked("r") > 0.05
        shutil.copytree("r", "copy")
        os.kill(job.pid if whom == "record" else -job.pid, signal.SIGKILL)
        if whom == "record":
            early = worked("r")
            step(job)
            assert worked("r") > early + 0.05
    wait_until(lambda: ending("copy") == "unknown")
    assert ending("r") == "unknown" and worked("r") == worked("copy")
    assert sum(path.stat().st_size for path in here.glob("r/raw/*")) < 1e6


@pytest.mark.parametrize("answer, lacking", [("errno = ENOLCK, -1", "reader"),
                                             ("errno = ENOSYS, -1", "both")])
@pytest.mark.parametrize("result", ["r", "../r"])
def test_reading_where_locks_fail_leaves_the_recording_alone(answer, lacking, result, here):
    library = here / "../no_flock.so"
    run("gcc", "-shared", "-fPIC", "-xc", "-o", library, "-",
        input=f"#include <errno.h>\nint flock(int fd, int how) {{ return {answer}; }}")
    without = {"LD_PRELOAD": str(library)}
    with start_steps(result, env={**os.environ, **(without if lacking == "both" else {})}) as job:
        assert ask("report", result, env=without)["run"]["ending"] == "running"
        sizes = [path.stat().st_size for path in here.parent.glob("**/[0-9]*.stream")]
        assert max(sizes) > 1e9
        early = worked(result)
        step(job)
    assert worked(result) > early + 0.05
    assert max(path.stat().st_size for path in (here / result).glob("raw/*")) < 1e6


def test_binaries_opened_during_the_run_give_the_same_database(libraries_python, tmp_path):
    def rows():
        with contextlib.closing(sqlite3.connect(tmp_path / "r/profile.db")) as database:
            return list(database.iterdump())

    auger("record", "-o", tmp_path / "r", libraries_python, "-c", "import pandas",
          env={"OPENBLAS_NUM_THREADS": "1"})
    at_the_end_of_the_run = rows()
    (tmp_path / "r/profile.db").unlink()
    assert top(tmp_path / "r")["rows"]
    assert rows() == at_the_end_of_the_run


def test_a_long_stream_is_packed_and_damage_to_it_is_told(tmp_path):
    program = build(PROJECT / "bench/programs/pause.c", tmp_path / "pause")
    record(tmp_path / "r", "sh", "-c", f"ulimit -c 0; ulimit -t 2; exec {program} 100",
           options=["-F", 10000], status=None)
    stream = max((tmp_path / "r/raw").iterdir(), key=lambda path: path.stat().st_size)
    data = bytearray(stream.read_bytes())
    used_bytes = int.from_bytes(data[16:24], "little")
    assert len(data) < used_bytes / 2 or used_bytes < 2 << 20
    total = top(tmp_path / "r")["total"]
    with statistically():  # the limit counts ticks, which on a busy machine is not the true time
        assert total == pytest.approx(2, rel=0.1)
    data[len(data) // 2:len(data) // 2 + 64] = b"\xff" * 64
    stream.write_bytes(data)
    (tmp_path / "r/profile.db").unlink()
    assert "damaged" in auger("top", tmp_path / "r").stderr
