"""Merging a cluster.

Generated results, not recorded ones, which take 2.7 GB. Each rank has 10,000 tree nodes, a
twentieth of them its own, and 16,000 samples.
"""
from pathlib import Path
from typing import Iterator

from harness import AUGER, alternate, build_tool, generated, peak_megabytes, run, timer
from table import Row, alone, compared

FEW_RANKS, MANY_RANKS, NODES = 410, 4096, 10_000


def job_of(ranks: int) -> Path:
    return generated(f"ranks-{ranks}",
                     lambda job: run(build_tool("generate_ranks"), job, ranks, NODES, 1, 1))


def measure() -> Iterator[Row]:
    small, large = job_of(FEW_RANKS), job_of(MANY_RANKS)
    merge = [AUGER, "import", "--cluster"]
    megabytes = peak_megabytes(*merge, large)
    many, few = alternate(3, timer(*merge, large), timer(*merge, small))
    yield compared(f"{MANY_RANKS:,} ranks", "s", many, f"{FEW_RANKS} ranks", few, at_most=12)
    yield alone("its speed", "ranks/s", [MANY_RANKS / seconds for seconds in many], at_least=100)
    yield alone("its memory", "MB", [megabytes], at_most=1000)
    yield alone("its database", "MB", [(large / "profile.db").stat().st_size / 1e6])
    merged, one = alternate(21, timer(AUGER, "top", large), timer(AUGER, "top", large / "rank-0"))
    yield compared("`top`", "s", merged, "one rank", one, at_most=3)
    yield alone("`ranks`", "s", [run(AUGER, "ranks", large).seconds])
