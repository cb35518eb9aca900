"""Other profilers' files.

`auger top` on generated files of 100 MB that hold 20,000 distinct stacks, with its peak memory
beside that for 25 MB of the same. Then three files beside the tools that people read them with.
"""
from functools import partial
from pathlib import Path
from typing import Iterator

from harness import AUGER, Command, alternate, find, generated, peak_megabytes, run, timer
from import_files import MAKERS, walk
from table import Row, alone, compared, skipped

SMALL_MEGABYTES, LARGE_MEGABYTES, ROUNDS = 25, 100, 5
AWK_SUMS = '{n = split($1, f, ";"); for (i = 1; i <= n; i++) t[f[i]] += $2}'


def file_of(format_name: str, megabytes: int) -> Path:
    def write(path: Path) -> None:
        with open(path, "w") as out:
            MAKERS[format_name](out, megabytes * 10**6)
    return generated(f"{format_name}-{megabytes}", write)


def write_distinct(count: int, functions: int, path: Path) -> None:
    path.write_text("".join(";".join(f"solver::function_{f}" for f in stack) + " 3\n"
                            for stack in walk(count, functions)))


def exported(format_name: str, source: Path) -> Path:
    return generated(f"{source.name}.{format_name}",
                     lambda path: run(AUGER, "export", format_name, source, "-o", path))


def beside_peer(what: str, ours: Command, peer: str, arguments: Command, goal: float) -> Row:
    if not find(peer):
        return skipped(what, peer)
    own, theirs = alternate(ROUNDS, timer(AUGER, *ours),
                            timer("env", "CGO_ENABLED=0", find(peer), *arguments))
    return compared(what, "s", own, peer, theirs, times_less=goal)


def measure() -> Iterator[Row]:
    for name in MAKERS:
        small, large = file_of(name, SMALL_MEGABYTES), file_of(name, LARGE_MEGABYTES)
        speeds = [LARGE_MEGABYTES / run(AUGER, "top", large).seconds for _ in range(ROUNDS)]
        yield alone(name, "MB/s", speeds, at_least=150)
        yield compared("its memory", "MB", [peak_megabytes(AUGER, "top", large)],
                       f"{SMALL_MEGABYTES} MB", [peak_megabytes(AUGER, "top", small)])
    many = generated("most-stacks", partial(write_distinct, 500_000, 20_000))
    pprof = exported("pprof", many)
    pstats = exported("pstats", generated("few-stacks", partial(write_distinct, 20_000, 5_000)))
    yield beside_peer("500,000 distinct folded stacks", ["top", many], "mawk", [AWK_SUMS, many], 3)
    yield alone("its memory", "MB", [peak_megabytes(AUGER, "top", many)], at_most=100)
    yield beside_peer("the same as pprof", ["top", pprof], "go",
                      ["tool", "pprof", "-top", pprof], 5)
    yield beside_peer("pstats of 5,000 functions to a graph", ["graph", pstats, "-o", "graph.dot"],
                      "gprof2dot", ["-f", "pstats", pstats], 10)
