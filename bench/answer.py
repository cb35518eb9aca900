"""From samples to a table.

The IMP workload at 1000 Hz. auger starts from its raw streams, with the database removed. Its size
is that of the streams and the database together.
"""
from typing import Iterator

from harness import AUGER, SCRATCH, alternate, find, megabytes_in, new_path, run, timer
from profilers import GPERFTOOLS, PERF
from slowdown import imp_command
from table import Row, compared, skipped

ROUNDS = 3


def measure() -> Iterator[Row]:
    command, result = imp_command(), new_path()
    if not command[0]:
        yield skipped("time and size", "IMP")
        return
    run(AUGER, "record", "-q", "-F", 1000, "-o", result, *command)

    def own_seconds() -> float:
        (result / "profile.db").unlink()
        return run(AUGER, "top", result).seconds

    if PERF.is_installed:
        run(*PERF.wrap(command, 1000))
        ours, theirs = alternate(ROUNDS, own_seconds,
                                 timer("perf", "report", "--stdio", "--no-children", "-g", "none"))
        yield compared("time", "s", ours, "perf's flat report", theirs, times_less=1)
        yield compared("size", "MB", [megabytes_in(result)], "perf.data",
                       [megabytes_in(SCRATCH / "perf.data")], times_less=25)
    else:
        yield skipped("time and size", PERF.name)
    if GPERFTOOLS.is_installed and find("google-pprof"):
        run(*GPERFTOOLS.wrap(command, 1000))
        ours, theirs = alternate(ROUNDS, own_seconds,
                                 timer("google-pprof", "--text", command[0], "gperftools.prof"))
        yield compared("time", "s", ours, "google-pprof", theirs, times_less=20)
        yield compared("size", "MB", [megabytes_in(result)], "gperftools, at the tick's rate",
                       [megabytes_in(SCRATCH / "gperftools.prof")])
    else:
        yield skipped("time and size", "google-pprof")
