"""Mixed stacks on every CPython that is here."""
import pytest

from harness import (PROGRAMS, PROJECT, SYSTEM_PYTHON, all_pythons, ask, build, in_order,
                     printed_truth, record, run, seconds_under, stacks, top)
from machine import require_installed
from quiet import statistically, within_tries

PYTHONS = all_pythons()
each_python = pytest.mark.parametrize("python", PYTHONS.values(), ids=PYTHONS.keys())


@pytest.mark.parametrize("version", "3.8 3.9 3.10 3.11 3.12 3.13 3.14 3.14t 3.15".split())
def test_each_supported_version_is_tested(version):
    asked = "import sys; print('%d.%d' % sys.version_info[:2] + 't' * ('t' in sys.abiflags))"
    require_installed(any(run(python, "-Sc", asked).stdout.strip() == version
                          for name, python in PYTHONS.items() if name.startswith(version)),
                      f"Python {version}")


@pytest.fixture(scope="module")
def layers(tmp_path_factory):
    return build("truth/layers.c", tmp_path_factory.mktemp("layers") / "layers.so", "-shared",
                 "-fPIC")


@each_python
def test_times_order_and_collection(python, layers, tmp_path):
    def attempt(number):
        result = tmp_path / str(number)
        process = record(result, python, PROGRAMS / "truth/known.py", layers, 1, number)
        truth = printed_truth(process)
        profile = stacks(result)
        with statistically():
            for part, true in truth.items():
                assert seconds_under(profile, "main", part) == pytest.approx(
                    true, rel=0.15, abs=0.04)
        in_kernel = [frames for frames, _ in profile if in_order(frames, "inlined_kernel")]
        assert in_kernel and all(
            in_order(frames, "main", "part_native", "native_leaf", "inlined_kernel") or
            in_order(frames, "main", "part_callback", "native_driver", "called_back", "native_leaf")
            for frames in in_kernel)
        with statistically():
            assert seconds_under(profile, "part_collect", "[garbage collection]") == pytest.approx(
                truth["part_collect"], rel=0.3, abs=0.04)
        assert seconds_under(profile, "part_native", "[garbage collection]") == 0
    within_tries(attempt)


@each_python
def test_names_and_lines(python, tmp_path):
    script = PROGRAMS / "truth/lines.py"
    lines = script.read_text().splitlines()

    def attempt(number):
        result = tmp_path / str(number)
        record(result, python, script)
        profile = stacks(result)
        for name, comment in [("größe_計算", "unicode"), ("__init__", "constructor"),
                              ("far_from_its_start", "later line"), ("task", "coroutine"),
                              ("in_thread", "thread")]:
            line = next(n for n, text in enumerate(lines, 1) if text.endswith(f"# {comment}"))
            seconds = sum(seconds for frames, seconds in profile
                          if any(f.endswith(f"{name} (lines.py:{line})") for f in frames))
            with statistically():
                assert seconds == pytest.approx(0.1, abs=0.035), name
        assert {sum(frame.startswith("recurse ") for frame in frames)
                for frames, _ in profile if in_order(frames, "recurse", "burn")} == {701}
        with statistically():
            assert seconds_under(profile, "churn", "odd_one") == pytest.approx(0.1, abs=0.04)
            assert seconds_under(profile, "churn", "the_two") == pytest.approx(0.2, abs=0.05)
            assert top(result)["complete_pct"] > 99
    within_tries(attempt)


NAMED_THREADS = """
import hashlib, threading, time

def work():
    while time.thread_time() < 0.05:
        hashlib.sha256(bytes(1 << 20))  # mostly without the GIL
    if threading.current_thread().name == "before":
        threading.current_thread().name = "after"
    while time.thread_time() < 0.15:
        pass

for name in "sorter of ünïcode 名", "before", "名" * 100:
    threading.Thread(target=work, name=name).start()
"""


@each_python
def test_threads_have_pythons_names(python, tmp_path):
    record(tmp_path / "result", python, "-c", NAMED_THREADS)
    names = {thread["name"] for thread in ask("threads", tmp_path / "result")["threads"]}
    with statistically():  # a name is read only at some samples
        assert names >= {"sorter of ünïcode 名", "after", "名" * 42}


@each_python
def test_trampolines_for_perf_change_nothing(python, tmp_path):
    script = "def f():\n for i in range(5000000): pass\ndef g(): f()\ng()"
    record(tmp_path / "r", python, "-X", "perf", "-c", script)
    profile = stacks(tmp_path / "r")
    assert seconds_under(profile, "<module>", "g", "f") > 0
    assert not any("py::" in frame for frames, _ in profile for frame in frames)
    with statistically():
        assert top(tmp_path / "r")["complete_pct"] > 90


@pytest.mark.parametrize("name", [name for name in PYTHONS if name.startswith("3.11")])
def test_a_sample_on_entering_the_interpreter_moves_no_caller(name, tmp_path):
    (tmp_path / "m.py").write_text("""def leaf(x): return x
def middle(x): return sum(map(leaf, range(50)))
def main():
    for _ in range(6000): max(map(middle, range(100)))
main()
""")
    record(tmp_path / "r", PYTHONS[name], tmp_path / "m.py", options=["-F", "10000"])
    loops_above_main = {
        ";".join(frames).split("main (m.py")[0].count("_PyEval_EvalFrameDefault")
        for frames, _ in stacks(tmp_path / "r", "--all-frames")
        if frames[0] != "[incomplete]" and any("main (m.py" in frame for frame in frames)}
    assert loops_above_main == {1}


def test_the_interpreter_is_folded_away_unless_asked_for(tmp_path):
    record(tmp_path / "r", SYSTEM_PYTHON, "-c", "def f():\n for i in range(5000000): pass\nf()")
    assert seconds_under(stacks(tmp_path / "r"), "_PyEval_EvalFrameDefault") == 0
    all_frames = stacks(tmp_path / "r", "--all-frames")
    assert seconds_under(all_frames, "_PyEval_EvalFrameDefault", "f") > 0


@each_python
def test_the_table_of_layouts_matches_the_headers(python):
    printed = run(SYSTEM_PYTHON, PROJECT / "scripts/python_layouts.py", python).stdout
    row = printed.partition("\n")[2]
    assert "minor_version" in row and row in (PROJECT / "src/walk/python/layouts.inc").read_text()
