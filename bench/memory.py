"""Memory.

The CPU time of a program under each tool, with all that the tool does until it ends, as a multiple
of that under a plain `auger record`. memray has native stacks and Python's allocators switched on,
since auger sees both.
"""
import resource
from functools import partial
from typing import Iterator

from harness import AUGER, SCIENCE_PYTHON, SCRATCH, alternate, build, megabytes_in, new_path, run
from table import Row, alone, compared, skipped

ROUNDS = 5
SCRIPTS = {
    "Python objects": "for _ in range(12): x = [(i, str(i), [i]) for i in range(200000)]",
    "small NumPy temporaries": "import numpy as np\na = np.ones(1000)\n"
                               "for _ in range(400000): (a * 2 + 1).sum()"}
CHURN = """#include <stdlib.h>
int main(void) {
    for (long i = 0; i < 100000000; i++) {
        void *volatile block = malloc(16 + i % 500);
        if (i % 100)
            free(block);
    }
}"""


def cpu_seconds(tool: list[object], *command: object) -> float:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    run(*(new_path() if word is None else word for word in tool), *command)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def measure() -> Iterator[Row]:
    python = SCIENCE_PYTHON
    if not python.exists():
        yield skipped("Python's memory", "micromamba")
        return
    # None stands for a new path.
    plain: list[object] = [AUGER, "record", "-q", "-o", None]
    peers: dict[str, list[object]] = {
        "memray": [python, "-m", "memray", "run", "-q", "--native", "--trace-python-allocators",
                   "-o", None],
        "Scalene": [python, "-m", "scalene", "run", "--outfile", None],
        "heaptrack": ["heaptrack", "-o", None, python]}
    for what, text in SCRIPTS.items():
        (script := SCRATCH / "script.py").write_text(text)
        tools = [[*plain, python], [*plain, "--memory", python], *peers.values()]
        base, ours, *others = alternate(ROUNDS, *(partial(cpu_seconds, tool, script)
                                                  for tool in tools))
        yield compared(what, "s", ours, "plain recording", base, at_most=1.15)
        for name, theirs in zip(peers, others):
            yield compared("the same", "s", ours, name, theirs)
    (SCRATCH / "churn.c").write_text(CHURN)
    run(AUGER, "record", "-q", "--memory", "-o", result := new_path(), build(SCRATCH / "churn.c"))
    yield alone("result of 100 million allocations", "MB", [megabytes_in(result)], at_most=10)
