"""A result of each released format gives the answers that its own release gave.

scripts/store_result.py makes the archives. They are never changed: a failure here is a broken
promise, unless the old answer was wrong.
"""
import json
import re
import shutil

import pytest

from harness import PROJECT, ask, auger, run, stacks

ARCHIVES = sorted((PROJECT / "tests/data").glob("result-*.tar.gz"))


@pytest.fixture(params=ARCHIVES, ids=lambda path: path.name)
def job(request, tmp_path):
    run("tar", "-xzf", request.param, cwd=tmp_path)
    return tmp_path / "job"


def archive_name(version_text):
    versions = re.search(r"stream format (\d+)\ndatabase schema (\d+)", version_text)
    return "result-stream{}-schema{}.tar.gz".format(*versions.groups())


def stored_answers(job):
    return json.loads((job.parent / "answers.json").read_text())


def differences(then, now, place=""):
    """A later release may add fields, and nothing else."""
    if isinstance(then, dict) and isinstance(now, dict):
        if then.get("layer") == "python-library":  # its text is this machine's, not the result's
            then = {key: value for key, value in then.items() if key != "source"}
        return [line for key, value in then.items()
                for line in differences(value, now.get(key, "nothing"), f"{place}.{key}")]
    if isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        return [line for index, pair in enumerate(zip(then, now))
                for line in differences(*pair, f"{place}[{index}]")]
    is_same = now == (pytest.approx(then, rel=1e-9) if isinstance(then, float) else then)
    return [] if is_same else [f"{place}: {then!r:.200} has become {now!r:.200}"]


def assert_same_answers(job, profile, questions):
    for question in questions:
        now = ask(*question.split(), profile, cwd=job.parent)
        assert not differences(stored_answers(job)[question], now, question)


def test_this_version_is_stored():
    assert archive_name(auger("--version").stdout) in [path.name for path in ARCHIVES]


def test_the_result_opens_as_it_is(job):
    assert_same_answers(job, "job", stored_answers(job))


def test_the_database_opens_alone(job):
    for rank in job.glob("rank-*"):
        shutil.rmtree(rank)
    assert_same_answers(job, "job/profile.db", stored_answers(job))


def test_parsing_again_keeps_the_names(job):
    auger("import", "--cluster", job)
    assert_same_answers(job, "job", stored_answers(job))


def python_lines(profile):
    """{the Python frames of job.py on a stack: microseconds}"""
    lines = {}
    for frames, seconds in stacks(profile):
        own = tuple(frame for frame in frames if "job.py:" in frame)
        lines[own] = lines.get(own, 0) + seconds
    return lines


def test_the_streams_open_alone(job):
    """The program is long gone, so its C functions have no names."""
    lines = python_lines(job)
    for database in job.rglob("profile.db"):
        database.unlink()
    assert python_lines(job) == pytest.approx(lines, abs=1e-4) and len(lines) > 10
    assert_same_answers(job, "job", ["top --limit 0 --by thread", "top --limit 0 --by process"])
    for question, then in stored_answers(job).items():
        if question.startswith("top"):
            now = ask(*question.split(), job)
            assert (now["total"], now["samples"]) == (then["total"], then["samples"]), question
