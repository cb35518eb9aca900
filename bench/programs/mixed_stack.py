"""pause.c's measure under a mixed stack: 30 Python frames, entered through C at every fifth.

    python3 mixed_stack.py ./libpause.so SECONDS
"""
import ctypes
import sys
import time

library = ctypes.PyDLL(sys.argv[1])  # PyDLL keeps the GIL, as most extension code does


def descend(depth: int) -> int:
    if depth == 0:
        for _ in range(20):
            library.watch_clock()
        return 0
    if depth % 5 == 0:
        return sum(map(descend, [depth - 1]))
    return descend(depth - 1)


end = time.monotonic() + float(sys.argv[2])
while time.monotonic() < end:
    descend(29)
library.print_gaps()
