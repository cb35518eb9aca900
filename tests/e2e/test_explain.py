"""Each rule on real programs written in several styles, and on clean code."""
import csv
import io
import os
import re

import pytest
from harness import PROGRAMS, SYSTEM_PYTHON, ask, auger, build, record, run
from quiet import statistically

FOLDER = PROGRAMS / "findings"
# Another Python with pandas can stand in, to try the rules on an interpreter that is not stripped.
PYTHON = os.environ.get("AUGER_TEST_PYTHON", SYSTEM_PYTHON)
QUIET_PYTHON = {"PYTHONDONTWRITEBYTECODE": "1", "OPENBLAS_NUM_THREADS": "1"}
# The cases without a comment look like these, and are not. Other entries have their own proofs.
LOOKALIKES = {"binding-overhead", "deep-copy", "exceptions", "grow-by-copy", "list-search",
              "pandas-cell-access", "python-loop"}


def findings_of(result, *filters):
    answer = ask("explain", result, *filters)
    shares = [finding["share_pct"] for finding in answer["findings"]]
    assert shares == sorted(shares, reverse=True)
    assert sum(finding["share_pct"] for finding in answer["findings"] + answer["hotspots"]
               if not finding["overlaps"]) <= 100.001
    assert all(f["title"] and f["evidence"] and f["advice"] for f in answer["findings"])
    return answer["findings"]


def fault_in(findings, rule, source):
    """What is wrong, unless the rule points at a line of `source` whose comment names it."""
    finding = next((finding for finding in findings if finding["rule"] == rule), None)
    if not finding or finding["file"] != str(source):
        return f"no {rule} among {[(f['rule'], f['file']) for f in findings]}"
    lines, line = source.read_text().splitlines(), finding["line"]
    if not re.search(f"(#|//|!) {rule}", lines[line - 1]) and not any(
            f" {rule} nearby" in text for text in lines[line - 3:line + 2]):
        return f"{rule} points at line {line}"
    return None


def assert_finds(result, rule, source):
    findings = findings_of(result)
    with statistically():
        assert not fault_in(findings, rule, source)
    return next(finding for finding in findings if finding["rule"] == rule)


def assert_cases(tmp_path, script, env=None):
    source = FOLDER / script
    record(tmp_path / "result", PYTHON, source, env={**QUIET_PYTHON, **(env or {})})
    faults = {}
    # A case's text takes in the helper functions that stand just before it.
    cases = re.findall(r"(.*?^def (case_\w+).*?\n\n\n)", source.read_text(), re.S | re.M)
    for text, name in cases:
        expected = re.search(r"  # ([a-z-]+)", text)
        findings = findings_of(tmp_path / "result", "--focus", f"^{name}$")
        wrong = {finding["rule"] for finding in findings} & LOOKALIKES
        if expected:
            wrong -= {expected[1], "python-loop"}
            faults[name] = fault_in(findings, expected[1], source)
        if wrong:
            faults[name] = f"false findings: {wrong}"
    assert len(cases) > 1
    faults = {name: fault for name, fault in faults.items() if fault}
    with statistically():
        assert not faults, str(faults)


def test_plain_python(tmp_path):
    assert_cases(tmp_path, "plain_python.py")


def test_tables_and_arrays(tmp_path):
    assert_cases(tmp_path, "tables.py")


@pytest.mark.parametrize("generator", ["swig", "pybind11"])
def test_bindings(tmp_path, generator):
    headers = run(PYTHON, "-c", "import sysconfig; print(sysconfig.get_path('include'))").stdout
    source, module = FOLDER / "shapes_pybind.cc", "shapes.so"
    if generator == "swig":
        source, module = tmp_path / "wrap.cc", "_shapes.so"
        run("swig", "-c++", "-python", "-outdir", tmp_path, "-o", source, FOLDER / "shapes.i")
    build(source, tmp_path / module, "-shared", "-fPIC", "-O1", "-g0", f"-I{headers.strip()}")
    assert_cases(tmp_path, "bindings.py", {"PYTHONPATH": str(tmp_path)})


def test_imports_name_the_package_that_is_not_used(tmp_path):
    record(tmp_path / "result", PYTHON, FOLDER / "importing.py", env=QUIET_PYTHON)
    finding = assert_finds(tmp_path / "result", "imports", FOLDER / "importing.py")
    with statistically():
        assert "pandas" in finding["title"] and "numpy" in finding["evidence"]
        saved_pct = 100 - 100 / finding["best_speedup"]
        assert saved_pct < 0.9 * finding["share_pct"]  # NumPy has to stay


def test_a_run_that_fails_shows_no_import_to_be_needless(tmp_path):
    (tmp_path / "job.py").write_text((FOLDER / "importing.py").read_text() + "1 / 0\n")
    record(tmp_path / "result", PYTHON, tmp_path / "job.py", env=QUIET_PYTHON, status=1)
    words = " ".join(auger("explain", tmp_path / "result").stdout.split())
    assert "Importing modules" in words and "hardly uses" not in words


@pytest.mark.parametrize("style", ["with_pool", "with_executor", "clean"])
def test_pools(tmp_path, style):
    source = FOLDER / "pools.py"
    record(tmp_path / "result", PYTHON, source, style, env=QUIET_PYTHON)
    if style == "clean":
        with statistically():
            assert "pool-overhead" not in {f["rule"] for f in findings_of(tmp_path / "result")}
    else:
        assert assert_finds(tmp_path / "result", "pool-overhead", source)["function"] == style


def test_workers_of_a_fork_server_count(tmp_path):
    record(tmp_path / "result", PYTHON, FOLDER / "pools.py", "clean", "forkserver",
           env=QUIET_PYTHON)
    summary = ask("report", tmp_path / "result")
    with statistically():
        assert summary["run"]["cpu_seconds"] > 0.8 * summary["total"]


NATIVE = FOLDER / "native.cc"


@pytest.fixture(scope="module")
def native(tmp_path_factory):
    return build(NATIVE, tmp_path_factory.mktemp("native") / "native", "-fopenmp")


def recorded(tmp_path, *command, **how):
    record(tmp_path / "result", *command, **how)
    return tmp_path / "result"


@pytest.mark.parametrize("case, rule, words", [
    ("allocate", "allocation", "memory"), ("throw", "exceptions", "C++"),
    ("files", "kernel-time", "files"), ("memory", "kernel-time", "memory"),
    ("powers", "math-functions", "pow"), ("waves", "math-functions", "chiefly sin"),
    ("columns", "loop-order", "jumps")])
def test_native_causes(tmp_path, native, case, rule, words):
    finding = assert_finds(recorded(tmp_path, native, case), rule, NATIVE)
    with statistically():
        assert words in finding["title"]


@pytest.mark.parametrize("case", ["compute", "alternate", "alone"])
def test_clean_native_code_has_only_hot_spots(tmp_path, native, case):
    result = recorded(tmp_path, native, case)
    with statistically():
        assert findings_of(result) == []
        assert "compute" in {spot["function"] for spot in ask("explain", result)["hotspots"]}
        assert "sink = sink * 0.5" in auger("explain", result).stdout


def test_loops_that_no_swap_would_help(tmp_path, native):
    findings = findings_of(recorded(tmp_path, native, "rows"))
    with statistically():
        assert "loop-order" not in {f["rule"] for f in findings}


def test_fortran_with_openmp(tmp_path):
    source = FOLDER / "heat.f90"
    program = build(source, tmp_path / "heat", "-fopenmp", "-fno-inline")
    result = recorded(tmp_path, program, env={"OMP_NUM_THREADS": "2", "OMP_WAIT_POLICY": "passive"})
    finding = assert_finds(result, "loop-order", source)
    assert "so that i is the inner one" in finding["advice"]
    # Two threads' time is not the run's.
    with statistically():
        assert finding["saved_seconds"] <= ask("report", result)["run"]["elapsed_seconds"]
    rows = ask("source", "relax", result)["rows"]
    with statistically():
        assert sum(row["self_pct"] for row in rows if row["line"] >= finding["line"]) > 50


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="spinning needs a spare core")
def test_spinning(tmp_path, native):
    result = recorded(tmp_path, native, "uneven", env={"OMP_WAIT_POLICY": "active"})
    assert assert_finds(result, "spin-wait", NATIVE)["best_speedup"] is None


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="OpenBLAS starts no thread")
def test_a_little_spinning_is_not_called_work(tmp_path):
    record(tmp_path / "r", SYSTEM_PYTHON, "-c", "import numpy, time; time.sleep(0.3)",
           env={"OPENBLAS_NUM_THREADS": "2"})
    titles = [spot["title"] for spot in ask("explain", tmp_path / "r")["hotspots"]]
    with statistically():
        assert "A library's idle threads spinning" in titles
        assert "Work in blas_thread_server" not in titles


def test_more_threads_than_cores(tmp_path, native):
    core = max(os.sched_getaffinity(0))
    result = recorded(tmp_path, native, "crowd", preexec_fn=lambda: os.sched_setaffinity(0, {core}))
    findings = findings_of(result)
    with statistically():
        assert [finding["rule"] for finding in findings] == ["oversubscribed"]
        assert "8 busy threads share 1" in findings[0]["title"]


def test_start_up_gives_the_time_that_skips_it(tmp_path, native):
    result = recorded(tmp_path, native, "phases")
    finding = assert_finds(result, "start-up", NATIVE)
    with statistically():
        assert 14 < finding["share_pct"] < 26
    rest = ask("top", result, *re.search(r"(--time) ([\d.]+:)", finding["advice"]).groups())
    with statistically():
        assert rest["rows"][0]["function"] == "compute" and rest["rows"][0]["self_pct"] > 93


def test_debug_build(tmp_path):
    program = build(NATIVE, tmp_path / "slow", "-O0", "-fno-omit-frame-pointer")
    assert_finds(recorded(tmp_path, program, "compute"), "debug-build", NATIVE)


def test_stripped_program(tmp_path, native):
    run("strip", "-o", tmp_path / "bare", native)
    finding, = findings_of(recorded(tmp_path, tmp_path / "bare", "compute"))
    with statistically():
        assert finding["rule"] == "unnamed-code" and "bare" in finding["title"]


def test_filling_an_array_once_is_not_allocating_it_again(tmp_path):
    (tmp_path / "once.c").write_text("""#include <stdlib.h>
        int main(void) {
            volatile char *bytes = malloc(300 << 20);
            for (long i = 0; i < 300 << 20; i += 4096)
                bytes[i] = 1;
        }""")
    record(tmp_path / "r", build(tmp_path / "once.c", tmp_path / "once"))
    with statistically():
        assert "kernel-time" not in [finding["rule"] for finding in findings_of(tmp_path / "r")]


def test_a_library_that_iterates_is_not_the_user_s_small_steps(tmp_path):
    (tmp_path / "m.py").write_text("""import io, tokenize
text = io.StringIO("a = b + 1\\n" * 40000)
sum(1 for token in tokenize.generate_tokens(text.readline) if token.start[1] + token.end[1] > 3)
""")
    record(tmp_path / "r", PYTHON, tmp_path / "m.py")
    assert not [finding for finding in findings_of(tmp_path / "r") if finding["share_pct"] > 50]


def test_a_hot_spot_names_the_innermost_function_that_holds_most_of_it(tmp_path):
    frames = ["main (m.py:1)", *(f"{name} (/usr/lib/python3/dist-packages/md/a.py:1)"
                                 for name in ("run", "step", "forces"))]
    (tmp_path / "folded").write_text(
        f"{';'.join(frames)} 800\n{';'.join(frames[:2] + frames[3:])} 200\n")
    assert ask("explain", tmp_path / "folded")["hotspots"][0]["evidence"].endswith("in forces.")


def test_time_without_a_line_is_shown_at_the_function_s_heaviest_line(tmp_path):
    (tmp_path / "folded").write_text("work (m.py:0) 500\nwork (m.py:7) 300\nwork (m.py:9) 200\n")
    assert ask("explain", tmp_path / "folded")["hotspots"][0]["line"] == 7


def test_time_without_a_line_is_not_put_on_other_lines(tmp_path):
    (tmp_path / "folded").write_text("work (m.py:0) 690\nwork (m.py:7) 300\nwork (m.py:9) 10\n")
    words = " ".join(auger("explain", tmp_path / "folded").stdout.split())
    assert "This line has 30 %; the rest is on 1 other line, or on no known line (69 %)." in words


def test_a_library_s_work_in_a_pool_is_not_the_cost_of_making_the_pool(tmp_path):
    (tmp_path / "m.py").write_text("""import calendar, multiprocessing
with multiprocessing.get_context("fork").Pool(2) as pool:
    pool.map(calendar.calendar, range(1000, 2500))
""")
    record(tmp_path / "r", PYTHON, tmp_path / "m.py")
    hot_spot = ask("explain", tmp_path / "r")["hotspots"][0]
    assert hot_spot["line"] == 2 and hot_spot["title"].startswith("Work in the processes that ")


def test_a_generator_expression_counts_for_the_line_that_holds_it(tmp_path):
    (tmp_path / "m.py").write_text("""table = {letter: letter for letter in "abcdefgh"}
def count(text):
    return tuple(table[letter] for letter in text)
def main():
    seen = {}
    for _ in range(1_000_000):
        seen["a"] = seen["b"] = seen["c"] = seen["d"] = table["a"]
        seen["e"] = seen["f"] = seen["g"] = seen["h"] = table["b"]
        seen["m"] = seen["n"] = seen["o"] = seen["p"] = table["c"]
        seen["i"] = seen["j"] = seen["k"] = seen["l"] = count("abcdefg")
main()
""")
    record(tmp_path / "r", PYTHON, tmp_path / "m.py")
    with statistically():
        assert findings_of(tmp_path / "r")[0]["line"] == 3


def test_processes_too_short_to_sample_count_for_the_line_that_starts_them(tmp_path):
    (tmp_path / "m.py").write_text("""import subprocess
for _ in range(1500):
    subprocess.run(["true"])
""")
    record(tmp_path / "r", PYTHON, tmp_path / "m.py")
    rows = ask("top", tmp_path / "r", "--limit", "0")["rows"]
    unsampled_pct = sum(row["self_pct"] for row in rows if row["function"] == "[unsampled]")
    finding = findings_of(tmp_path / "r")[0]
    with statistically():
        assert (finding["line"], finding["best_speedup"]) == (3, None)
        assert finding["share_pct"] > unsampled_pct > 10


def test_stacks_from_another_profiler(tmp_path):
    stacks = tmp_path / "py-spy.folded"
    stacks.write_text(
        "<module> (m.py:9);pay (m.py:5);__getitem__ (pandas/core/indexing.py:1);"
        "_get_value (pandas/core/frame.py:3) 500\n"
        "<module> (m.py:9);fit (m.py:7);solve (scipy/linalg/basic.py:1) 495\n"
        "<module> (m.py:9);save (m.py:8);deepcopy (copy.py:1) 5\n")
    finding, = findings_of(stacks)
    assert (finding["rule"], finding["line"], finding["share_pct"], finding["best_speedup"]) == (
        "pandas-cell-access", 5, 50, 2)
    rows = list(csv.DictReader(io.StringIO(auger("explain", stacks, "--format", "csv").stdout)))
    assert [row["rule"] for row in rows] == ["pandas-cell-access"]
    for width in 40, 100:
        text = auger("explain", stacks, env={"COLUMNS": str(width)}).stdout
        assert max(map(len, text.splitlines())) <= width
        assert all(words in " ".join(text.split()) for words in [
            "pay, m.py:5", "At best the run gets 2.0 times faster.", "solve"])


@pytest.mark.parametrize("has_callers", [True, False])
def test_a_table_from_cprofile(tmp_path, has_callers):
    profile = tmp_path / "tables.prof"
    run(PYTHON, "-m", "cProfile", "-o", profile, FOLDER / "tables.py", "case_iterrows",
        "case_iloc_rows", env=QUIET_PYTHON)
    if not has_callers:
        listing = f"import pstats; pstats.Stats({str(profile)!r}).strip_dirs().print_stats()"
        profile = tmp_path / "listing.txt"
        profile.write_text(run(PYTHON, "-c", listing).stdout)
    findings = {finding["rule"]: finding for finding in findings_of(profile)}
    with statistically():
        assert set(findings) == {"imports", "pandas-cell-access"}
    assert findings["pandas-cell-access"]["file"] == (str(FOLDER / "tables.py") if has_callers
                                                      else None)


def test_findings_as_lines_that_an_editor_can_jump_to(tmp_path):
    script = tmp_path / "sub folder/model.py"
    script.parent.mkdir()
    script.write_text("seen = list(range(5000))\nfor item in range(9000):\n"
                      "\tif item in seen: pass\n")
    record(tmp_path / "result", SYSTEM_PYTHON, script)
    lines = auger("explain", "result", "--format", "lines", cwd=tmp_path).stdout.splitlines()
    assert all(re.match(r"(.+:\d+:\d+|auger): (warning|note): ", line) for line in lines)
    elsewhere = auger("explain", tmp_path / "result", "--format=lines", "-n1", cwd="/usr").stdout
    with statistically():
        assert re.fullmatch(r"sub folder/model.py:3:5: warning: .*`item in seen` on "
                            r".*list of 5,000.* Try: .* \[list-search\]", lines[0])
        assert elsewhere.startswith(f"{script}:3:5: warning: ")
    assert "leave out" in auger("explain", "--rule", "allocation", "--format", "lines",
                                status=2).stderr


def test_lines_of_a_file_without_places_or_counts():
    lines = auger("explain", "-", "--format", "lines", input="main;so\x1blve 90\nmain 10\n").stdout
    assert "\x1b" not in lines and all(line.startswith("auger: ") for line in lines.splitlines())
    assert "Can I believe the shares? Cannot tell" in lines.splitlines()[-1]
