"""Runs the benchmarks, and prints the tables of docs/performance.md. Missed goals go to stderr.

Usage: bench/run.py [NAME...]
"""
import importlib
import shutil
import sys

from harness import PROJECT, SCRATCH
from table import HEADER

# Each is a module with a measure() that yields rows. Its docstring is its heading and its method.
BENCHMARKS = ["pause", "slowdown", "footprint", "outside", "regions", "memory",
              "answer", "parsing", "symbols", "explain", "loops", "remedies",
              "imports", "msprof", "cluster", "viewer"]
ONLY_IF_NAMED = ["long_run"]


def main(names: list[str]) -> None:
    if not set(names) <= set(known := BENCHMARKS + ONLY_IF_NAMED):
        sys.exit(f"there is no such benchmark: choose from {', '.join(known)}")
    sys.path.append(str(PROJECT / "scripts"))
    for name in names or BENCHMARKS:
        shutil.rmtree(SCRATCH, ignore_errors=True)
        SCRATCH.mkdir(parents=True)
        module = importlib.import_module(name)
        heading, method = str(module.__doc__).strip().split("\n\n", 1)
        print(f"## {heading.rstrip('.')}\n\n`{name}`. {method}\n\n{HEADER}", flush=True)
        for row in module.measure():
            print(row, flush=True)
            if row.missed_goal:
                print(f"{name}: {row.what} should be {row.missed_goal}", file=sys.stderr)
        print()
    shutil.rmtree(SCRATCH)


if __name__ == "__main__":
    main(sys.argv[1:])
