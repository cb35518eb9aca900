"""Ten million samples.

Generated streams, not recorded ones: 1,000 threads, in one tree of 20,000 mixed stacks. They are
parsed into a database, which `top` then reads.
"""
import os
from pathlib import Path
from typing import Iterator

from harness import AUGER, alternate, build_tool, new_path, peak_megabytes, run, timer
from table import Row, alone, compared

THREADS, ROUNDS = 1000, 3


def generate(sample_count: int) -> Path:
    """Anew each time, since the streams name the generator's own build."""
    result = new_path()
    run(build_tool("generate_streams"), result, THREADS, sample_count // THREADS)
    return result


def measure() -> Iterator[Row]:
    small, large = generate(10**6), generate(10**7)
    one_core = ["taskset", "-c", min(os.sched_getaffinity(0))]
    ours, fewer, alone_on_core = alternate(ROUNDS, timer(AUGER, "import", large),
                                           timer(AUGER, "import", small),
                                           timer(*one_core, AUGER, "import", large))
    yield compared("parsing", "s", ours, "1 million", fewer, at_most=12)
    yield compared("parsing", "s", ours, "on one core", alone_on_core)
    yield alone("its memory", "MB", [peak_megabytes(AUGER, "import", large)], at_most=500)
    ours, fewer = alternate(21, timer(AUGER, "top", large), timer(AUGER, "top", small))
    yield compared("`top`", "s", ours, "1 million", fewer)
