"""How each profiler is asked to sample a command, with whole stacks."""
import ctypes.util
from typing import Callable, NamedTuple

from harness import AUGER, PROGRAMS, SCIENCE_PYTHON, Command, build, find, find_python, new_path


class Profiler(NamedTuple):
    name: str
    is_installed: bool
    # From a command, which for Python is [interpreter, script, arguments...], and a rate in Hz.
    wrap: Callable[[Command, int], Command]


def auger(*options: object) -> Profiler:
    """A rate of 0 leaves it to auger. It prints its summary, as it does for a user."""
    return Profiler(" ".join(map(str, ["auger", *options])), True, lambda command, rate: [
        AUGER, "record", "-o", new_path(), *options, *(["-F", rate] if rate else []), "--",
        *command])


def floor() -> Profiler:
    """What the signals alone cost: its handler does nothing."""
    library = build(PROGRAMS / "floor.c", "-shared", "-fPIC")
    return Profiler("the floor", True, lambda command, rate: [
        "env", f"LD_PRELOAD={library}", f"FLOOR={rate}", *command])


PERF = Profiler("perf", bool(find("perf")), lambda command, rate: [
    "perf", "record", "-q", "-e", "cpu-clock:u", "-F", rate, "--call-graph", "dwarf", "-o",
    "perf.data", *command])

# Its timer cannot go faster than the kernel's tick, whatever is asked. It can deadlock while the
# program throws a C++ exception, so it is given up after 20 s.
GPERFTOOLS = Profiler("gperftools", bool(ctypes.util.find_library("profiler")),
                      lambda command, rate: [
    "timeout", "-s", "KILL", 20, "env", "LD_PRELOAD=libprofiler.so.0", "CPUPROFILE=gperftools.prof",
    f"CPUPROFILE_FREQUENCY={min(rate, 4000)}", *command])

# It ends with an error now and then, when it finds that the program has.
PY_SPY = Profiler("py-spy --native", bool(find("py-spy")), lambda command, rate: [
    "sh", "-c", '"$@" || test -s py-spy.txt', "sh", find("py-spy"), "record", "--native", "--rate",
    rate, "--format", "raw", "-o", "py-spy.txt", "--", *command])

# What it takes to see a table, as auger's summary shows one.
GPERFTOOLS_AND_PPROF = Profiler(
    "gperftools and its pprof", GPERFTOOLS.is_installed and bool(find("google-pprof")),
    lambda command, rate: [
        "sh", "-c", '"$@" && google-pprof --text "$0" gperftools.prof', command[0],
        *GPERFTOOLS.wrap(command, rate)])

SCALENE = Profiler("Scalene", SCIENCE_PYTHON.exists(), lambda command, _: [
    command[0], "-m", "scalene", "run", "--cpu-only", "--outfile", "scalene.json", *command[1:]])

CPROFILE = Profiler("cProfile", True, lambda command, _: [
    command[0], "-m", "cProfile", "-o", "cprofile.pstats", *command[1:]])

PYTHON_SAMPLER = Profiler("Python 3.15's sampler", bool(find_python("3.15")),
                          lambda command, rate: [
    command[0], "-m", "profiling.sampling", "run", "-r", rate, "--collapsed", "-o", "sampler.txt",
    *command[1:]])
