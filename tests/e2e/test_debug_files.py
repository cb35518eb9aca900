"""Names for stripped binaries: from a debuginfod server of the test's own, or from a package."""
import contextlib
import http.server
import re
import shutil
import socket
import threading

import pytest

from harness import ask, auger, build, record, refusal, run, top
from watched import running


def build_id_of(path):
    return re.search(r"Build ID: (\w+)", run("readelf", "-n", path).stdout)[1]


@pytest.fixture(scope="module")
def packaged(tmp_path_factory):
    """As a distribution makes them: stripped programs, their debug files, and dwz's shared one."""
    folder = tmp_path_factory.mktemp("packaged")
    programs = [build("truth/known.c", folder / "known"),
                build("watched/states.c", folder / "states")]
    run("dwz", "-m", folder / "shared.debug", "-M", "/no/such/shared.debug", *programs)
    for program in programs:
        run("objcopy", "--only-keep-debug", program, f"{program}.debug")
        run("strip", program)
    files = {build_id_of(path): path.read_bytes() for path in folder.glob("*.debug")}
    for path in folder.glob("*.debug"):
        path.unlink()
    return folder, files


def pointing_at(port, folder):
    return {"DEBUGINFOD_URLS": f"http://127.0.0.1:{port}", "no_proxy": "*",
            "DEBUGINFOD_CACHE_PATH": str(folder / "cache")}


@contextlib.contextmanager
def serving(files, folder):
    """Yields the environment for a client, and the list of build ids that were asked for."""
    asked = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path.split("/")[2])
            body = files.get(asked[-1], b"")
            self.send_response(200 if body else 404)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield pointing_at(server.server_port, folder), asked
        finally:
            server.shutdown()


def named_rows(answer):
    return {row["function"] for row in answer["rows"] if row["module"] == "known" and row["line"]}


@pytest.fixture
def result(packaged, tmp_path):
    record(tmp_path / "result", packaged[0] / "known", "plain", 0.2)
    return tmp_path / "result"


def test_the_first_reading_downloads_and_record_does_not(packaged, tmp_path):
    folder, files = packaged
    result = tmp_path / "result"
    with serving(files, tmp_path) as (env, asked):
        auger("record", "-o", result, "--", folder / "known", "plain", 0.2, env=env)
        assert not named_rows(top(result)) and not asked
        assert "main" in named_rows(ask("top", result, "--limit", "0", env=env))
        assert build_id_of(folder / "known") in asked and len(files.keys() & set(asked)) == 2
        written = (result / "profile.db").stat().st_mtime_ns
        auger("top", result, env=env)
    assert len(asked) == len(set(asked))
    assert (result / "profile.db").stat().st_mtime_ns == written
    shutil.rmtree(tmp_path / "cache")
    assert "main" in named_rows(top(result))


def test_ranks_repeats_and_files_of_addresses_get_their_names_too(packaged, tmp_path):
    folder, files = packaged
    command = [folder / "known", "plain", 0.1]
    record(tmp_path / "runs", *command, options=["--repeat", 2])
    for rank in "01":
        record(tmp_path / "job", *command, env={"PMI_RANK": rank, "PMI_SIZE": "2"})
    run(*command, env={"LD_PRELOAD": "libprofiler.so.0", "CPUPROFILE": str(tmp_path / "x.prof")})
    with serving(files, tmp_path) as (env, _):
        for result in "runs", "job", "x.prof":
            assert "main" in named_rows(ask("top", tmp_path / result, "--limit", "0", env=env))


def test_stacks_downloads_too(packaged, tmp_path):
    folder, files = packaged
    with serving(files, tmp_path) as (env, _), running(folder / "states") as process:
        assert "states.c:" in auger("stacks", process.pid, env=env).stdout


def test_another_builds_file_or_none_changes_nothing(packaged, result, tmp_path):
    folder, files = packaged
    wanted, before = build_id_of(folder / "known"), top(result)
    for number, body in enumerate([b"", b"<html>", files[build_id_of(folder / "states")]]):
        (tmp_path / str(number)).mkdir()
        with serving({wanted: body}, tmp_path / str(number)) as (env, asked):
            assert auger("top", result, env=env).stderr == ""
        assert wanted in asked and top(result) == before


@pytest.mark.parametrize("listens", [False, True], ids=["refusing", "silent"])
def test_a_server_out_of_reach_costs_one_line(listens, result, tmp_path):
    with socket.socket() as server:
        server.bind(("127.0.0.1", 0))
        if listens:
            server.listen()
        env = {**pointing_at(server.getsockname()[1], tmp_path), "DEBUGINFOD_TIMEOUT": "1"}
        process = auger("top", result, env=env, timeout=30)
    [line] = [line for line in process.stderr.splitlines() if not line.endswith("...")]
    assert "no debug files came from DEBUGINFOD_URLS" in line and "known+0x" in process.stdout


@pytest.fixture(scope="module")
def system_result(tmp_path_factory):
    result = tmp_path_factory.mktemp("system") / "result"
    record(result, "sh", "-c", "head -c 50M /dev/zero | sha512sum")
    return result


def advice_for_unnamed_code(result, **how):
    [advice] = [finding["advice"] for finding in ask("explain", result, **how)["findings"]
                if finding["rule"] == "unnamed-code"]
    return advice


def test_the_debian_package_is_named(system_result):
    assert advice_for_unnamed_code(system_result).startswith("install the package coreutils-dbgsym")
    assert "coreutils-dbgsym" in str(ask("report", system_result)["trust"]["doubts"])
    busiest = top(system_result)["rows"][0]["function"]
    assert "coreutils-dbgsym" in refusal("source", busiest, system_result)


def test_the_rpm_package_is_named(system_result, tmp_path):
    env = {"DPKG_ADMINDIR": str(tmp_path), "PATH": str(tmp_path)}
    assert "--debug-dir" in advice_for_unnamed_code(system_result, env=env)
    (tmp_path / "rpm").write_text('#!/bin/sh\n[ "$4" = /usr/bin/sha512sum ] && echo coreutils\n')
    (tmp_path / "rpm").chmod(0o755)
    assert "`dnf debuginfo-install coreutils`" in advice_for_unnamed_code(system_result, env=env)
