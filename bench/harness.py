"""What every benchmark needs: running, timing and building programs."""
import itertools
import os
import shutil
import subprocess
import time
from pathlib import Path
from typing import Callable, NamedTuple, TypeVar

PROJECT = Path(__file__).resolve().parents[1]
AUGER = PROJECT / "build/bin/auger"
PROGRAMS = PROJECT / "bench/programs"
TEST_PROGRAMS = PROJECT / "tests/programs"
SYSTEM_PYTHON = "/usr/bin/python3"
SCIENCE_PYTHON = PROJECT / "build/bench-python/bin/python"  # with the peers that run inside it
# Generated inputs are kept for the next run; what is measured goes into SCRATCH.
INPUTS = PROJECT / "build/bench"
SCRATCH = INPUTS / "scratch"

Command = list[object]
Figure = TypeVar("Figure")
_numbers = itertools.count()


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    output: str


def run(*command: object, text: str = "") -> Cost:
    """Runs a command in SCRATCH, with `text` as its input. A failure ends the benchmark."""
    with open(SCRATCH / "output", "w+", errors="replace") as output, \
            open(SCRATCH / "errors", "w+", errors="replace") as errors, \
            open(SCRATCH / "input", "w+") as input_file:
        input_file.write(text)
        input_file.seek(0)
        words = [str(word) for word in command]
        start = time.monotonic()
        process = subprocess.Popen(words, cwd=SCRATCH, stdin=input_file, stdout=output,
                                   stderr=errors)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        seconds = time.monotonic() - start
        if process.returncode:
            raise RuntimeError(f"{' '.join(words)} failed:\n{Path(errors.name).read_text()}")
        output.seek(0)
        return Cost(seconds, usage.ru_utime + usage.ru_stime, output.read())


def peak_megabytes(*command: object) -> float:
    """By GNU time: a child of Python would count Python's memory too."""
    run("time", "-f", "%M", "-o", "peak", *command)
    return int((SCRATCH / "peak").read_text()) * 1024 / 1e6


def megabytes_in(path: Path) -> float:
    files = [file for file in [path, *path.rglob("*")] if file.is_file()]
    return sum(file.stat().st_size for file in files) / 1e6


def alternate(rounds: int, *measures: Callable[[], Figure]) -> list[list[Figure]]:
    """Each measure's figures. They take turns, so that noise meets them all."""
    turns = [[measure() for measure in measures] for _ in range(rounds)]
    return [list(figures) for figures in zip(*turns)]


def timer(*command: object) -> Callable[[], float]:
    return lambda: run(*command).seconds


def new_path() -> Path:
    return SCRATCH / str(next(_numbers))


def build(source: Path, *flags: str, compiler: str = "cc") -> Path:
    program = new_path()
    run(compiler, "-O2", "-g", "-fomit-frame-pointer", "-pthread", f"-I{PROJECT}/include", "-o",
        program, source, *flags)
    return program


def build_tool(name: str) -> Path:
    """One of tests/tools."""
    run("cmake", "--build", PROJECT / "build", "--target", name)
    return PROJECT / "build/tools" / name


def generated(name: str, make: Callable[[Path], object]) -> Path:
    """An input, which `make` writes unless an earlier run has."""
    path, unfinished = INPUTS / name, new_path()
    if not path.exists():
        make(unfinished)
        unfinished.rename(path)
    return path


def find(program: str) -> str | None:
    """On the PATH, or where scripts/install-peers.sh puts it."""
    return shutil.which(program, path=f"{os.environ['PATH']}:{PROJECT}/build/peers/bin")


def find_python(name: str) -> str | None:
    """One that scripts/install-pythons.sh installs."""
    return shutil.which(f"{PROJECT}/build/pythons/{name}/bin/python")
