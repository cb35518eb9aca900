"""The time of `auger explain` beside that of `auger top`, on a recording of 100,000 samples.

Usage: bench/explain.py [PROFILE]

Without PROFILE it records the rules' pandas test program at a high rate, once, in build/bench/.
"""
import json
import resource
import statistics
import subprocess
import sys
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[1]
AUGER = PROJECT / "build/bin/auger"
ROUNDS = 21


def record() -> Path:
    result = PROJECT / "build/bench/explain.result"
    if not result.exists():
        result.parent.mkdir(parents=True, exist_ok=True)
        program = "import cases; cases.SECONDS = 1.0; import runpy; runpy.run_path('tables.py')"
        subprocess.run([AUGER, "record", "-q", "-F", "5000", "-o", result, "--", "/usr/bin/python3",
                        "-B", "-c", program], cwd=PROJECT / "tests/programs/findings", check=True)
    return result


def cpu_seconds(command: str, profile: Path) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([AUGER, command, profile], stdout=subprocess.DEVNULL, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    profile = Path(sys.argv[1]) if sys.argv[1:] else record()
    samples = json.loads(subprocess.check_output([AUGER, "top", profile, "--format", "json"]))
    pairs = [(cpu_seconds("top", profile), cpu_seconds("explain", profile)) for _ in range(ROUNDS)]
    low, middle, high = statistics.quantiles([explain / top for top, explain in pairs])
    top, explain = (1000 * statistics.median(times) for times in zip(*pairs))
    print(f"{samples['samples']} samples: top {top:.0f} ms of CPU, explain {explain:.0f} ms: "
          f"{middle:.2f} times as long (quartiles {low:.2f} to {high:.2f})")


if __name__ == "__main__":
    main()
