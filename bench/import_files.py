"""Writes the same stacks in other profilers' formats, for imports.py."""
import json
import random
from typing import Callable, Iterator, TextIO

DISTINCT_STACKS, FUNCTIONS = 20_000, 3_000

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
