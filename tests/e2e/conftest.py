"""Fixtures that several test files share."""
import inspect
import os
import re
import shutil
import signal
import tempfile
from pathlib import Path

import pytest

from harness import PROJECT, auger, build, run
from installation import as_user
from machine import require_installed
from quiet import call_within_tries, sharing_the_machine


def pytest_configure():
    os.environ.pop("DEBUGINFOD_URLS", None)  # Ubuntu and Fedora set it for everyone
    # A shell's background job ignores these, and so would every program that the tests start.
    for number in signal.SIGINT, signal.SIGQUIT:
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, signal.default_int_handler)


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_protocol():
    with sharing_the_machine():
        yield


def pytest_pyfunc_call(pyfuncitem):
    names = inspect.signature(pyfuncitem.obj).parameters
    call_within_tries(pyfuncitem.obj, {name: pyfuncitem.funcargs[name] for name in names},
                      pyfuncitem.funcargs.get("tmp_path"))
    return True


class OrdinaryUser:
    """An installed auger, and a folder, for a user who is not root."""

    def __init__(self, folder):
        self.folder = folder
        self.auger = folder / "moved here/bin/auger"

    def run(self, *argv, **how):
        return as_user(*argv, cwd=self.folder, **how)


@pytest.fixture(scope="session")
def ordinary_user():
    folder = Path(tempfile.mkdtemp(prefix="auger-test-"))
    folder.chmod(0o777)
    run("cmake", "--install", PROJECT / "build", "--prefix", folder / "prefix")
    (folder / "prefix").rename(folder / "moved here")
    yield OrdinaryUser(folder)
    run("chmod", "-R", "u+w", folder)
    shutil.rmtree(folder)


@pytest.fixture(scope="session")
def helps():
    """{command: its help}"""
    listing = auger("--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
    return {name: auger("help", name).stdout for name in re.findall(r"^  (\w+)", listing, re.M)}


@pytest.fixture(scope="session")
def libraries_python():
    """The Python that has the scientific libraries (scripts/install-libraries.sh)."""
    python = PROJECT / "build/libraries/bin/python"
    require_installed(python.exists(), "build/libraries")
    return python


@pytest.fixture(scope="session")
def known(tmp_path_factory):
    """A program that times its own three parts."""
    return build("truth/known.c", tmp_path_factory.mktemp("known") / "known")


@pytest.fixture(scope="session")
def restricted(tmp_path_factory):
    """Runs a command under a seccomp filter."""
    return build("restricted.c", tmp_path_factory.mktemp("restricted") / "restricted")


@pytest.fixture(scope="session")
def shapes(tmp_path_factory):
    return build("threads/shapes.c", tmp_path_factory.mktemp("shapes") / "shapes")


@pytest.fixture
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
