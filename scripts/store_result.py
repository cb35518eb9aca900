"""Records a small job, and keeps it with today's answers for tests/e2e/test_stored.py.

Run it once for each new version of the streams or the database. A stored result is never changed.
Usage: scripts/store_result.py tests/data/result-streamN-schemaM.tar.gz
"""
import json
import shutil
import subprocess
import sys
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[1]
# Streams hold paths and the host's name, so these are the same wherever the script is run.
FOLDER = Path("/tmp/stored")
AUGER = FOLDER / "auger/bin/auger"
ON_HOST = ["unshare", "--map-root-user", "--uts", "sh", "-c", 'hostname "$0" && exec "$@"']

QUESTIONS = [
    *(f"top --limit 0 --metric {metric}" for metric in ("cpu", "wall", "wait", "elapsed")),
    "top --limit 0 --all-frames",
    *(f"top --limit 0 --by {key}" for key in ("line", "module", "thread", "process")),
    *(f"top --limit 0 {choice}" for choice in (
        "--rank 1", "--thread helper", "--region solve", "--events 1:3", "--time 0.05:0.2")),
    "tree", "threads", "regions", "regions --by event", "ranks", "source solve"]


def run(*command: object) -> str:
    return subprocess.run([str(word) for word in command], cwd=FOLDER, check=True, text=True,
                          stdout=subprocess.PIPE).stdout


def record_job() -> None:
    run("cmake", "--install", PROJECT / "build", "--prefix", FOLDER / "auger")
    run("cc", "-O2", "-g", "-shared", "-fPIC", "-o", "libsolver.so", "solver.c")
    for rank, options in enumerate([["--wall"], ["--wall", "--clock", "timer"]]):
        run(*ON_HOST, f"node{rank}", "env", "-i", f"RANK={rank}", "WORLD_SIZE=2", "LOCAL_RANK=0",
            f"PYTHONPATH={FOLDER}/auger/share/auger/python", AUGER, "record", "-q", "-o", "job",
            *options, "--", "/usr/bin/python3", "-S", "job.py", "./libsolver.so")


def store(archive: Path) -> None:
    if archive.exists():
        sys.exit(f"{archive} exists: a stored result is never replaced")
    shutil.copytree(PROJECT / "tests/programs/stored", FOLDER)
    try:
        record_job()
        answers = {question: json.loads(run(AUGER, *question.split(), "job", "--format", "json"))
                   for question in QUESTIONS}
        (FOLDER / "answers.json").write_text(json.dumps(answers))
        run("tar", "--owner=0", "--group=0", "-czf", archive, "job", "answers.json")
    finally:
        shutil.rmtree(FOLDER)


if __name__ == "__main__":
    store(Path(sys.argv[1]).resolve())
