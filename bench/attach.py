"""What following a program from outside costs, beside py-spy.

Usage: bench/attach.py [PY-SPY]

1. How long `record -p` stops a running thread for one sample, under 30 Python frames that are
   entered through C at every fifth.
2. The share of a core that `record --wall` takes to watch 200 sleeping threads.
"""
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[1]
AUGER = str(PROJECT / "build/bin/auger")
PYTHON = "/usr/bin/python3"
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


def start(*command: str) -> "subprocess.Popen[str]":
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    assert process.stdout and process.stdout.readline() == "ready\n"
    return process


def profiler_command(tool: str, pid: int, output: Path, *options: str) -> list[str]:
    """Both tools spell these the same way."""
    return [tool, "record", "-p", str(pid), "-o", str(output), *options]


def stop_deciles_us(tool: str, library: Path, output: Path) -> list[float]:
    program = start(PYTHON, "-c", DESCENDS, str(library))
    options = ["-q", "-F", "100"] if tool == AUGER else ["--native", "--rate", "100"]
    subprocess.run(profiler_command(tool, program.pid, output, "--duration", str(SECONDS), *options),
                   stdout=subprocess.DEVNULL, check=True)
    return statistics.quantiles([int(ns) / 1000 for ns in program.communicate()[0].split()], n=10)


def cpu_seconds(pid: int) -> float:
    return sum(int(path.read_text().split()[0])
               for path in Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e9


def core_pct(pid: int) -> float:
    """Once it has settled."""
    time.sleep(1)
    before, began = cpu_seconds(pid), time.monotonic()
    time.sleep(SECONDS)
    return 100 * (cpu_seconds(pid) - before) / (time.monotonic() - began)


def watching_pct(tool: str, output: Path) -> float:
    if tool == AUGER:
        program = start(AUGER, "record", "-q", "--wall", "-o", str(output), PYTHON, "-c", SLEEPS)
        share = core_pct(program.pid)
    else:
        program = start(PYTHON, "-c", SLEEPS)
        with subprocess.Popen(profiler_command(tool, program.pid, output, "--idle"),
                              stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as peer:
            share = core_pct(peer.pid)
            peer.kill()
    program.communicate()
    return share


def report(title: str, unit: str, rounds: list[list[float]]) -> None:
    own, *peer = (statistics.median(figures) for figures in zip(*rounds))
    line = f"{title}: auger {own:.1f} {unit}"
    if peer:
        ratios = sorted(theirs / ours for ours, theirs in rounds)
        line += (f", py-spy {peer[0]:.1f} {unit}: {statistics.median(ratios):.1f} times "
                 f"({ratios[0]:.1f} to {ratios[-1]:.1f})")
    print(line, flush=True)


def main() -> None:
    py_spy = sys.argv[1] if sys.argv[1:] else shutil.which("py-spy")
    tools = [AUGER, *([py_spy] if py_spy else [])]
    with tempfile.TemporaryDirectory() as name:
        library = Path(name, "libstops.so")
        subprocess.run(["cc", "-O2", "-g", "-shared", "-fPIC", "-o", library,
                        PROJECT / "bench/stops.c"], check=True)
        outputs = (Path(name, str(number)) for number in range(4 * ROUNDS))
        stops = [[stop_deciles_us(tool, library, next(outputs)) for tool in tools]
                 for _ in range(ROUNDS)]
        # On a busy machine most stops also wait for a CPU, and only the shortest do not.
        for title, decile in [("median stop", 4), ("first decile", 0)]:
            report(title, "µs", [[deciles[decile] for deciles in pair] for pair in stops])
        report("200 sleeping threads", "% of a core",
               [[watching_pct(tool, next(outputs)) for tool in tools] for _ in range(ROUNDS)])
    print(f"load average: {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    main()
