#!/usr/bin/env python3
"""What the agent costs a program: its pause per sample, its start, and its memory.

Usage: bench/agent.py
"""
import os
import shutil
import statistics
import subprocess
import sys
from pathlib import Path
from typing import Callable

PROJECT = Path(__file__).resolve().parents[1]
PROGRAMS = PROJECT / "bench/programs"
WORK = PROJECT / "build/bench"
THREADS = 100


def build(source: str, name: str, *flags: str) -> str:
    WORK.mkdir(parents=True, exist_ok=True)
    subprocess.run(["cc", "-O2", "-g", "-fomit-frame-pointer", "-pthread", "-o", WORK / name,
                    PROGRAMS / source, *flags], check=True)
    return str(WORK / name)


def output_of(command: list[str], **variables: str) -> str:
    return subprocess.check_output(command, env={**os.environ, **variables}, text=True)


def recorded(command: list[str], *options: str) -> str:
    result = WORK / "agent.result"
    shutil.rmtree(result, ignore_errors=True)
    auger = str(PROJECT / "build/bin/auger")
    return output_of([auger, "record", "-q", "-o", str(result), *options, "--", *command])


def report(what: str, unit: str, rounds: int, measure: Callable[[], float]) -> None:
    low, middle, high = statistics.quantiles([measure() for _ in range(rounds)])
    print(f"{what}: {middle:.2f} {unit} (quartiles {low:.2f} to {high:.2f})", flush=True)


def pause_over_floor(command: list[str], floor: str) -> float:
    def median_ns(output: str) -> float:
        return float(output.split("median_ns ")[1].split()[0])
    return (median_ns(recorded(command, "-F", "5000")) /
            median_ns(output_of(command, LD_PRELOAD=floor, FLOOR="5000")))


def added(*command: str) -> float:
    return float(recorded(list(command))) - float(output_of(list(command)))


def main() -> None:
    floor = build("floor.c", "floor.so", "-shared", "-fPIC")
    native = [build("pause.c", "pause"), "0.4"]
    mixed = [sys.executable, str(PROGRAMS / "pause.py"),
             build("pause.c", "libpause.so", "-shared", "-fPIC"), "0.4"]
    report("pause, 64 native frames", "x the floor", 11, lambda: pause_over_floor(native, floor))
    report("pause, mixed stack", "x the floor", 11, lambda: pause_over_floor(mixed, floor))

    footprint = build("footprint.c", "footprint")
    report("added to a start", "ms", 7, lambda: added(footprint, "starts", "100") / 1000)
    report("added to memory", "MB", 3, lambda: added(footprint, "threads", "0") / 1024)
    report("added for each thread", "KB", 3, lambda: (
        added(footprint, "threads", str(THREADS)) - added(footprint, "threads", "0")) / THREADS)


if __name__ == "__main__":
    main()
