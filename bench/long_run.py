"""A long run.

Without `-F` the rate steps down. One thread is recorded for 90 s, under a changing stack of 64
frames, which is the worst case for size. The hour is worked out from that run's bytes per sample
and the schedule of steps; the loss from the pause above and the rate at the end.
"""
import json
from typing import Iterator

from harness import AUGER, PROGRAMS, build, megabytes_in, new_path, run
from table import Row, alone

SECONDS, HOUR_SECONDS = 90, 3600
# As in src/agent/clocks.c; measure() checks them against the run.
FIRST_RATE_HZ, SAMPLES_AT_FIRST_RATE, SAMPLES_AT_LATER_RATES = 1013.7, 10_000, 4_000


def scheduled_samples(seconds: float) -> float:
    count, rate_hz, step = 0.0, FIRST_RATE_HZ, SAMPLES_AT_FIRST_RATE
    while seconds * rate_hz > step:
        count, seconds = count + step, seconds - step / rate_hz
        rate_hz, step = rate_hz / 2, SAMPLES_AT_LATER_RATES
    return count + seconds * rate_hz


def measure() -> Iterator[Row]:
    result = new_path()
    run(AUGER, "record", "-q", "-o", result, build(PROGRAMS / "pause.c"), SECONDS)
    facts = json.loads(run(AUGER, "report", result, "--format", "json").output)["run"]
    table = json.loads(run(AUGER, "top", result, "--format", "json").output)
    yield alone("sampled time over the kernel's count", "", [table["total"] / facts["cpu_seconds"]])
    yield alone("samples over the schedule's", "",
                [table["samples"] / scheduled_samples(facts["cpu_seconds"])])
    hour_samples = scheduled_samples(HOUR_SECONDS)
    yield alone("an hour's samples", "", [hour_samples])
    yield alone("an hour's streams", "MB",
                [megabytes_in(result / "raw") / table["samples"] * hour_samples])
