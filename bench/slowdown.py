"""Whole runs.

The time until the prompt returns. For auger that includes naming the functions and writing the
database; perf and gperftools leave naming for later. All are asked for 1000 Hz, but py-spy for 100.
Plain runs of one program differ by several per cent on a virtual machine.
"""
import os
from functools import partial
from typing import Iterator, NamedTuple

from harness import (PROGRAMS, SYSTEM_PYTHON, TEST_PROGRAMS, Command, alternate, build, find,
                     find_python, run, timer)
from profilers import CPROFILE, GPERFTOOLS, PERF, PY_SPY, PYTHON_SAMPLER, Profiler, auger
from table import Row, compared, skipped

ROUNDS = 9
WORKLOADS = TEST_PROGRAMS / "workloads"


class Workload(NamedTuple):
    name: str
    command: Command  # its first word is None if what it needs is missing
    peers: list[Profiler]


def imp_command() -> Command:
    return [find_python("imp"), TEST_PROGRAMS / "truth/imp_dynamics.py"]


def mpi_command() -> Command:
    if not find("mpicc.openmpi"):
        return [None]
    as_root = ["--allow-run-as-root"] if os.geteuid() == 0 else []
    return ["mpirun.openmpi", *as_root, "--oversubscribe", "-np", 2,
            build(WORKLOADS / "stencil_mpi.c", compiler="mpicc.openmpi")]


def workloads() -> list[Workload]:
    for_python = [PERF, GPERFTOOLS, PY_SPY, CPROFILE]
    return [
        Workload("IMP", imp_command(), for_python),
        Workload("pandas", [SYSTEM_PYTHON, WORKLOADS / "agent_model.py", 4], for_python),
        Workload("Python 3.15", [find_python("3.15"), PROGRAMS / "plain.py"],
                 [PYTHON_SAMPLER, CPROFILE]),
        Workload("C++ threads", [build(TEST_PROGRAMS / "event_loop.cc", compiler="g++")],
                 [PERF, GPERFTOOLS, auger("--wall")]),
        Workload("MPI", mpi_command(), [PERF]),
        Workload("Racket", [find("racket"), WORKLOADS / "interp.rkt"], [PERF])]


def measure_workload(workload: Workload) -> Iterator[Row]:
    def seconds_under(profiler: Profiler) -> float:
        return run(*profiler.wrap(workload.command, 100 if profiler is PY_SPY else 1000)).seconds

    peers = [peer for peer in workload.peers if peer.is_installed]
    plain, ours, *others = alternate(ROUNDS, timer(*workload.command),
                                     *(partial(seconds_under, each) for each in [auger(), *peers]))
    yield compared(workload.name, "s", ours, "no profiler", plain)
    for peer, theirs in zip(peers, others):
        yield compared(workload.name, "s", ours, peer.name, theirs)
    yield from (skipped(workload.name, peer.name) for peer in workload.peers if peer not in peers)


def measure() -> Iterator[Row]:
    for workload in workloads():
        if workload.command[0]:
            yield from measure_workload(workload)
        else:
            yield skipped(workload.name, workload.name)
