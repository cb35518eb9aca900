"""Loops.

`loops` on a recording of Debian's GROMACS, which simulates 216 molecules of water for 5,000 steps
on one thread. `top` reads the same result.
"""
from pathlib import Path
from typing import Iterator

from harness import AUGER, SCRATCH, alternate, generated, run, timer
from table import Row, alone, compared

TOPOLOGY = """#include "oplsaa.ff/forcefield.itp"
#include "oplsaa.ff/spc.itp"
[ system ]
water
[ molecules ]
SOL 216
"""
PARAMETERS = "nsteps = 5000\ndt = 0.002\ncoulombtype = PME\nrcoulomb = 0.8\nrvdw = 0.8\n"


def record(result: Path) -> None:
    (SCRATCH / "topol.top").write_text(TOPOLOGY)
    (SCRATCH / "grompp.mdp").write_text(PARAMETERS)
    run("gmx", "grompp", "-c", "/usr/share/gromacs/top/spc216.gro")
    run(AUGER, "record", "-q", "-o", result, "--", "gmx", "mdrun", "-nt", 1)


def measure() -> Iterator[Row]:
    result = generated("gromacs", record)
    ours, top = alternate(21, timer(AUGER, "loops", result), timer(AUGER, "top", result))
    yield alone("`loops`", "s", ours, at_most=1)
    yield compared("the same", "s", ours, "`top`", top)
