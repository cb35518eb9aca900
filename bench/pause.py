"""The pause for one sample.

A program watches the clock at the end of a stack, and takes the median gap at 5000 Hz. The native
stack has 64 frames and keeps changing; the mixed one has 30 Python frames, entered through C at
every fifth. The floor is a signal handler that does nothing. gperftools cannot sample that often,
so its pause is the share of the time that it takes, over its number of samples. The last rows set
the overhead that the verdict states beside the share of its time that the program saw itself lose.
"""
import json
import re
from functools import partial
from typing import Iterator

import profilers
from harness import AUGER, PROGRAMS, SYSTEM_PYTHON, Command, alternate, build, new_path, run
from table import Row, compared, skipped

RATE_HZ, SECONDS, ROUNDS = 5000, 0.4, 15


def median_gap_us(command: Command) -> float:
    return float(run(*command).output.split("median_ns ")[1].split()[0]) / 1000


def lost_pct(output: str) -> float:
    return float(output.split("lost_pct ")[1].split()[0])


def stated_and_lost_pct(command: Command) -> tuple[float, float]:
    result = new_path()
    sampled = run(AUGER, "record", "-q", "-o", result, "--", *command).output
    report = json.loads(run(AUGER, "report", result, "--format", "json").output)
    return report["trust"]["overhead_pct"], lost_pct(sampled) - lost_pct(run(*command).output)


def gperftools_pause_us(command: Command) -> float:
    def lost_us(output: str) -> float:
        return lost_pct(output) / 100 * SECONDS * 1e6
    profiled = profilers.GPERFTOOLS.wrap(command, RATE_HZ)
    sampled = run("sh", "-c", '"$@" 2>&1', "sh", *profiled).output
    count = re.findall(r"bytes = (\d+)/", sampled)[0]
    return (lost_us(sampled) - lost_us(run(*command).output)) / int(count)


def commands() -> dict[str, Command]:
    library = build(PROGRAMS / "pause.c", "-shared", "-fPIC")
    return {"native stack": [build(PROGRAMS / "pause.c"), SECONDS],
            "mixed stack": [SYSTEM_PYTHON, PROGRAMS / "mixed_stack.py", library, SECONDS]}


def measure() -> Iterator[Row]:
    floor = profilers.floor()
    for what, command in commands().items():
        def own_pause_us() -> float:
            return median_gap_us(profilers.auger().wrap(command, RATE_HZ))
        ours, theirs = alternate(ROUNDS, own_pause_us,
                                 partial(median_gap_us, floor.wrap(command, RATE_HZ)))
        yield compared(what, "µs", ours, floor.name, theirs, at_most=1.15)
        for peer, pause_us in [
                (profilers.PERF, partial(median_gap_us, profilers.PERF.wrap(command, RATE_HZ))),
                (profilers.GPERFTOOLS, partial(gperftools_pause_us, command))]:
            if not peer.is_installed:
                yield skipped(what, peer.name)
                continue
            ours, theirs = alternate(7, own_pause_us, pause_us)
            yield compared(what, "µs", ours, peer.name, theirs)
    for what, command in commands().items():
        stated, lost = zip(*(stated_and_lost_pct([*command[:-1], 1]) for _ in range(7)))
        yield compared(f"stated overhead, {what}", "%", list(stated), "lost", list(lost))
