"""profile.db as its users meet it: through SQL, copied about, and damaged."""
import gzip
import re
import resource
import shutil
import sqlite3

import pytest

from harness import AUGER, PROJECT, SYSTEM_PYTHON, ask, auger, record, refusal, run, top

PROGRAM = """
import hashlib, threading, time
def spin(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        hashlib.md5(bytes(range(256)) * 200), sum(range(50000))
def recurse(depth):
    return recurse(depth - 1) if depth else spin(0.2)
worker = threading.Thread(target=spin, args=(0.1,))
worker.start()
recurse(5)
worker.join()
"""


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    folder = tmp_path_factory.mktemp("database")
    (folder / "model.py").write_text(PROGRAM)
    record(folder / "result", SYSTEM_PYTHON, folder / "model.py")
    top(folder / "result")
    return folder / "result"


def query(database, sql):
    return sqlite3.connect(database).execute(sql).fetchall()


def rounded(rows):
    return sorted((name, round(own, 6), round(total, 6)) for name, own, total in rows)


def test_the_views_agree_with_the_reports(result):
    database, report = result / "profile.db", top(result)
    assert rounded(query(database, "SELECT function, self, total FROM functions")) == rounded(
        (row["function"], row["self"], row["total"]) for row in report["rows"])
    assert query(database, "SELECT total, samples FROM metrics WHERE is_default") == [
        (pytest.approx(report["total"]), report["samples"])]
    assert dict(query(database, "SELECT tid, total FROM threads WHERE total")) == pytest.approx(
        {row["tid"]: row["total"] for row in top(result, "--by", "thread")["rows"]})
    [(total,)] = query(database, "SELECT total FROM functions WHERE function = 'recurse'")
    assert 0.1 < total < 0.35
    assert query(database, "SELECT total FROM lines WHERE file LIKE '%model.py' AND line = 8") == [
        (pytest.approx(total),)]
    assert dict(query(database, "SELECT caller, total FROM call_edges WHERE callee = 'recurse'")
                ) == pytest.approx({"<module>": total, "recurse": total})
    assert query(database, "PRAGMA integrity_check") == [("ok",)]


def test_the_documented_views_and_queries_are_the_real_ones(result):
    page = (PROJECT / "docs/reference/database.md").read_text()
    database = sqlite3.connect(result / "profile.db")
    views = re.findall(r"^\| `([a-z_]+)` \|[^|]*\|(.*)\|$", page.split("## Guarantees")[0], re.M)
    assert len(views) == 9
    for view, columns in views:
        found = database.execute(f"SELECT * FROM {view}").description
        assert [column[0] for column in found] == re.findall(r"`(\w+)`", columns)
    examples = re.search(r"```sql\n(.*?)```", page, re.S)[1].split(";")[:-1]
    assert sum(bool(database.execute(example).fetchall()) for example in examples) >= 4


def test_a_database_stands_alone_anywhere(result, tmp_path):
    deep = tmp_path.joinpath("it's ?#%41 é", *["long" * 50] * 4)
    deep.mkdir(parents=True)
    exported = auger("export", "db", result / "profile.db", cwd=deep).stdout.strip()
    assert re.fullmatch(r"auger_\d{14}\.db", exported)
    (tmp_path / "packed").write_bytes(gzip.compress((deep / exported).read_bytes()))
    for copy in (deep / exported, tmp_path / "packed"):
        assert top(copy, "--time", "0.1:") == top(result, "--time", "0.1:")
    piped = run("sh", "-c", 'cat "$1" | "$0" top - --limit 0', AUGER, deep / exported)
    assert piped.stdout == auger("top", result, "--limit", "0").stdout
    assert [path.name for path in deep.iterdir()] == [exported]


def test_filters_apply_to_an_export(result, tmp_path):
    auger("export", "db", result, "--focus", "recurse", "-o", tmp_path / "part.db")
    assert top(tmp_path / "part.db")["total"] == top(result, "--focus", "recurse")["total"]


def test_an_interrupted_export_leaves_the_old_file_whole(result, tmp_path):
    (tmp_path / "summary.db").write_text("old")
    assert "cannot write" in refusal(
        "export", "db", result, "-o", tmp_path / "summary.db",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000)))
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
    assert "being read" in refusal("export", "db", result, "-o", result / "profile.db", status=2)


def test_damage_and_newer_versions_get_one_line(result, tmp_path):
    whole, copy = (result / "profile.db").read_bytes(), tmp_path / "copy.db"
    for length in (0, 10, 99, 1024, len(whole) // 2, len(whole) - 1):
        copy.write_bytes(whole[:length])
        assert "is damaged" in refusal("top", copy)
    shutil.copy(result / "profile.db", copy)
    query(copy, "PRAGMA user_version = 1000")
    assert "upgrade auger" in refusal("top", copy)


@pytest.mark.parametrize("version", [1])
def test_databases_of_every_release_open(version):
    """The file is `auger merge` of `generate_ranks DIR 2 40 1 1` and test_devices' database."""
    path = PROJECT / f"tests/data/profile-v{version}.db.gz"
    assert top(path)["total"] == top(path, "--time", "0:")["total"] == 0.128
    assert top(path, "--rank", "1", "--focus", "extra_work")["total"] == 0.02
    [device] = ask("ranks", path, "--metric", "device")["devices"]
    assert (device["computing"], device["idle"]) == (350e-6, 200e-6)
