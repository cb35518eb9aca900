"""Jobs of several ranks: under real launchers, with ranks that go wrong, and generated at scale."""
import json
import os
import shutil
import signal
import sqlite3
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import (AUGER, SYSTEM_PYTHON, ask, auger, build, build_tool, refusal, run,
                     seconds_under, stacks, top)
from hosts import LAUNCHERS
from quiet import statistically

BUSY = [SYSTEM_PYTHON, "-Sc", "import time\nwhile time.process_time() < 0.1: pass"]


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mpi")
    return {name: build("uneven_ranks.c", folder / name, compiler=f"mpicc.{name}")
            for name in LAUNCHERS}


def findings(profile):
    return {finding["rule"]: finding for finding in ask("explain", profile)["findings"]}


def notes(profile):
    return {note["kind"]: note["message"] for note in ask("report", profile)["notes"]}


def ranks_of(profile):
    return [row["rank"] for row in ask("ranks", profile)["rows"]]


def assert_rank_1_is_slow(job):
    rows = ask("ranks", job)["rows"]
    assert [row["rank"] for row in rows] == [0, 1]
    with statistically():
        for row, seconds in zip(rows, (0.2, 0.6)):
            assert seconds_under(stacks(job, "--rank", row["rank"]), "relax") == pytest.approx(
                seconds, rel=0.25)
            assert row["computing"] == pytest.approx(seconds, abs=0.15)
        assert rows[0]["mpi"] > 0.05
        finding = findings(job)["rank-imbalance"]
        assert "rank 1" in finding["title"] and "relax" in finding["title"]
        assert finding["file"].endswith("uneven_ranks.c")


@pytest.mark.parametrize("mpi", LAUNCHERS)
def test_ranks_agree_on_a_folder_and_the_slow_one_is_named(programs, tmp_path, mpi):
    process = run(*LAUNCHERS[mpi], 2, AUGER, "record", "--", programs[mpi], cwd=tmp_path)
    [job] = tmp_path.iterdir()
    assert job.name.startswith("auger.job-")
    assert process.stderr.count("Can I believe the shares?") == 1
    assert_rank_1_is_slow(job)
    assert not notes(job).keys() & {"rank-missing", "rank-killed", "mixed-jobs"}


@pytest.mark.parametrize("mpi", LAUNCHERS)
def test_recording_the_launcher_gives_the_same_ranks(programs, tmp_path, mpi):
    auger("record", "-q", "-o", tmp_path / "job", "--", *LAUNCHERS[mpi], 2, programs[mpi])
    assert_rank_1_is_slow(tmp_path / "job")


def test_a_job_that_only_talks_is_communication_bound(programs, tmp_path):
    run(*LAUNCHERS["openmpi"], 2, AUGER, "record", "-q", "-o", tmp_path, "--",
        programs["openmpi"], 300)
    with statistically():
        assert "Allreduce" in findings(tmp_path)["communication-bound"]["title"]


def test_mpi4py_with_some_ranks_recorded(tmp_path):
    (tmp_path / "model.py").write_text("""
import time
from mpi4py import MPI
def solve(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        sum(range(10000))
solve(0.7 if MPI.COMM_WORLD.rank == 2 else 0.1)
print(MPI.COMM_WORLD.allreduce(1))
""")
    process = run(*LAUNCHERS["openmpi"], 3, AUGER, "record", "-o", "job", "--ranks", "1-5", "--",
                  SYSTEM_PYTHON, "model.py", cwd=tmp_path)
    assert process.stdout.count("3") == 3 and process.stderr.count("Can I believe the shares?") == 1
    assert ranks_of(tmp_path / "job") == [1, 2] and "rank-missing" not in notes(tmp_path / "job")
    with statistically():
        assert "rank 2" in findings(tmp_path / "job")["rank-imbalance"]["title"]
        assert ask("ranks", cwd=tmp_path)["rows"][0]["mpi"] > 0.02


def as_rank(rank, count=4, job="7"):
    """What srun gives a task."""
    return {"SLURM_PROCID": str(rank), "SLURM_STEP_NUM_TASKS": str(count), "SLURM_JOB_ID": job,
            "SLURM_STEP_ID": "0"}


@pytest.fixture(scope="module")
def recorded_job(tmp_path_factory):
    folder = tmp_path_factory.mktemp("job")
    for rank in range(4):
        auger("record", "-q", "--", *BUSY, env=as_rank(rank), cwd=folder)
    return folder / "auger.job-7.0"


@pytest.fixture
def job(recorded_job, tmp_path):
    return shutil.copytree(recorded_job, tmp_path / "job")


def test_what_a_rank_cannot_do_gets_one_line(job, tmp_path):
    def refused(*options, env):
        return refusal("record", *options, "--", "true", status=125, env=env, cwd=tmp_path)

    assert "needs a launcher" in refused("--ranks", "0", env={})
    assert "0,8-15" in refused("--ranks", "1-", env=as_rank(0))
    assert "from 0 to 3" in refused("--ranks", "4", env=as_rank(0))
    assert "rank-0 is not empty" in refused("-o", job, env=as_rank(0))
    assert "is not empty" in refused("-o", job / "rank-0", env=as_rank(0))
    assert [path.name for path in tmp_path.iterdir()] == ["job"]


def test_the_merge_is_the_sum_at_real_times_and_is_kept_until_stale(job):
    totals = [top(job / f"rank-{rank}")["total"] for rank in range(4)]
    assert top(job)["total"] == pytest.approx(sum(totals))
    assert top(job, "--rank", "2")["total"] == pytest.approx(totals[2])
    # They were recorded one after another.
    [(start,)] = sqlite3.connect(job / "profile.db").execute(
        "SELECT min(start_seconds) FROM processes WHERE rank = 1")
    with statistically():
        early = top(job, "--time", f":{start}", "--by", "process")["rows"]
        assert start > 0.1 and {row["rank"] for row in early} == {0}
    made = (job / "profile.db").stat().st_mtime_ns
    top(job)
    assert (job / "profile.db").stat().st_mtime_ns == made
    shutil.rmtree(job / "rank-3")
    assert top(job)["total"] == pytest.approx(sum(totals[:3]))
    assert "rank 3" in notes(job)["rank-missing"]


def test_a_merge_that_cannot_be_saved_says_so(job):
    (job / "profile.db").unlink(missing_ok=True)
    result = run("prlimit", "--fsize=4096", AUGER, "top", "--format", "json", job)
    assert "profile.db" in result.stderr and not (job / "profile.db").exists()
    assert json.loads(result.stdout)["total"] == top(job)["total"]


def test_killed_running_and_damaged_ranks_are_named_and_the_rest_merged(job, tmp_path):
    for rank in (1, 2, 3):
        shutil.rmtree(job / f"rank-{rank}/raw")
        (job / f"rank-{rank}/profile.db").rename(tmp_path / "whole.db")
    (job / "rank-1/profile.db").write_bytes((tmp_path / "whole.db").read_bytes()[:-700])
    auger("record", "-q", "-o", job, "--", *BUSY[:2], BUSY[2] + "\nimport os; os.kill("
          "os.getpid(), 9)", env=as_rank(2), status=-signal.SIGKILL)
    with subprocess.Popen([AUGER, "record", "-q", "-o", job, "--", *BUSY[:2],
                           BUSY[2] + "\nprint(flush=True); input()"], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE, env={**os.environ, **as_rank(3)}) as running:
        running.stdout.readline()
        found, verdict = notes(job), ask("report", job)["trust"]["verdict"]
        running.communicate(b"\n")
    assert "rank 1 is left out" in found["rank-damaged"] and "rank 2" in found["rank-killed"]
    assert "rank 3" in found["rank-running"] and verdict != "yes"
    assert "rank-running" not in notes(job) and ranks_of(job) == [0, 2, 3]


def test_a_rank_whose_streams_are_cut_is_named_but_is_no_other_job(job):
    (job / "rank-0/profile.db").unlink()
    for stream in (job / "rank-0/raw").iterdir():
        os.truncate(stream, 50)
    found = notes(job)
    assert "mixed-jobs" not in found and any("rank 0" in note for note in found.values())
    assert ranks_of(job) == [1, 2, 3]


def test_ranks_of_another_job_are_noticed(job):
    auger("record", "-q", "-o", job, "--", *BUSY, env=as_rank(4, count=5, job="8"))
    assert "ranks 0-3 of one, and rank 4 of another" in notes(job)["mixed-jobs"]


def test_import_parses_again_and_tasks_share_the_work(job):
    databases = [job / f"rank-{rank}/profile.db" for rank in range(4)]
    before = [path.stat().st_mtime_ns for path in databases]
    time.sleep(0.02)
    auger("import", "-dir", job / "rank-0")
    assert [path.stat().st_mtime_ns > then for path, then in zip(databases, before)] == [
        True, False, False, False]
    auger("import", "--collection-dir", job)
    assert all(path.stat().st_mtime_ns > then for path, then in zip(databases, before))
    assert not (job / "profile.db").exists()
    for path in databases:
        path.unlink()
    auger("import", job, env=as_rank(1, count=2))
    assert [path.exists() for path in databases] == [False, True, False, True]
    process = run(*LAUNCHERS["mpich"], 2, AUGER, "import", "--cluster", job)
    assert process.stderr.count("merged 4 results") == 1


def test_imports_at_once_leave_a_whole_database(job):
    expected = top(job)
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda _: auger("import", "--cluster", job), range(4)))
    assert sqlite3.connect(job / "profile.db").execute("PRAGMA integrity_check").fetchall() == [
        ("ok",)]
    assert top(job / "profile.db") == expected
    assert {path.name[:6] for path in job.rglob(".*")} == {".gitig", ".ranks"}  # and no draft


def test_a_newer_merge_is_never_replaced(job):
    top(job)
    sqlite3.connect(job / "profile.db").execute("PRAGMA user_version = 1000")
    assert "upgrade auger" in refusal("top", job)
    assert "upgrade auger" in refusal("import", "--cluster", job)


def test_merge_adds_any_profiles(tmp_path):
    (tmp_path / "a").write_text("main;f 3\nmain;f;g 4\n")
    (tmp_path / "b").write_text("main;g 5\n")
    auger("export", "callgrind", "b", "-o", "edges", cwd=tmp_path)

    def merged(*names):
        auger("merge", *names, "-o", "".join(names) + ".db", cwd=tmp_path)
        sums = {}
        for row in top(tmp_path / ("".join(names) + ".db"))["rows"]:
            own, total = sums.get(row["function"], (0, 0))
            sums[row["function"]] = (own + row["self"], total + row["total"])
        return sums

    assert merged("a", "b") == merged("a", "edges") == {"main": (0, 12), "f": (3, 7), "g": (9, 9)}
    assert merged("edges", "edges") == {"main": (0, 10), "g": (10, 10)}
    assert "ab.db" in refusal("merge", "a", "-o", "ab.db", cwd=tmp_path)
    assert "missing" in refusal("merge", "a", "missing", "-o", "new", cwd=tmp_path)
    assert not (tmp_path / "new").exists()


def generate(folder, *arguments):
    run(build_tool("generate_ranks"), folder, *arguments)
    return folder


def test_a_large_generated_job_fits_one_screen_and_merges_in_stages(tmp_path):
    job = generate(tmp_path / "job", 300, 400, 16, 23)
    report = ask("ranks", job)
    assert report["load_balance"] == pytest.approx((400 + 200 * 8 / 300) / 600)
    assert report["communication_efficiency"] == pytest.approx(600 / 640)
    screen = auger("ranks", job, env={"COLUMNS": "80"}).stdout.splitlines()
    assert len(screen) <= 24 and any(line.startswith("16-23 ") for line in screen)
    found = findings(job)
    assert "node0002" in found["slow-host"]["title"] and "communication-bound" not in found
    assert "rank 16, which computes longer in extra_work" in found["rank-imbalance"]["title"]
    for name, pattern in (("a.db", "rank-*[0-4]"), ("b.db", "rank-*[5-9]")):
        auger("merge", *job.glob(pattern), "--no-samples", "-o", tmp_path / name)
    auger("merge", tmp_path / "a.db", tmp_path / "b.db", "-o", tmp_path / "whole")
    assert ask("ranks", tmp_path / "whole")["rows"] == report["rows"]
    refusal("top", tmp_path / "whole", "--time", "0:1")
    shutil.rmtree(job / "rank-299")
    assert "rank 299" in notes(job)["rank-missing"]


@pytest.mark.parametrize("shape, expected", [((0, -1), set()), ((9, 9), {"rank-imbalance"}),
                                             ((0, -1, 100), {"communication-bound"})])
def test_each_rule_fires_only_on_its_own_trouble(tmp_path, shape, expected):
    found = findings(generate(tmp_path, 16, 400, *shape))
    assert found.keys() & {"rank-imbalance", "slow-host", "communication-bound"} == expected
