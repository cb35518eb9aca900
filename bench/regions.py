"""Regions.

The CPU time of one region's begin and end together, over ten million, with names taken in turn.
"""
from functools import partial
from typing import Iterator

from harness import AUGER, PROGRAMS, alternate, build, megabytes_in, new_path, run
from table import Row, alone

ROUNDS = 5
NAMES = {"one name of 3 characters": ["fit"],
         "20 names of 30 characters": [f"Reconstruction::Algorithm_{i:04}" for i in range(20)],
         "1,000 names of 100 characters": [f"{i:0100}" for i in range(1000)]}


def measure() -> Iterator[Row]:
    program = build(PROGRAMS / "regions.c", "-ldl")

    def pair_ns(names: list[str], is_recorded: bool) -> float:
        recorder = [AUGER, "record", "-q", "-o", new_path(), "--"] if is_recorded else []
        return float(run(*recorder, program, 10**7, *names).output)

    for what, names in NAMES.items():
        recorded, idle = alternate(ROUNDS, partial(pair_ns, names, True),
                                   partial(pair_ns, names, False))
        yield alone(what, "ns", recorded, at_most=50)
        yield alone("the same without auger", "ns", idle, at_most=3)
    result = new_path()
    run(AUGER, "record", "-q", "-o", result, program, 10**8, "fit")
    yield alone("streams of 100 million regions", "MB", [megabytes_in(result / "raw")])
