"""Merging a large job, and asking about it, on generated results of 10,000 tree nodes each.

Usage: bench/cluster.py [RANKS]

It generates RANKS (4,096) results and a tenth as many, once, in build/bench/: about 2.7 GB.
"""
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

PROJECT = Path(__file__).resolve().parents[1]
AUGER = PROJECT / "build/bin/auger"
NODES, MERGE_ROUNDS, REPORT_ROUNDS = 10_000, 3, 21


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_megabytes: float


def measure(*command: object) -> Cost:
    start = time.monotonic()
    process = subprocess.Popen([str(word) for word in command], stdout=subprocess.DEVNULL,
                               stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, f"{command} failed"
    return Cost(time.monotonic() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000)


def generate(ranks: int) -> Path:
    folder = PROJECT / f"build/bench/ranks-{ranks}"
    if not (folder / f"rank-{ranks - 1}/profile.db").exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        measure(PROJECT / "build/tools/generate_ranks", folder, ranks, NODES, 1, 1)
    return folder


def alternate(rounds: int, *commands: list[object]) -> list[list[Cost]]:
    """Each command's costs; the commands take turns, so that noise meets them all."""
    turns = [[measure(*command) for command in commands] for _ in range(rounds)]
    return [list(costs) for costs in zip(*turns)]


def ratio(costs: list[Cost], base: list[Cost]) -> str:
    ratios = [one.cpu_seconds / other.cpu_seconds for one, other in zip(costs, base)]
    return f"{statistics.median(ratios):.1f} times ({min(ratios):.1f} to {max(ratios):.1f})"


def median_cpu(costs: list[Cost]) -> float:
    return statistics.median(cost.cpu_seconds for cost in costs)


def main() -> None:
    measure("cmake", "--build", PROJECT / "build", "--target", "auger", "generate_ranks")
    many = int(sys.argv[1]) if sys.argv[1:] else 4096
    few = round(many / 10)
    small, large = generate(few), generate(many)
    merges = alternate(MERGE_ROUNDS, [AUGER, "import", "--cluster", small],
                       [AUGER, "import", "--cluster", large])
    for ranks, job, costs in zip((few, many), (small, large), merges):
        print(f"merging {ranks} generated ranks: {median_cpu(costs):.1f} s of CPU, "
              f"{ranks / median_cpu(costs):.0f} ranks a CPU second, "
              f"{ranks / min(cost.seconds for cost in costs):.0f} a second at best, "
              f"{max(cost.peak_megabytes for cost in costs):.0f} MB of memory, "
              f"{(job / 'profile.db').stat().st_size / 1e6:.0f} MB on disk")
    print(f"{many} ranks take {ratio(merges[1], merges[0])} as long as {few}")
    one, merged = alternate(REPORT_ROUNDS, [AUGER, "top", large / "rank-0"], [AUGER, "top", large])
    print(f"top: {1000 * median_cpu(one):.1f} ms on one rank, {1000 * median_cpu(merged):.1f} ms "
          f"on the merge: {ratio(merged, one)}")
    print(f"ranks: {measure(AUGER, 'ranks', large).cpu_seconds:.1f} s")


if __name__ == "__main__":
    main()
