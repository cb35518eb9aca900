"""Following a program from outside.

How long `record -p` stops a running thread for one sample, under 30 Python frames; and the share of
a core that `record --wall` takes to watch 200 sleeping Python threads.
"""
import statistics
import subprocess
import time
from functools import partial
from pathlib import Path
from typing import Iterator

from harness import AUGER, PROGRAMS, SYSTEM_PYTHON, alternate, build, find, new_path, run
from table import Row, alone, compared, skipped

ROUNDS, SECONDS = 3, 3

DESCENDS = """
import ctypes, select, sys
library = ctypes.PyDLL(sys.argv[1])
def descend(depth):
    if depth == 0:
        return library.watch_clock()
    return sum(map(descend, [depth - 1])) if depth % 5 == 0 else descend(depth - 1)
print("ready", flush=True)
while not select.select([0], [], [], 0)[0]:
    descend(29)
library.print_stops()
"""

SLEEPS = """
import sys, threading
for _ in range(200):
    threading.Thread(target=threading.Event().wait, daemon=True).start()
print("ready", flush=True)
sys.stdin.read()
"""


def start(*command: object) -> "subprocess.Popen[str]":
    process = subprocess.Popen([str(word) for word in command], stdin=subprocess.PIPE,
                               stdout=subprocess.PIPE, text=True)
    assert process.stdout and process.stdout.readline() == "ready\n"
    return process


def median_stop_us(library: Path, tool: object, *options: object) -> float:
    program = start(SYSTEM_PYTHON, "-c", DESCENDS, library)
    run(tool, "record", "-p", program.pid, "-o", new_path(), "--duration", SECONDS, *options)
    return statistics.median(int(ns) / 1000 for ns in program.communicate()[0].split())


def cpu_seconds(pid: int) -> float:
    return sum(int(path.read_text().split()[0])
               for path in Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e9


def settled_core_pct(pid: int) -> float:
    time.sleep(1)
    before, began = cpu_seconds(pid), time.monotonic()
    time.sleep(SECONDS)
    return 100 * (cpu_seconds(pid) - before) / (time.monotonic() - began)


def auger_watching_pct() -> float:
    with start(AUGER, "record", "-q", "--wall", "-o", new_path(), SYSTEM_PYTHON, "-c",
               SLEEPS) as recorder:
        return settled_core_pct(recorder.pid)


def py_spy_watching_pct(py_spy: str) -> float:
    with start(SYSTEM_PYTHON, "-c", SLEEPS) as program, subprocess.Popen(
            [py_spy, "record", "-p", str(program.pid), "-o", new_path(), "--idle"],
            stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as peer:
        share = settled_core_pct(peer.pid)
        peer.kill()
        return share


def measure() -> Iterator[Row]:
    library, py_spy = build(PROGRAMS / "stops.c", "-shared", "-fPIC"), find("py-spy")
    own_stop_us = partial(median_stop_us, library, AUGER, "-q", "-F", 100)
    watching = [auger_watching_pct() for _ in range(ROUNDS)]
    yield alone("200 sleeping threads", "%", watching, at_most=5)
    if not py_spy:
        yield skipped("200 sleeping threads", "py-spy")
        yield alone("a stop", "µs", [own_stop_us() for _ in range(ROUNDS)])
        return
    yield compared("200 sleeping threads", "%", watching, "py-spy",
                   [py_spy_watching_pct(py_spy) for _ in range(ROUNDS)])
    ours, theirs = alternate(ROUNDS, own_stop_us,
                             partial(median_stop_us, library, py_spy, "--native", "--rate", 100))
    yield compared("a stop", "µs", ours, "py-spy --native", theirs, times_less=10)
