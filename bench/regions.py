"""What a region's begin and end cost, with and without the agent, and what they add to a result.

Usage: bench/regions.py
"""
import statistics
import subprocess
import tempfile
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[1]
AUGER = PROJECT / "build/bin/auger"
ROUNDS = 5
NAMES = {"one name of 3 characters": ["fit"],
         "20 names of 30 characters": [f"Reconstruction::Algorithm_{i:04}" for i in range(20)],
         "1,000 names of 100 characters": [f"{i:0100}" for i in range(1000)]}


def pair_ns(program: Path, count: int, names: list[str], result: Path | None = None) -> float:
    recorder: list[str | Path] = [AUGER, "record", "-q", "-o", result, "--"] if result else []
    return float(subprocess.check_output([*recorder, program, str(count), *names]))


def spread(values: list[float]) -> str:
    return f"{statistics.median(values):.1f} ns ({min(values):.1f} to {max(values):.1f})"


def main(folder: Path) -> None:
    program = folder / "regions"
    subprocess.run(["cc", "-O2", f"-I{PROJECT}/include", "-o", program,
                    PROJECT / "bench/regions.c", "-ldl"], check=True)
    for index, (title, names) in enumerate(NAMES.items()):
        rounds = [(pair_ns(program, 10**7, names),
                   pair_ns(program, 10**7, names, folder / f"{index}-{i}")) for i in range(ROUNDS)]
        alone, recorded = (spread(list(side)) for side in zip(*rounds))
        print(f"{title}: {alone} alone, {recorded} recorded")
    result = folder / "many"
    seconds = pair_ns(program, 10**8, ["fit"], result) / 10
    size = sum(path.stat().st_size for path in result.glob("raw/*"))
    print(f"100 million regions: {size:,} bytes of streams, for {seconds:.1f} s of samples")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name))
