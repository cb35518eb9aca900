"""Programs that are already running, for the tests of attach and of --wall."""
import contextlib
import subprocess
import time
from pathlib import Path


@contextlib.contextmanager
def running(*command, **popen):
    """A program that prints "ready", and ends when its input does."""
    with subprocess.Popen([str(word) for word in command], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE, text=True, **popen) as process:
        try:
            assert process.stdout.readline() == "ready\n"
            yield process
        finally:
            process.kill()


def finish(process):
    """Ends its input, and returns its status and the rest of its output."""
    output = process.communicate(timeout=60)[0]
    return process.returncode, output


def thread_statuses(pid):
    return [dict(line.split(":\t", 1) for line in status.read_text().splitlines() if ":\t" in line)
            for status in Path(f"/proc/{pid}/task").glob("*/status")]


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def wait_for_sleepers(pid, count):
    wait_until(lambda: sum(status["State"][0] == "S" for status in thread_statuses(pid)) >= count)
