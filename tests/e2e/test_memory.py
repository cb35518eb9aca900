"""Memory, against programs that know what they hold."""
import os
import re
import signal
from pathlib import Path

import pytest

from catalogue.entries import read_file
from harness import (AUGER, PROGRAMS, PROJECT, SYSTEM_PYTHON, all_pythons, ask, auger, build,
                     function_of, printed_truth, record, refusal, run, top)
from quiet import statistically

MEMORY = PROGRAMS / "memory"
MEMORY_AGENT = PROJECT / "build/lib/libauger-memory.so"
ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1"}


def megabytes(result, metric, *filters):
    """{function: its total}, with "all" for the whole."""
    table = top(result, "--metric", metric, *filters)
    assert table["unit"] == "bytes"
    sums = {"all": table["total"] / 1e6}
    for row in table["rows"]:
        name = function_of(row["function"])
        sums[name] = sums.get(name, 0) + row["total"] / 1e6
    return sums


def record_memory(result, *command, **how):
    return record(result, *command, options=["--memory"], **how)


def record_script(tmp_path, text, python=SYSTEM_PYTHON, options=("--memory",), **how):
    (tmp_path / "job.py").write_text(text)
    record(tmp_path / "r", python, tmp_path / "job.py", options=options, **how)
    return tmp_path / "r"


@pytest.fixture(scope="module")
def phases(tmp_path_factory, libraries_python):
    result = tmp_path_factory.mktemp("phases") / "r"
    record_memory(result, libraries_python, MEMORY / "phases.py", env=ONE_THREAD)
    return result


@pytest.mark.parametrize("ending, status", [("exit", 0), ("kill", -signal.SIGKILL)])
def test_the_peak_is_the_real_one_and_its_holders_are_right(ending, status, libraries_python,
                                                            tmp_path):
    truth = printed_truth(record_memory(tmp_path / "r", libraries_python, MEMORY / "phases.py",
                                        ending, status=status, env=ONE_THREAD))
    peak = megabytes(tmp_path / "r", "peak")
    assert peak["all"] == pytest.approx(truth.pop("all"), rel=0.02)
    assert top(tmp_path / "r")["samples"] > 50
    with statistically():
        assert {name: peak.get(name, 0) for name in truth} == pytest.approx(truth, rel=0.1, abs=6)
        assert megabytes(tmp_path / "r", "untouched")["reserve"] == pytest.approx(800, rel=0.01)


@pytest.mark.parametrize("options", [[], ["--clock", "timer"]], ids=str)
def test_growth_needs_no_option(options, libraries_python, tmp_path):
    truth = printed_truth(record(tmp_path / "r", libraries_python, MEMORY / "phases.py",
                                 options=options, env=ONE_THREAD))
    growth = megabytes(tmp_path / "r", "growth")
    with statistically():
        for name in ("reserve", "field", "labels"):
            assert growth.get(name, 0) == pytest.approx(truth[name], rel=0.2, abs=12)
    assert "auger record --memory" in " ".join(auger("memory", tmp_path / "r").stdout.split())


def test_growth_of_a_static_program(tmp_path):
    build("memory/own_malloc.c", tmp_path / "static", "-static", "-Dmalloc=take", "-Dfree=give")
    record(tmp_path / "r", tmp_path / "static")
    with statistically():
        assert megabytes(tmp_path / "r", "growth").get("fill_heap") == pytest.approx(60, abs=25)


@pytest.fixture(scope="module")
def every_allocator(tmp_path_factory):
    folder = tmp_path_factory.mktemp("allocators")
    build("memory/every_allocator.cc", folder / "library.so", "-shared", "-fPIC")
    return build("memory/every_allocator.cc", folder / "program")


@pytest.mark.parametrize("preload, loader", [
    ("", None), ("libjemalloc.so.2", None), ("libtcmalloc_minimal.so.4", None),
    ("libjemalloc.so.2", "shell"), ("", "python")])
def test_every_way_to_allocate_is_seen(preload, loader, every_allocator, tmp_path):
    library = every_allocator.with_name("library.so")
    command = {None: [every_allocator],
               "shell": ["sh", "-c", f"LD_PRELOAD={preload}:$LD_PRELOAD {every_allocator}"],
               "python": [SYSTEM_PYTHON, "-c",
                          f"import ctypes; ctypes.CDLL('{library}').use_every_allocator()"]}[loader]
    environment = {"LD_PRELOAD": "" if loader else preload}
    assert record_memory(tmp_path / "r", *command, env=environment).stdout == \
        run(*command, env=environment).stdout
    names = set(re.findall(r"\bkeep_\w+", (MEMORY / "every_allocator.cc").read_text()))
    assert len(names) == 10
    leaked, peak, allocated = (megabytes(tmp_path / "r", metric)
                               for metric in ("leaked", "peak", "allocated"))
    assert leaked.get("churn", 0) < 1
    assert peak["keep_mremap"] > 20  # it is filled last, just before the end
    with statistically():
        for held in leaked, peak:
            assert {name: held.get(name) for name in names} == \
                pytest.approx(dict.fromkeys(names, 24), rel=0.25)
        assert allocated["churn"] == pytest.approx(80, rel=0.2)


def test_a_malloc_in_the_program_and_static_arrays_are_covered_by_growth(tmp_path):
    record_memory(tmp_path / "r", build("memory/own_malloc.c", tmp_path / "program"))
    assert "allocations-missed" in {note["kind"] for note in ask("report", tmp_path / "r")["notes"]}
    lines = {line["function"]: (line["bytes"] / 1e6, line["known_by_growth"])
             for line in reversed(ask("memory", tmp_path / "r")["lines"])}
    with statistically():
        assert lines.get("fill_heap") == (pytest.approx(60, abs=15), "[library's own pool]")
        assert lines.get("fill_array") == (pytest.approx(60, abs=15), "[static arrays]")


def test_fortran(tmp_path):
    record_memory(tmp_path / "r", build("memory/arrays.f90", tmp_path / "program", "-fno-inline"))
    peak = {row["function"].rpartition(":")[2]: row["total"]
            for row in top(tmp_path / "r", "--metric", "peak")["rows"]}
    assert peak["fill_grid"] == pytest.approx(64e6, rel=0.03)
    assert peak.get("fill_work", 0) < 2e5  # random_number() keeps a state, which may be sampled


def test_the_line_is_that_which_calls_the_programs_own_wrapper(tmp_path):
    record_memory(tmp_path / "r", build("memory/wrapped.c", tmp_path / "program", "-O0"))
    rows = ask("memory", tmp_path / "r")["lines"][:4]
    sizes = {"density": 60, "pressure": 40, "energy": 20, "malloc(10": 10}
    with statistically():  # the peak is a reading of the last block while it fills
        for row, (words, size) in zip(rows, sizes.items(), strict=True):
            assert words in row["source"] and row["bytes"] == pytest.approx(size * 1e6, rel=0.15)


OBJECTS = """
def drop():
    return [(i, -i) for i in range(200_000)]
def keep():
    return [i + 0.5 for i in range(1_000_000)]
drop()
kept = keep()
"""


@pytest.mark.parametrize("python, environment", [
    *((path, {}) for path in all_pythons().values()),
    (SYSTEM_PYTHON, {"PYTHONMALLOC": "malloc"})], ids=str)
def test_small_objects_of_each_python(python, environment, tmp_path):
    result = record_script(tmp_path, OBJECTS, python, env=environment)
    peak = megabytes(result, "peak")
    is_free_threaded = "free-threading" in run(python, "-VV").stdout
    with statistically():
        if is_free_threaded:  # its allocator is private, and reuses what drop() touched
            assert peak["[library's own pool]"] > 0.6 * peak["all"]
        else:
            assert peak["keep"] == pytest.approx(40.4, rel=0.2) and peak.get("drop", 0) < 2
            assert megabytes(result, "leaked")["keep"] == pytest.approx(32.4, rel=0.2)


def test_a_private_allocator_is_covered_and_named(libraries_python, tmp_path):
    result = record_script(tmp_path, """
import numpy as np
import pyarrow as pa
def column():
    return pa.repeat(1.5, 20_000_000)
def array():
    return np.ones(10_000_000)
kept = column(), array()
""", libraries_python, env=ONE_THREAD)
    peak = megabytes(result, "peak")
    # The block is measured. The pool is shared out by samples, and its end may fall to array().
    blocks = megabytes(result, "peak", "--ignore", "own pool")
    assert blocks["array"] == pytest.approx(80, rel=0.06)
    with statistically():
        assert peak["array"] == pytest.approx(80, rel=0.06)
        assert peak["[library's own pool]"] == pytest.approx(160, rel=0.1)
        assert peak["column"] > 125
    assert "first touched" in " ".join(auger("memory", result).stdout.split())


def test_what_the_allocator_keeps_is_told_apart(tmp_path):
    result = record_script(tmp_path, """
survivors = [i + 0.5 for i in range(2_000_000)][::100]
block = b"x" * 60_000_000
""")
    with statistically():
        assert megabytes(result, "peak")["[freed but kept]"] == pytest.approx(64, rel=0.15)


def test_a_slightly_higher_peak_while_python_cleans_up_is_not_the_one_explained(tmp_path):
    result = record_script(tmp_path, """import mmap, time
class Store:
    def fill(self):
        self.items = [b"x" * (1000 + i % 2) for i in range(100_000)]
        self.last = bytes(5000)
    def __del__(self, sleep=time.sleep, map_pages=mmap.mmap):
        self.items.clear()
        pages = map_pages(-1, 3_000_000)
        pages[::1000] = bytes(3000)
        sleep(0.05)
store = Store()
store.fill()
""")
    with statistically():
        assert megabytes(result, "peak").get("fill") == pytest.approx(105, rel=0.1)


def test_workers_count_shared_pages_once(libraries_python, tmp_path):
    truth = printed_truth(record_memory(tmp_path / "r", libraries_python, MEMORY / "workers.py",
                                        env=ONE_THREAD))
    peak = megabytes(tmp_path / "r", "peak")
    with statistically():
        assert peak["all"] == pytest.approx(truth["all"], rel=0.08)
        assert (peak["shared"], peak["own"]) == pytest.approx((120, 120), rel=0.08)


def test_the_largest_rank_is_named(tmp_path):
    script = "import os; kept = b'x' * (20 + 50 * (os.environ['PMIX_RANK'] == '1')) * 10**6"
    run("mpirun.openmpi", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "-np", 3,
        AUGER, "record", "-q", "--memory", "-o", tmp_path / "job", "--", SYSTEM_PYTHON, "-Sc",
        script)  # without site, whose imports would be <module> too
    assert "in rank 1, the largest" in auger("memory", tmp_path / "job").stdout
    peak = megabytes(tmp_path / "job", "peak", "--rank", 1)
    with statistically():
        assert peak["<module>"] == pytest.approx(70, abs=3)


def test_a_leak_is_told_from_a_table_and_from_temporaries(tmp_path):
    result = record_script(tmp_path, """import time
table = b"x" * 30_000_000
history = []
for step in range(150):
    history.append(b"y" * 300_000)
    (b"z" * 2_000_000).count(b"a")
    time.sleep(0.015)
""")
    story = ask("memory", result)
    with statistically():
        assert [line["line"] for line in story["growing"]] == [5]
        assert [line["line"] for line in story["short_lived"]] == [6]


def test_a_refused_request_is_named(tmp_path):
    result = record_script(tmp_path, "def load():\n    return bytes(10**17)\nload()", status=1)
    assert "failed after load (job.py:2) asked for 100 PB" in auger("report", result).stdout


def test_a_refused_request_names_the_caller_of_the_wrapper(tmp_path):
    record_memory(tmp_path / "r", build("memory/wrapped.c", tmp_path / "program", "-O0"), 10**17,
                  status=-signal.SIGABRT)
    assert "failed after main (wrapped.c:" in auger("report", tmp_path / "r").stdout


def test_a_limit_on_address_space_is_named_without_the_option(tmp_path):
    result = record_script(tmp_path, """import resource, time
resource.setrlimit(resource.RLIMIT_AS, (150_000_000,) * 2)
kept = []
while True:
    kept.append(b"x" * 5_000_000)
    time.sleep(0.01)
""", options=[], status=1)
    assert ask("memory", result)["ending"] == "near-address-limit"


@pytest.fixture
def small_group():
    """A control group of 200 MB inside this process's own."""
    groups = Path("/proc/self/cgroup").read_text()
    first = re.search(r":memory:(.*)", groups)
    own = "memory" + first[1] if first else re.search(r"0::/(.*)", groups)[1]
    group = Path("/sys/fs/cgroup", own, f"auger-test-{os.getpid()}")
    limits = ({"memory.limit_in_bytes": 200e6, "memory.swappiness": 0} if first else
              {"memory.max": 200e6, "memory.swap.max": 0})
    try:
        group.mkdir()
        for name, value in limits.items():
            (group / name).write_text(str(int(value)))
    except OSError as error:
        if group.exists():
            group.rmdir()
        pytest.skip(f"no control group can be had: {error}")
    yield group
    group.rmdir()


@pytest.mark.parametrize("options", [[], ["--memory"]], ids=str)
def test_a_kill_by_a_real_limit_is_explained(options, small_group, tmp_path):
    (tmp_path / "job.py").write_text("""import time
def fill():
    return b"x" * 2_000_000
kept = []
for _ in range(200):
    kept.append(fill())
    time.sleep(0.005)
""")
    summary = run("sh", "-c", 'echo $$ > "$0" && exec "$@"', small_group / "cgroup.procs", AUGER,
                  "record", "-o", tmp_path / "r", *options, SYSTEM_PYTHON, tmp_path / "job.py",
                  status=-signal.SIGKILL).stderr
    assert "too much memory: the limit was 200 MB" in " ".join(summary.split())
    with statistically():
        assert "job.py:3" in summary


# Without a control group of its own, the program plays the kernel's part in a folder.
@pytest.mark.parametrize("limit_file, count_file", [
    ("memory.max", "memory.events"), ("memory.limit_in_bytes", "memory.oom_control")])
@pytest.mark.parametrize("kills", [3, 4])
def test_a_kill_is_explained_only_if_the_kernel_counted_it(limit_file, count_file, kills, tmp_path):
    (tmp_path / limit_file).write_text("400000000\n")
    (tmp_path / count_file).write_text("oom_kill_disable 0\noom_kill 3\n")
    result = record_script(tmp_path, f"""import os, pathlib
def fill():
    return b"x" * 50_000_000
kept = fill()
pathlib.Path("{tmp_path / count_file}").write_text("oom_kill {kills}")
os.kill(os.getpid(), 9)
""", status=-signal.SIGKILL, env={"AUGER_ASSUME_CGROUP": str(tmp_path)})
    words = " ".join(auger("report", result).stdout.split())
    assert ("too much memory: the limit was 400 MB" in words) == (kills == 4)
    assert "Most was held by fill (job.py:3)" in words


def test_the_summary_is_silent_on_little_memory(tmp_path):
    result = record_script(tmp_path, "sum(range(3_000_000))", options=[])
    assert "auger memory" not in auger("report", result).stdout


@pytest.mark.parametrize("is_imported", [False, True])
def test_a_steady_rise_is_mentioned_unless_imports_make_it(is_imported, tmp_path):
    rise = """import time
kept = []
for _ in range(110):
    kept.append(b"x" * 1_000_000)
    time.sleep(0.02)
"""
    (tmp_path / "large.py").write_text(rise)
    result = record_script(tmp_path, "import large" if is_imported else rise, options=[])
    with statistically():
        assert ("rose steadily" in " ".join(auger("report", result).stdout.split())) != is_imported


@pytest.mark.parametrize("metric", ["peak", "allocated", "leaked", "growth"])
def test_every_command_takes_the_metrics(metric, phases, tmp_path):
    row = next(row for row in top(phases, "--metric", metric)["rows"] if row["function"] == "field")
    assert row["total_pct_low"] < row["total_pct"] < row["total_pct_high"]
    for command in ["tree"], ["source", "field"], ["callers", "field"], ["report"]:
        assert re.search(r"\d MB", auger(*command, phases, "--metric", metric).stdout)
    for command, name in ("flame", "f.svg"), ("graph", "g.dot"), ("view", "v.html"):
        auger(command, phases, "--metric", metric, "-o", tmp_path / name)
        assert (tmp_path / name).stat().st_size
    auger("export", "pprof", phases, "--metric", metric, "-o", tmp_path / "p.pb.gz")
    assert megabytes(tmp_path / "p.pb.gz", metric)["field"] == pytest.approx(row["total"] / 1e6)


def test_diff_fails_on_more_memory(tmp_path):
    for name, size in ("old", 40), ("same", 40), ("new", 60):
        record_memory(tmp_path / name, SYSTEM_PYTHON, "-c", f"kept = b'x' * {size} * 10**6")
    for name, status in ("same", 0), ("new", 1):
        auger("diff", tmp_path / "old", tmp_path / name, "--metric", "peak", "--fail-above", 10,
              status=status)


def test_the_stream_stays_small_however_much_is_allocated(tmp_path):
    (tmp_path / "churn.c").write_text("""#include <stdlib.h>
int main(void) {
    for (long i = 0; i < 20000000; i++) {
        void *volatile block = malloc(i % 1000 ? 100 : 200000);
        free(block);
    }
}""")
    record_memory(tmp_path / "r", build(tmp_path / "churn.c", tmp_path / "churn"))
    assert sum(path.stat().st_size for path in (tmp_path / "r/raw").iterdir()) < 1e6
    with statistically():
        assert megabytes(tmp_path / "r", "allocated")["all"] == pytest.approx(5998, rel=0.15)


def test_a_full_disk_harms_nothing_and_is_told(every_allocator, tmp_path):
    process = run("sh", "-c", 'ulimit -f 32; exec "$@"', "sh", AUGER, "record", "-q", "--memory",
                  "-o", tmp_path / "r", "--", every_allocator)
    assert process.stdout == run(every_allocator).stdout
    assert "stopped-early" in {note["kind"] for note in ask("report", tmp_path / "r")["notes"]}


def test_heapprofile_records_without_the_command(every_allocator, tmp_path):
    process = run(every_allocator, env={"LD_PRELOAD": str(MEMORY_AGENT),
                                        "HEAPPROFILE": str(tmp_path / "heap")})
    assert f"auger memory {tmp_path}/heap.auger" in process.stderr
    with statistically():
        assert megabytes(tmp_path / "heap.auger", "peak")["keep_new"] == pytest.approx(24, rel=0.25)


def test_a_running_process_cannot_be_given_the_wrappers():
    assert "--memory needs a command" in refusal("record", "--memory", "-p", os.getpid(),
                                                 status=125)


@pytest.mark.parametrize("entry", read_file(PROJECT / "remedies/memory.txt"),
                         ids=lambda entry: entry.name)
def test_a_remedy_fires_on_its_slow_example_alone(entry, libraries_python, tmp_path):
    printed, stories = {}, {}
    for kind in "slow", "mended":
        source = tmp_path / f"{kind}.py"
        source.write_text(entry.code("setup") + entry.code(kind) + "print(result)\n")
        printed[kind] = record_memory(tmp_path / kind, libraries_python, source, cwd=tmp_path,
                                      env=ONE_THREAD).stdout
        stories[kind] = ask("memory", tmp_path / kind)
    assert printed["slow"] == printed["mended"]
    lines = (tmp_path / "slow.py").read_text().splitlines()
    marked = [number for number, line in enumerate(lines, 1) if line.endswith("# slow")]
    with statistically():
        found = [(found["rule"], found["line"]) for found in stories["slow"]["findings"]]
        assert (entry.name, *marked) in found
        assert stories["mended"]["findings"] == []
        gain = stories["slow"]["peak_bytes"] / stories["mended"]["peak_bytes"]
        assert gain == pytest.approx(float(entry.text("gain")), rel=0.35)


@pytest.mark.parametrize("header, scale", [("heapprofile", 1), ("heap_v2/1000", 1.582)])
def test_a_sampled_heap_profile_is_scaled(header, scale, tmp_path):
    (tmp_path / "h").write_text(f"heap profile: 2: 2000 [ 5: 5000] @ {header}\n"
                                "  2: 2000 [ 5: 5000] @ 0x10 0x20\n\nMAPPED_LIBRARIES:\n")
    assert top(tmp_path / "h")["total"] == pytest.approx(2000 * scale, rel=1e-3)
    assert megabytes(tmp_path / "h", "allocated")["all"] == pytest.approx(0.005 * scale, rel=1e-3)


def test_a_heap_profile_of_the_real_gperftools(tmp_path):
    program = build("memory/arrays.f90", tmp_path / "program", "-fno-inline")
    run(program, env={"LD_PRELOAD": "libtcmalloc.so.4", "HEAPPROFILE": str(tmp_path / "h")})
    last = max(tmp_path.glob("h.*.heap"))
    lines = ask("memory", last)["lines"]
    assert (lines[0]["bytes"], lines[0]["line"]) == (64e6, 6)
    assert megabytes(last, "allocated")["all"] == pytest.approx(80, rel=0.01)


def test_many_small_lines_are_added_up_by_function(tmp_path):
    fields = "".join(f"    kept.append(b'{i}' * 5_000_000)\n" for i in range(10)) * 3
    result = record_script(tmp_path, f"def set_up(kept):\n{fields}kept = []\nset_up(kept)\n")
    found = re.search(r"By function: (\d+) MB in set_up", auger("memory", result).stdout)
    assert found and int(found[1]) == pytest.approx(150, rel=0.1)
