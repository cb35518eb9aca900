"""Start-up and memory.

What is added to a small program: to each of 100 execs, and to its resident memory, with no other
thread and with 100 that have each been sampled 100 frames deep.
"""
from functools import partial
from typing import Iterator

from harness import PROGRAMS, Command, alternate, build, run, timer
from profilers import GPERFTOOLS, PERF, Profiler, auger
from table import Row, alone, compared, skipped

ROUNDS, THREADS = 7, 100


def added(profiler: Profiler, command: Command, rate_hz: int = 1000) -> float:
    return float(run(*profiler.wrap(command, rate_hz)).output) - float(run(*command).output)


def measure() -> Iterator[Row]:
    program = build(PROGRAMS / "footprint.c")

    def start_ms(profiler: Profiler) -> float:
        # gperftools' timer outlives an exec and kills the next program, so it must not fire.
        rate_hz = 1 if profiler is GPERFTOOLS else 1000
        return added(profiler, [program, "starts", 100], rate_hz) / 1000

    def memory_mb(profiler: Profiler) -> float:
        return added(profiler, [program, "threads", 0]) / 1000

    def thread_kb() -> float:
        return (added(auger(), [program, "threads", THREADS]) - 1000 * memory_mb(auger())) / THREADS

    for what, unit, figure, goal in [("a process's start", "ms", start_ms, 3),
                                     ("a process's memory", "MB", memory_mb, 8)]:
        ours = [figure(auger()) for _ in range(ROUNDS)]
        yield alone(what, unit, ours, at_most=goal)
        if GPERFTOOLS.is_installed:
            ours, theirs = alternate(ROUNDS, partial(figure, auger()), partial(figure, GPERFTOOLS))
            yield compared(what, unit, ours, GPERFTOOLS.name, theirs)
        else:
            yield skipped(what, GPERFTOOLS.name)
    yield alone("a thread's memory", "KB", [thread_kb() for _ in range(3)], at_most=128)

    what = "recording `true`"
    if not PERF.is_installed:
        yield skipped(what, PERF.name)
        return
    ours, theirs = alternate(ROUNDS, lambda: run(*auger().wrap(["true"], 1000)).seconds,
                             timer(*PERF.wrap(["true"], 1000)))
    yield compared(what, "s", ours, PERF.name, theirs)
