"""`auger record` as a command: what it passes on, what it refuses, and what it keeps."""
import contextlib
import os
import random
import shutil
import signal
import sqlite3
import subprocess

import pytest

from harness import (AUGER, SYSTEM_PYTHON, ask, auger, build, build_tool, record, refusal, run,
                     seconds_under, stacks, top)
from quiet import statistically


@pytest.fixture(scope="module")
def recorded(known, tmp_path_factory):
    result = tmp_path_factory.mktemp("recorded") / "result"
    record(result, known, "plain", 0.4)
    return result


@pytest.fixture
def result(recorded, tmp_path):
    return shutil.copytree(recorded, tmp_path / "result")


def process_stream(result):
    return next(path for path in (result / "raw").iterdir() if path.name != "run.stream")


def only_line(process):
    lines = process.stderr.splitlines()
    assert len(lines) == 1 and lines[0].startswith("auger: "), lines
    return lines[0]


def test_the_standard_streams_and_the_status_are_the_programs(tmp_path):
    process = record(tmp_path / "r", "sh", "-c", "cat; echo err >&2; exit 3", input="in", status=3)
    assert (process.stdout, process.stderr) == ("in", "err\n")
    assert ask("report", tmp_path / "r")["run"]["exit_status"] == 3


def test_a_death_by_signal_is_passed_on(tmp_path):
    record(tmp_path / "r", "sh", "-c", "kill -SEGV $$", status=-signal.SIGSEGV, cwd=tmp_path)
    assert "signal 11" in auger("report", tmp_path / "r").stdout


def test_the_program_inherits_descriptors_limits_and_signals_untouched(tmp_path):
    script = "ls /proc/self/fd; ulimit -n; grep -E 'SigIgn|SigBlk' /proc/self/status; echo $ONE"

    def prepare():
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])

    how = {"preexec_fn": prepare, "env": {"ONE": "1"}}
    assert (record(tmp_path / "r", "bash", "-c", script, **how).stdout ==
            run("bash", "-c", script, **how).stdout)


@pytest.mark.parametrize("name", ["TERM", "HUP", "USR1", "USR2"])
def test_signals_are_forwarded_and_interrupts_ignored(name, tmp_path):
    script = f"trap 'exit 9' {name}; echo ready; while :; do sleep 0.02; done"
    with subprocess.Popen([AUGER, "record", "-q", "-o", tmp_path / "r", "sh", "-c", script],
                          stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        for number in (signal.SIGINT, signal.SIGQUIT, getattr(signal, "SIG" + name)):
            process.send_signal(number)
        assert process.wait(30) == 9


def test_results_are_numbered_and_the_newest_is_read(known, tmp_path):
    auger("record", "-q", "true", cwd=tmp_path)
    summary = auger(known, "plain", 0.3, cwd=tmp_path).stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["auger.000", "auger.001"]
    assert all(words in summary for words in ("Ran ", "CPU time", "peak memory", "1 thread"))
    assert "part_a" in auger("tree", cwd=tmp_path).stdout


def test_children_are_followed_unless_told_otherwise(known, tmp_path):
    command = ["sh", "-c", f"{known} children 0.4; exec {known} plain 0.2"]
    record(tmp_path / "all", *command)
    record(tmp_path / "one", *command, options=["--no-follow-child"])
    followed, alone = stacks(tmp_path / "all"), stacks(tmp_path / "one")
    assert seconds_under(alone, "part_b_for") == seconds_under(alone, "[unsampled]") == 0
    with statistically():
        assert seconds_under(followed, "part_b_for") > 0.02 and seconds_under(alone, "main") > 0.02


@pytest.mark.parametrize("command, why", [("true", "short"), ("sleep 0.5", "wait")])
def test_a_run_without_samples_says_why(command, why, tmp_path):
    assert why in auger("record", "-o", tmp_path / "r", "-F", 1, *command.split()).stderr


def test_a_command_that_cannot_run_leaves_no_result(tmp_path):
    (tmp_path / "data").write_text("")
    (tmp_path / "model.py").write_text("")
    (tmp_path / "script").write_text("#!/no/such/shell\n")
    (tmp_path / "script").chmod(0o755)
    for command, status, words in [("no-such-thing", 127, "no command"), ("./data", 126, "chmod"),
                                   ("./model.py", 126, "auger python"), ("./script", 127, "#!"),
                                   ("/tmp", 126, "folder")]:
        assert words in refusal("record", "--", command, status=status, cwd=tmp_path)
    assert not list(tmp_path.glob("auger.*"))


def test_nothing_is_overwritten(result, tmp_path):
    before = {path: path.read_bytes() for path in result.rglob("*") if path.is_file()}
    touch = ["touch", tmp_path / "ran"]
    assert "not empty" in refusal("record", "-o", result, *touch, status=125)
    assert "is a file" in refusal("record", "-o", result / "profile.db", *touch, status=125)
    assert before == {path: path.read_bytes() for path in before}
    assert not (tmp_path / "ran").exists()


def test_an_unwritable_folder_is_refused_and_a_read_only_result_is_read(ordinary_user, recorded):
    process = ordinary_user.run(ordinary_user.auger, "record", "-o", "/usr/r", "true", status=125)
    assert "Permission denied" in only_line(process)
    copy = shutil.copytree(recorded, ordinary_user.folder / "read-only")
    (copy / "profile.db").unlink()
    copy.chmod(0o555)
    assert ordinary_user.run(ordinary_user.auger, "top", copy).stdout
    assert not (copy / "profile.db").exists()


def test_the_database_is_made_again_from_the_streams_and_stands_alone(result, tmp_path):
    table = top(result)
    (result / "profile.db").unlink()
    assert top(result) == table
    shutil.rmtree(result / "raw")
    assert top(result) == top(result / "profile.db") == table


def test_working_ahead_and_beside_the_summary_changes_nothing(libraries_python, tmp_path):
    def rows():
        with contextlib.closing(sqlite3.connect(database)) as connection:
            return [sorted(connection.execute(f"SELECT {columns}"), key=repr) for columns in (
                "metric, function, module, file, line, self, total FROM functions_by_metric",
                "* FROM lines_by_metric", "caller, callee, total FROM call_edges")]
    result, database = tmp_path / "r", tmp_path / "r/profile.db"
    summary = auger("record", "-F", 5000, "-o", result, "--", libraries_python, "-c",
                    "import pandas, scipy.stats").stderr
    written, first = database.stat().st_mtime_ns, rows()
    assert auger("report", result).stdout.split("Can I")[0] in summary
    assert database.stat().st_mtime_ns == written  # although the streams were packed meanwhile
    assert {path.suffix for path in (result / "raw").iterdir()} == {".stream"}
    database.unlink()
    top(result)
    assert rows() == first and len(first[0]) > 100


def test_a_stream_cut_at_any_byte_gives_what_came_before(result):
    stream, whole = process_stream(result), top(result)["samples"]
    contents, draw = stream.read_bytes(), random.Random(1)
    counts = []
    for length in sorted([0, 7, 119, 120, 121, len(contents) - 1,
                          *draw.sample(range(len(contents)), 25)]):
        stream.write_bytes(contents[:length])
        (result / "profile.db").unlink()
        assert "cut short" in only_line(auger("top", result))
        counts.append(top(result)["samples"])
    assert counts == sorted(counts) and counts[0] == 0 and whole - 1 <= counts[-1] <= whole


def test_a_damaged_stream_never_crashes_the_reader(result):
    stream, draw = process_stream(result), random.Random(2)
    contents = stream.read_bytes()
    for _ in range(40):
        damaged = bytearray(contents)
        for _ in range(10):
            damaged[draw.randrange(12, len(damaged))] = draw.randrange(256)
        stream.write_bytes(damaged)
        (result / "profile.db").unlink()
        auger("top", result)


def test_a_stream_cut_after_parsing_does_not_cost_the_database(result):
    table = top(result)
    os.truncate(process_stream(result), 1000)
    assert "cut short" in only_line(auger("top", result))
    assert top(result) == table


@pytest.mark.parametrize("place", [0, 0.3, 0.6, 0.95])
def test_a_damaged_database_is_made_again(place, result):
    table, database = top(result), result / "profile.db"
    os.truncate(database, int(place * database.stat().st_size) + 10)
    assert "damaged" in only_line(auger("top", result))
    assert top(result) == table


def test_newer_formats_are_refused_and_left_alone(result):
    with sqlite3.connect(result / "profile.db") as database:
        database.execute("pragma user_version = 99")
    before = (result / "profile.db").read_bytes()
    assert "newer" in refusal("top", result)
    assert (result / "profile.db").read_bytes() == before

    (result / "profile.db").unlink()
    with open(process_stream(result), "r+b") as stream:
        stream.seek(8)
        stream.write(b"\x63")
    assert "newer" in refusal("top", result)


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_a_rebuilt_binary_never_lends_its_names(build_id, tmp_path):
    result, flag = tmp_path / "r", f"-Wl,--build-id={build_id}"
    record(result, build("truth/known.c", tmp_path / "program", flag), "plain", 0.3)
    named = stacks(result)
    build("truth/known.c", tmp_path / "program", flag, "-Dpart_a=other_a", "-O1")
    assert stacks(result) == stacks(result, "--debug-dir", tmp_path) == named

    (result / "profile.db").unlink()
    assert "rebuilt" in only_line(auger("top", result))
    unnamed = stacks(result)
    assert seconds_under(unnamed, "other_a") == seconds_under(unnamed, "part_b") == 0
    assert seconds_under(unnamed) == pytest.approx(seconds_under(named), abs=0.001)


def test_libraries_on_the_search_path_do_not_replace_augers_own(tmp_path):
    for name in ("libsqlite3.so.0", "libz.so.1", "libzstd.so.1", "libelf.so.1"):
        (tmp_path / name).write_text("not a library")
    record(tmp_path / "r", "true", env={"LD_LIBRARY_PATH": str(tmp_path)})
    assert (tmp_path / "r/profile.db").exists()


def test_streams_are_copied_to_a_network_folder(tmp_path):
    record(tmp_path / "r", SYSTEM_PYTHON, "-c", "sum(range(10**7))",
           env={"AUGER_ASSUME_NETWORK_FOLDER": "1", "TMPDIR": str(tmp_path)})
    assert [path.name for path in tmp_path.iterdir()] == ["r"]
    assert seconds_under(stacks(tmp_path / "r"), "<module>") > 0.02


def test_parsing_on_several_cores_gives_what_one_core_does(tmp_path):
    result, threads, samples_each = tmp_path / "result", 7, 9000
    run(build_tool("generate_streams"), result, threads, samples_each)
    on_all = sorted(stacks(result))
    run("taskset", "-c", min(os.sched_getaffinity(0)), AUGER, "import", result)
    assert sorted(stacks(result)) == on_all
    rows = top(result, "--by", "thread")["rows"]
    assert [row["self"] for row in rows] == [samples_each / 1000] * threads
