"""Time in reading and writing names its file and its requests (docs/reference/files.md)."""
import platform

import pytest

from harness import SYSTEM_PYTHON, ask, auger, build, record, refusal, stacks
from quiet import statistically

names_files_of_cpu_time = pytest.mark.skipif(platform.machine() != "x86_64",
                                             reason="the result replaces the descriptor")


@pytest.fixture(scope="module")
def requests(tmp_path_factory):
    return build("requests.c", tmp_path_factory.mktemp("requests") / "requests")


def by_file(result, *filters):
    return {(row["direction"], (row["path"] or "").rpartition("/")[2]): row
            for row in ask("files", result, *filters)["rows"]}


@names_files_of_cpu_time
@pytest.mark.parametrize("clock", ["auto", "timer"])
def test_each_file_has_its_own_time_and_size(requests, clock, tmp_path):
    record(tmp_path / "r", requests, options=["--clock", clock], cwd=tmp_path)
    rows = by_file(tmp_path / "r")
    sizes = {("write", "rows\t.bin"): 8000, ("read", "rows\t.bin"): 1,
             ("read", "other.bin"): 1 << 20}
    with statistically():
        assert set(sizes) <= set(rows)
    assert {key: rows[key]["request_bytes"] for key in sizes} == sizes
    assert rows["read", "other.bin"]["function"] == "read_blocks"
    assert not [name for _, name in rows if name == "sought.bin"]
    assert list(by_file(tmp_path / "r", "--focus", "read_bytes")) == [("read", "rows\t.bin")]
    assert not [frames for frames, _ in stacks(tmp_path / "r") if "[kernel]" in frames[:-1]]
    assert "rows\\x09.bin" in auger("files", tmp_path / "r").stdout
    auger("merge", tmp_path / "r", tmp_path / "r", "-o", tmp_path / "twice.db")
    assert by_file(tmp_path / "twice.db")["read", "other.bin"]["time"] == pytest.approx(
        2 * rows["read", "other.bin"]["time"])

    for focus, words, advice in (("read_bytes", "rows\t.bin, typically 1 byte at", "buffered"),
                                 ("read_blocks", "other.bin, typically 1.0 MB", "large already")):
        first = ask("explain", tmp_path / "r", "--focus", focus)["findings"][0]
        assert f"reads from {words}" in first["evidence"] and advice in first["advice"]


@names_files_of_cpu_time
def test_many_files_are_named_by_their_folder(tmp_path):
    (tmp_path / "frames").mkdir()
    (tmp_path / "m.py").write_text("""import os, time
for i in range(20):
    open(f"frames/{i}", "wb").write(bytes(500000))
while time.process_time() < 0.4:
    for i in range(20):
        with open(f"frames/{i}", "rb", buffering=0) as file:
            while file.read(100000): pass
""")
    record(tmp_path / "r", SYSTEM_PYTHON, "m.py", cwd=tmp_path)
    with statistically():
        assert "or more files in frames/, typically 100 kB" in str(ask("explain", tmp_path / "r"))


def test_waits_name_what_they_wait_for(tmp_path):
    (tmp_path / "m.py").write_text("""import os, subprocess
os.mkfifo("queue")
reader = subprocess.Popen("exec < queue; sleep 0.3; cat > /dev/null", shell=True)
os.write(os.open("queue", os.O_WRONLY), bytes(300000))
subprocess.run(["sleep", "0.3"], stdout=subprocess.PIPE)
""")
    record(tmp_path / "r", SYSTEM_PYTHON, "m.py", options=["--wall"], cwd=tmp_path)
    rows = by_file(tmp_path / "r")
    written, read = rows["write", "queue"], rows["read", "[pipe]"]
    assert (written["request_bytes"], written["line"], read["request_bytes"]) == (300000, 4, None)
    with statistically():
        assert written["waiting"] == pytest.approx(0.3, rel=0.4)


def test_syncing_is_told_from_writing(tmp_path):
    (tmp_path / "m.py").write_text("""import os, time
file = os.open("journal", os.O_WRONLY | os.O_CREAT)
while time.process_time() < 0.25:
    os.fsync(file)
""")
    record(tmp_path / "r", SYSTEM_PYTHON, "m.py", cwd=tmp_path)
    assert [direction for direction, _ in by_file(tmp_path / "r", "--time", "0.05:")
            if direction != "read"][:1] == ["sync"]


def test_other_profiles_name_no_files(tmp_path):
    (tmp_path / "folded").write_text("main;read 5\n")
    assert "only a recording" in refusal("files", tmp_path / "folded")
