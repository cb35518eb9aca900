"""An hour.

A real recording without `-F`, so that the rate steps down. It ends at a limit of an hour of CPU
time, which the kernel counts in ticks. The program is the worst case for size: the native stack of
`pause`, whose 64 frames all change between two samples. This one runs only when it is named.
"""
import json
from typing import Iterator

from harness import AUGER, PROGRAMS, build, megabytes_in, new_path, run
from table import Row, alone

HOUR_SECONDS = 3600


def measure() -> Iterator[Row]:
    result = new_path()
    limited = ["prlimit", f"--cpu={HOUR_SECONDS}", build(PROGRAMS / "pause.c"), 100 * HOUR_SECONDS]
    run("sh", "-c", '"$@" || true', "sh", AUGER, "record", "-q", "-o", result, "--", *limited)
    table = json.loads(run(AUGER, "top", result, "--format", "json").output)
    report = json.loads(run(AUGER, "report", result, "--format", "json").output)
    yield alone("CPU time, by the kernel's count", "s", [report["run"]["cpu_seconds"]])
    yield alone("sampled time", "s", [table["total"]])
    yield alone("samples", "", [table["samples"]])
    yield alone("overhead", "%", [report["trust"]["overhead_pct"]], at_most=0.5)
    yield alone("streams", "MB", [megabytes_in(result / "raw")], at_most=5)
    yield alone("database", "MB", [megabytes_in(result / "profile.db")])
