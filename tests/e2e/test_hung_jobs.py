"""`auger stacks` on MPI jobs that never end, and jobs on two hosts."""
import contextlib
import csv
import io
import os
import signal
import sqlite3
import subprocess
from pathlib import Path

import pytest

from harness import AUGER, SYSTEM_PYTHON, ask, auger, build, refusal, run
from hosts import LAUNCHERS, NODES, can_make_hosts, cluster_in
from machine import allows
from quiet import statistically, within_tries
from test_cluster import notes
from watched import running, wait_until

pytestmark = pytest.mark.skipif(not allows("ptrace"), reason="this machine forbids attaching")


@pytest.fixture(scope="module")
def hung(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hung")
    return {name: build("hung_ranks.c", folder / name, compiler=f"mpicc.{name}")
            for name in LAUNCHERS}


def descendants(pid):
    children = [int(child) for listing in Path(f"/proc/{pid}/task").glob("*/children")
                for child in listing.read_text().split()]
    return children + [later for child in children for later in descendants(child)]


@contextlib.contextmanager
def job(*command, **popen):
    """Its ranks spin, so they yield the cores to other tests, and are killed one by one."""
    with running("nice", "-n", "10", *command, stderr=subprocess.DEVNULL, **popen) as launcher:
        started = descendants(launcher.pid)
        try:
            yield launcher
        finally:
            for pid in started:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)


def places(answer):
    return [(group["ranks"], group["function"]) for group in answer["rank_groups"]]


def once_settled(expected, *arguments):
    """A rank may still be on its way to where it hangs."""
    def attempt(_):
        answer = ask("stacks", *arguments)
        with statistically():
            assert places(answer) == expected
        return answer
    return within_tries(attempt)


def words_of(*arguments):
    return " ".join(auger("stacks", *arguments).stdout.split())


@pytest.mark.parametrize("mpi", LAUNCHERS)
def test_the_odd_rank_comes_first_and_the_rest_is_folded(hung, mpi):
    with job(*LAUNCHERS[mpi], 4, "sh", "-c", f"{hung[mpi]} receive; true") as launcher:
        answer = once_settled([([1], "MPI_Recv"), ([0, 2, 3], "MPI_Allreduce")], launcher.pid)
        text, whole = words_of(launcher.pid), words_of(launcher.pid, "--all")
        table = auger("stacks", launcher.pid, "--format", "csv").stdout
    odd, others = answer["rank_groups"]
    assert [frame["function"] for frame in odd["frames"][1:]] == ["go_astray", "main"]
    assert [frame["function"] for frame in others["frames"][1:]] == ["add_up", "main"]
    assert (answer["rank_count"], answer["host_count"]) == (4, 1)
    assert text.startswith("Rank 1 in MPI_Recv; ranks 0,2-3 in MPI_Allreduce. Rank 1 (process ")
    assert text.count("main hung_ranks.c:") == 2 and "poll" not in text
    assert "Left out:" in text and "launchers (mpi" in text and "That is" not in text
    assert f"Thread {launcher.pid}" in whole and "rank 3" in whole
    assert launcher.pid in {thread["pid"] for group in answer["groups"]
                            for thread in group["threads"]}
    assert {row["rank"] for row in csv.DictReader(io.StringIO(table))} == {"", "0", "1", "2", "3"}


@pytest.mark.parametrize("how, state", [("sleep", "sleep"), ("compute", "running")])
def test_a_rank_outside_mpi_comes_first_under_record_too(hung, how, state, tmp_path):
    with job(*LAUNCHERS["mpich"], 2, AUGER, "record", "-o", tmp_path / "job", "--", hung["mpich"],
             how) as launcher:
        answer = once_settled([([1], "go_astray"), ([0], "MPI_Allreduce")], launcher.pid)
    assert [group["state"] for group in answer["rank_groups"]] == [state, None]


def test_several_pids_and_a_stopped_rank(hung):
    with job(*LAUNCHERS["mpich"], 4, hung["mpich"], "receive") as launcher:
        answer = once_settled([([1], "MPI_Recv"), ([0, 2, 3], "MPI_Allreduce")], launcher.pid)
        pids = {thread["rank"]: thread["pid"] for group in answer["rank_groups"]
                for thread in group["threads"]}
        some = auger("stacks", pids[3], pids[0], 2**22 + 1, pids[3])
        os.kill(pids[2], signal.SIGSTOP)
        wait_until(lambda: ") T " in Path(f"/proc/{pids[2]}/stat").read_text())
        stopped = words_of(*pids.values())
    assert "Ranks 0,3 in MPI_Allreduce. That is 2 of 4 ranks, without ranks 1-2." in " ".join(
        some.stdout.split())
    assert some.stderr.count("\n") == 1 and "there is no process" in some.stderr
    assert stopped.startswith("Rank 2 in MPI_Allreduce (waiting or stopped); rank 1 in MPI_Recv;")


def test_one_call_from_two_lines_of_python(tmp_path):
    (tmp_path / "model.py").write_text("""from mpi4py import MPI
world = MPI.COMM_WORLD
world.Barrier()
if world.rank == 2:
    print("ready", flush=True)
    world.Recv(bytearray(1), source=0)
world.Recv(bytearray(1), source=2)
""")
    with job(*LAUNCHERS["openmpi"], 3, SYSTEM_PYTHON, tmp_path / "model.py") as launcher:
        once_settled([([2], "MPI_Recv"), ([0, 1], "MPI_Recv")], launcher.pid)
        assert words_of(launcher.pid).startswith(
            "Rank 2 in MPI_Recv at model.py:6; ranks 0-1 in MPI_Recv at model.py:7.")


def test_one_call_from_two_functions_without_lines(tmp_path):
    program = build("hung_ranks.c", tmp_path / "hung", "-g0", compiler="mpicc.mpich")
    with job(*LAUNCHERS["mpich"], 3, program, "elsewhere") as launcher:
        once_settled([([1], "MPI_Allreduce"), ([0, 2], "MPI_Allreduce")], launcher.pid)
        assert words_of(launcher.pid).startswith(
            "Rank 1 in MPI_Allreduce from go_astray; ranks 0,2 in MPI_Allreduce from add_up.")


def test_a_launcher_without_its_ranks_says_where_they_are(tmp_path):
    (tmp_path / "srun").symlink_to("/bin/sh")
    with running(tmp_path / "srun", "-c", "echo ready; read -r line") as launcher:
        assert "no rank is shown: those of this srun" in auger("stacks", launcher.pid).stderr


def test_what_is_no_job_gets_one_line(tmp_path):
    assert "needs a PID" in refusal("stacks", status=2)
    assert "nor a folder" in refusal("stacks", tmp_path, status=2)
    assert "no process" in refusal("stacks", 2**22 + 1, 2**22 + 2, "-o", tmp_path / "kept")
    assert not list(tmp_path.iterdir())


@pytest.fixture
def cluster(tmp_path_factory):
    if not can_make_hosts():
        pytest.skip("this machine allows no namespaces")
    with cluster_in(tmp_path_factory.mktemp("hosts")) as made:
        yield made


@pytest.mark.parametrize("mpi", LAUNCHERS)
def test_a_job_on_two_hosts_from_recording_to_ranks(cluster, mpi, tmp_path):
    program = build("uneven_ranks.c", tmp_path / "uneven", "-DOVER_TCP", compiler=f"mpicc.{mpi}")
    process = run(*cluster.launcher(mpi, 1), AUGER, "record", "--", program, cwd=tmp_path)
    [folder] = tmp_path.glob("auger.job*")
    answer = ask("ranks", folder)
    assert [(row["rank"], row["host"]) for row in answer["rows"]] == list(enumerate(NODES))
    assert answer["host_count"] == 2 and process.stderr.count("Can I believe the shares?") == 1
    assert not notes(folder).keys() & {"rank-missing", "rank-killed", "rank-running", "mixed-jobs"}
    ends = [end for end, in sqlite3.connect(folder / "profile.db").execute(
        "SELECT max(end_seconds) FROM processes GROUP BY rank")]
    assert max(ends) < 120, "the hosts' own clocks are a day apart"
    with statistically():
        assert abs(ends[0] - ends[1]) < 0.5
        assert answer["slowest_rank"] == 1
        assert [row["computing"] for row in answer["rows"]] == pytest.approx([0.2, 0.6], abs=0.15)


def test_stacks_of_a_schedulers_job_on_two_hosts(cluster, hung, tmp_path):
    def take(number):
        folder = tmp_path / str(number)
        for node in NODES:  # as srun would
            cluster.on(node, "SLURM_JOB_ID=42 SLURM_STEP_ID=1 SLURM_STEP_NUM_TASKS=2 "
                             f"SLURM_PROCID=0 sh -c '{AUGER} stacks --job 42 -o {folder}; exit'")
        answer = ask("stacks", folder)
        with statistically():
            assert places(answer) == [([1], "MPI_Recv"), ([0, 2, 3], "MPI_Allreduce")]
        return folder, answer

    with job(*cluster.launcher("mpich", 2), "-genv", "SLURM_JOB_ID", "42", hung["mpich"],
             "receive"):
        folder, answer = within_tries(take)
        assert "no rank of job 4 " in cluster.on("node1", f"{AUGER} stacks --job 4",
                                                 status=1).stderr
        assert "exists already" in cluster.on("node1", f"{AUGER} stacks --job 42 -o {folder}",
                                              status=1).stderr
    assert {(thread["rank"], thread["host"]) for group in answer["groups"]
            for thread in group["threads"]} == {(0, "node1"), (1, "node1"), (2, "node2"),
                                                (3, "node2")}
    (folder / "node2.db").write_bytes((folder / "node2.db").read_bytes()[:5000])
    half = auger("stacks", folder)
    assert "without ranks 2-3" in " ".join(half.stdout.split()) and "node2.db" in half.stderr
