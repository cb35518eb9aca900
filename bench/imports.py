"""Reading other profilers' files: speed and memory for each format, and beside their own tools.

Usage: bench/imports.py [FORMAT...]

Each file is made once, in build/bench/imports/, from the same 20,000 distinct stacks, at two
sizes. Times are the least CPU time of three runs of `auger top`.
"""
import json
import os
import random
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Callable, Iterator, TextIO

PROJECT = Path(__file__).resolve().parents[1]
AUGER = PROJECT / "build/bin/auger"
FOLDER = PROJECT / "build/bench/imports"
DISTINCT_STACKS, FUNCTIONS, ROUNDS = 20_000, 3_000, 3
SMALL_BYTES, LARGE_BYTES = 25_000_000, 100_000_000

Stack = list[int]


def walk(count: int, functions: int) -> Iterator[Stack]:
    draw = random.Random(1)
    stack = [0]
    for _ in range(count):
        del stack[max(1, len(stack) - draw.randrange(8)):]
        count_added = min(draw.randrange(1, 7), 30 - len(stack))
        stack += (draw.randrange(functions) for _ in range(count_added))
        yield list(stack)


def stacks_until(out: TextIO, size_bytes: int) -> Iterator[tuple[int, Stack]]:
    """As a sampler meets them: often the same as the last, else any."""
    known, draw = list(walk(DISTINCT_STACKS, FUNCTIONS)), random.Random(2)
    place, count = 0, 0
    while count % 256 or out.tell() < size_bytes:
        place = draw.choice([place, (place + 1) % len(known), draw.randrange(len(known))])
        count += 1
        yield count, known[place]


def folded(out: TextIO, size_bytes: int) -> None:
    for _, stack in stacks_until(out, size_bytes):
        out.write(";".join(f"solver::function_{f}" for f in stack) + " 1\n")


def austin(out: TextIO, size_bytes: int) -> None:
    out.write("# austin: 3.7.0\n# mode: wall\n")
    for count, stack in stacks_until(out, size_bytes):
        frames = ";".join(f"/home/ada/model/part_{f % 50}.py:function_{f}:{f}" for f in stack)
        out.write(f"P100;T0:100;{frames} {1000 + count % 7}\n")


def perf_script(out: TextIO, size_bytes: int) -> None:
    for count, stack in stacks_until(out, size_bytes):
        out.write(f"solver 100 {count / 1000:12.6f}:    1001001 cpu-clock:u: \n")
        out.writelines(f"\t{4096 + 64 * f:16x} solver::function_{f}+0x30 (/home/ada/solver)\n"
                       for f in reversed(stack))
        out.write("\n")


def callgrind(out: TextIO, size_bytes: int) -> None:
    out.write("# callgrind format\npositions: instr line\nevents: Ir Dr Dw\nfl=(1) solver.cpp\n")
    out.writelines(f"fn=({f + 1}) solver::function_{f}(int)\n" for f in range(FUNCTIONS))
    for count, stack in stacks_until(out, size_bytes):
        out.write(f"fn=({stack[-1] + 1})\n0x{4096 + count % 999:x} 10 {count} 4 1\n")
        out.writelines(f"+{f % 7} * {f * 37} {f} {f % 11}\n" for f in stack)
        out.write(f"cfn=({stack[0] + 1})\ncalls=1 0x1000 5\n* * 900 200 100\n\n")


def chrome(out: TextIO, size_bytes: int) -> None:
    out.write("[")
    for count, stack in stacks_until(out, size_bytes):
        out.writelines(f'{{"name":"solver::function_{f}","cat":"call","ph":"X","pid":1,"tid":1,'
                       f'"ts":{1000 * count + depth},"dur":{900 - 2 * depth}}},\n'
                       for depth, f in enumerate(stack))


def speedscope(out: TextIO, size_bytes: int) -> None:
    frames = json.dumps([{"name": f"solver::function_{f}"} for f in range(FUNCTIONS)])
    out.write(f'{{"shared":{{"frames":{frames}}},"profiles":[{{"type":"sampled",'
              '"unit":"milliseconds","samples":[[0]')
    count = 0
    for count, stack in stacks_until(out, size_bytes):
        out.write(",[" + ",".join(map(str, stack)) + "]")
    out.write('],"weights":[1' + ",1" * count + "]}]}")


MAKERS: dict[str, Callable[[TextIO, int], None]] = {
    "folded": folded, "austin": austin, "perf-script": perf_script, "callgrind": callgrind,
    "chrome": chrome, "speedscope": speedscope}


def made(name: str, size_bytes: int) -> Path:
    path = FOLDER / f"{name}-{size_bytes}"
    if not path.exists():
        with open(path.with_suffix(".part"), "w") as out:
            MAKERS[name](out, size_bytes)
        path.with_suffix(".part").rename(path)
    return path


def measure(*command: object) -> tuple[float, float]:
    """CPU seconds, and peak megabytes by GNU time: a child of Python would count Python's."""
    report = FOLDER / "usage"
    runs = []
    for _ in range(ROUNDS):
        before = os.times()
        subprocess.run(["time", "-f", "%M", "-o", report, *map(str, command)], check=True,
                       stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL,
                       env={**os.environ, "CGO_ENABLED": "0"})
        after = os.times()
        seconds = sum(after[2:4]) - sum(before[2:4])
        runs.append((max(seconds, 0.01), int(report.read_text()) / 1000))
    return min(runs)


def compare(title: str, ours: list[object], peer: list[object]) -> None:
    if not shutil.which(str(peer[0])):
        print(f"{title}: skipped, {peer[0]} is not installed")
        return
    our_seconds, peer_seconds = measure(AUGER, *ours)[0], measure(*peer)[0]
    print(f"{title}: {our_seconds:.2f} s, {peer_seconds / our_seconds:.1f} x as fast as {peer[0]}")


def compare_with_peers() -> None:
    stacks, few = FOLDER / "distinct.folded", FOLDER / "few.folded"
    for path, count, functions in (stacks, 200_000, 20_000), (few, 20_000, 5_000):
        path.write_text("".join(";".join(f"solver::function_{f}" for f in stack) + " 3\n"
                                for stack in walk(count, functions)))
    for name, source in ("pprof", stacks), ("pstats", few):
        subprocess.run([AUGER, "export", name, source, "-o", FOLDER / name], check=True,
                       stderr=subprocess.DEVNULL)
    sums = '{n = split($1, f, ";"); for (i = 1; i <= n; i++) t[f[i]] += $2}'
    compare("200,000 distinct folded stacks", ["top", stacks], ["mawk", sums, stacks])
    compare("the same as pprof", ["top", FOLDER / "pprof"],
            ["go", "tool", "pprof", "-top", FOLDER / "pprof"])
    compare("pstats of 5,000 functions to a graph",
            ["graph", FOLDER / "pstats", "-o", FOLDER / "a.dot"],
            ["gprof2dot", "-f", "pstats", FOLDER / "pstats"])


def main() -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    print(f"{'format':12} {'MB/s':>6} {'MB for 25 MB':>13} {'MB for 100 MB':>14}")
    for name in sys.argv[1:] or MAKERS:
        small_megabytes = measure(AUGER, "top", made(name, SMALL_BYTES))[1]
        large = made(name, LARGE_BYTES)
        seconds, megabytes = measure(AUGER, "top", large)
        print(f"{name:12} {large.stat().st_size / 1e6 / seconds:6.0f} {small_megabytes:13.0f} "
              f"{megabytes:14.0f}", flush=True)
    if not sys.argv[1:]:
        compare_with_peers()


if __name__ == "__main__":
    main()
