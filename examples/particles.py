"""Particles on a line: Python calls C++, which calls back into Python. `make demo` profiles it.

    python3 particles.py LIBRARY [STEPS]
"""
import ctypes
import math
import random
import sys

COUNT = 600


def landscape(position: float) -> float:
    """The force of a bumpy landscape, summed anew for every particle in every step."""
    force = -position
    for wave in range(1, 16):
        force += math.sin(wave * position) / wave
    return force


def main() -> None:
    forces = ctypes.CDLL(sys.argv[1])
    steps = int(sys.argv[2]) if len(sys.argv) > 2 else 1000
    draw = random.Random(1)
    positions = (ctypes.c_double * COUNT)(*(draw.uniform(-5, 5) for _ in range(COUNT)))
    callback = ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_double)(landscape)
    forces.simulate(positions, COUNT, steps, callback)
    print(f"after {steps} steps the particles span {max(positions) - min(positions):.2f}")


if __name__ == "__main__":
    main()
