"""Whole runs.

The time until the prompt returns. For auger that includes naming the functions, writing the
database and printing the summary; perf, and gperftools without its pprof, leave naming for later.
auger and Scalene have their default rates; py-spy is asked for 100 Hz, and the others for 1000.
"imports" is `import pandas, scipy.stats`. The wait is from the program's end to the prompt, as a
share of the run. The floor is a signal handler that does nothing.
Plain runs of one program differ by several per cent on a virtual machine.
"""
import os
import time
from functools import partial
from typing import Iterator, NamedTuple

from harness import (PROGRAMS, SCIENCE_PYTHON, TEST_PROGRAMS, Command, alternate, build, find,
                     find_python, run, timer)
from profilers import (CPROFILE, GPERFTOOLS, GPERFTOOLS_AND_PPROF, PERF, PY_SPY, PYTHON_SAMPLER,
                       SCALENE, Profiler, auger, floor)
from table import Row, alone, compared, skipped

ROUNDS = 7
WORKLOADS = TEST_PROGRAMS / "workloads"


class Workload(NamedTuple):
    name: str
    command: Command  # its first word is None if what it needs is missing
    peers: list[Profiler]
    at_most: float | None = None  # times its plain time


def imp_command() -> Command:
    return [find_python("imp"), TEST_PROGRAMS / "truth/imp_dynamics.py"]


def mpi_command() -> Command:
    if not find("mpicc.openmpi"):
        return [None]
    as_root = ["--allow-run-as-root"] if os.geteuid() == 0 else []
    return ["mpirun.openmpi", *as_root, "--oversubscribe", "-np", 2,
            build(WORKLOADS / "stencil_mpi.c", compiler="mpicc.openmpi")]


def workloads() -> list[Workload]:
    for_python = [floor(), PERF, GPERFTOOLS, GPERFTOOLS_AND_PPROF, PY_SPY]
    return [
        Workload("IMP", imp_command(), [*for_python, CPROFILE], 1.05),
        Workload("imports", [find(str(SCIENCE_PYTHON)), PROGRAMS / "large_imports.py"],
                 [*for_python, SCALENE], 1.08),
        Workload("Python 3.15", [find_python("3.15"), PROGRAMS / "plain.py"],
                 [PYTHON_SAMPLER, CPROFILE]),
        Workload("C++ threads", [build(TEST_PROGRAMS / "event_loop.cc", compiler="g++")],
                 [PERF, GPERFTOOLS, auger("--wall")]),
        Workload("MPI", mpi_command(), [PERF]),
        Workload("Racket", [find("racket"), WORKLOADS / "interp.rkt"], [PERF])]


def wait_pct(command: Command) -> float:
    start = time.time()
    then_the_time = ["sh", "-c", '"$@" >/dev/null; date +%s.%N', "sh", *command]
    end = float(run(*auger().wrap(then_the_time, 0)).output)
    return 100 * (time.time() - end) / (end - start)


def measure_workload(workload: Workload) -> Iterator[Row]:
    def seconds_under(profiler: Profiler, tries: int = 4) -> float:
        rate_hz = 0 if profiler.name.startswith("auger") else 100 if profiler is PY_SPY else 1000
        try:
            return run(*profiler.wrap(workload.command, rate_hz)).seconds
        except RuntimeError:
            if tries == 1 or profiler not in (GPERFTOOLS, GPERFTOOLS_AND_PPROF):
                raise
            return seconds_under(profiler, tries - 1)

    peers = [peer for peer in workload.peers if peer.is_installed]
    plain, ours, *others = alternate(ROUNDS, timer(*workload.command),
                                     *(partial(seconds_under, each) for each in [auger(), *peers]))
    yield compared(workload.name, "s", ours, "no profiler", plain, at_most=workload.at_most)
    if workload.at_most:
        yield alone(f"{workload.name}, the wait", "%",
                    [wait_pct(workload.command) for _ in range(ROUNDS)], at_most=2)
    for peer, theirs in zip(peers, others):
        yield compared(workload.name, "s", ours, peer.name, theirs)
    yield from (skipped(workload.name, peer.name) for peer in workload.peers if peer not in peers)


def measure() -> Iterator[Row]:
    for workload in workloads():
        if workload.command[0]:
            yield from measure_workload(workload)
        else:
            yield skipped(workload.name, workload.name)
