"""Gives a measurement that failed another try, on a machine as quiet as the tests can make it."""
import contextlib
import fcntl
import shutil
import time
import warnings
from pathlib import Path

COUNTED_TRIES, MOST_TRIES = 3, 8
MOST_STOLEN_CORES = 0.05

# Any two files that all workers know. Each test holds the first shared; the second is a turnstile.
MACHINE = open(__file__)
TURNSTILE = open(Path(__file__).with_name("harness.py"))


def hold_machine(how):
    fcntl.flock(MACHINE, fcntl.LOCK_UN)
    fcntl.flock(TURNSTILE, fcntl.LOCK_EX)
    fcntl.flock(MACHINE, how)
    fcntl.flock(TURNSTILE, fcntl.LOCK_UN)


@contextlib.contextmanager
def sharing_the_machine():
    hold_machine(fcntl.LOCK_SH)
    try:
        yield
    finally:
        fcntl.flock(MACHINE, fcntl.LOCK_UN)


def stolen_seconds():
    """What a hypervisor has taken from this machine."""
    return int(Path("/proc/stat").read_text().split()[8]) / 100


def within_tries(attempt):
    """For what sampling decides: chance may spoil one run, but not three.

    After a failure the other workers wait. A try that a hypervisor disturbed does not count.
    """
    failures = 0
    for number in range(MOST_TRIES):
        start, stolen = time.monotonic(), stolen_seconds()
        try:
            return attempt(number)
        except AssertionError as error:
            failures += stolen_seconds() - stolen < MOST_STOLEN_CORES * (time.monotonic() - start)
            if failures == COUNTED_TRIES or number == MOST_TRIES - 1:
                raise
            warnings.warn(f"tried again after: {error}")
        hold_machine(fcntl.LOCK_EX)


def call_within_tries(test, arguments):
    """A whole test. What a try leaves in `tmp_path` is removed before the next."""
    folder = arguments["tmp_path"]
    prepared = set(folder.iterdir())

    def attempt(_):
        for path in set(folder.iterdir()) - prepared:
            shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()
        test(**arguments)
    within_tries(attempt)
