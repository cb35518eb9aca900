"""Other profilers' files: as their tools write them, as people paste them, and broken."""
import collections
import gzip
import json
import marshal
import random
import shutil
import textwrap

import pytest

from harness import SYSTEM_PYTHON, ask, auger, build, refusal, run, stacks, top
from pasting import PASTES, SAMPLES, figures, own_costs, row_of, saved, text_of

# The file's total and number of samples, then one function's self %, total % and calls. They come
# from each file's own tool.
KNOWN = [
    ("py27.pstats", 0.24525, None, "checksum", 29.91, 38.04, 2804),
    ("py315-tachyon.pstats", 0.294, None, "load_rows", 1.36, 34.69, None),
    ("cprofile.txt", 0.308, None, "builtins.isinstance", 8.77, 12.34, 204310),
    ("cprofile-callers.txt.gz", 0.236, None, "checksum", 42.37, 42.37, 2804),
    ("go-cpu.pb.gz", 1, 100, "main.mix", 32, 32, None),
    ("go-heap.pb.gz", 5245067, None, "main.newBuffer", 62.47, 62.47, None),
    ("perf-threads.txt.gz", 0.60535, 181, "burn", 45.30, 45.30, None),
    ("perf-srcline.txt.gz", 0.47826, 143, "geo::Hasher::operator()", 9.09, 9.09, None),
    ("perf-flat.txt.gz", 0.68136, 340, "geo::Vec<double, 3>::operator+", 14.71, 14.71, None),
    ("py-spy-threads.folded", 150, None, "load_rows", 1.33, 28.67, None),
    ("full.austin.gz", 0.796645, 172, "checksum", 43.61, 43.61, None),
    ("py-spy-threads.speedscope.json", 0.75, 150, "checksum", 79.33, 79.33, None),
    ("pyinstrument-evented.speedscope.json", 0.401378, None, "checksum", 38.24, 38.24, None),
    ("samply-flat.json.gz", 0.68136, 340, "0x11ac", 24.71, 24.71, None),
    ("tachyon-gecko.json.gz", 0.70719, 336, "checksum", 57.14, 57.14, None),
    ("cycles.callgrind", 109523554, None, "ping", 7.01, 11.94, 48),
    ("gprof.txt", 1.06, None, "fib", 1.89, 1.89, 27498450),
    ("racket.txt", 0.772, 325, "checksum", 46.89, 46.89, None),
    ("racket.json", 0.2095, 53, "outer", 0, 100, None),
    ("clang.json.gz", 0.361852, None, "Frontend", 55.18, 89.44, 2),
    ("vtune-hotspots.csv", 1500, None, "Grid<double, 3>::at", 19.95, None, None),
    ("vtune-top-down.txt", 10, None, "relax", 45, 75, None),
    ("line-profiler.txt", 0.977395, None, "relax", 69.20, 69.20, None),
    ("pyinstrument.txt", 4.492, None, "dumps", 23.64, 44.81, None),
    ("pyinstrument.json.gz", 2.440276, None, "relax", 36.34, 36.34, None),
    ("scalene.json.gz", 2.896524, None, "Grid.gather", 38.71, 38.71, None),
    ("yappi.txt", 0.26361, None, "dumps", 16.51, 71.06, 5000),
    ("importtime.txt", 0.0564, None, "json.encoder", 1.23, 1.23, None),
    ("torch-table.txt.gz", 0.22933, None, "aten::addmm", 33.22, 34.05, 20),
    ("perf-report.txt.gz", 0.58, None, "sim::gather", 1.90, 26.42, None),
    ("pprof-text.txt", 56, None, "sim::relax", 7.14, 73.21, None),
    ("nsys-stats.txt", 0.1, None, "gather", 20, None, 1000),
    ("rprof.out.gz", 1.5, 75, "relax", 36, 36, None),
    ("rprof-summary.txt", 0.84, None, "FUN", 16.67, 52.38, None),
    ("msprof.db.gz", 0.0008, None, "Add1", 12.5, 12.5, 1),
    ("msprof-timeline.json", 0.0008, None, "Add1", 12.5, 12.5, 1),
    ("msprof-op-summary.csv", 0.0008, None, "Add1", 12.5, 12.5, 1),
]


@pytest.mark.parametrize("name, total, samples, function, self_pct, total_pct, calls", KNOWN)
def test_a_sample_has_its_known_values(name, total, samples, function, self_pct, total_pct, calls):
    table = top(SAMPLES / name)
    row = row_of(table, function)
    assert (table["total"], table["samples"]) == (pytest.approx(total, rel=1e-4), samples)
    assert (row["self_pct"], row["total_pct"]) == pytest.approx((self_pct, total_pct), abs=0.02)
    assert row["calls"] == calls
    assert (row["total_pct_low"] is None) == (samples is None)


def test_v8_samples_weigh_the_time_between_them():
    table = top(SAMPLES / "node.cpuprofile")
    assert table["samples"] == 607
    assert row_of(table, "checksum")["self_pct"] == pytest.approx(38.06, abs=1)
    assert row_of(table, "[garbage collection]")["self"] > 0


def test_threads_lines_metrics_and_callers_are_kept():
    main_thread = top(SAMPLES / "py-spy-threads.folded", "--thread", "MainThread")
    assert 0 < main_thread["total"] < 150
    assert top(SAMPLES / "perf-threads.txt.gz", "--thread", "io pool 1")["samples"] > 0
    lines = top(SAMPLES / "perf-srcline.txt.gz", "--by", "line")["rows"]
    assert ("shapes.cpp", 6) in [(row["file"], row["line"]) for row in lines]
    cpu, wait, wall = (top(SAMPLES / "full.austin.gz", "--metric", metric)["total"]
                       for metric in ("cpu", "wait", "wall"))
    assert wait > 0 and cpu + wait == pytest.approx(wall)
    assert top(SAMPLES / "vtune-hotspots.csv", "--metric", "spin")["total"] == 0.75
    callers = auger("callers", "checksum", SAMPLES / "cprofile-callers.txt.gz").stdout
    assert "is_even" in callers and "2,800" in callers


TEXTS = ["cprofile.txt", "py-spy-threads.folded", "gprof.txt", "racket.txt", "full.austin.gz",
         "cycles.callgrind", "perf-threads.txt.gz", "py-spy-threads.speedscope.json",
         "vtune-hotspots.csv", "vtune-top-down.txt"]


@pytest.mark.parametrize("name", TEXTS)
def test_pasted_text_reads_as_the_clean_file(tmp_path, name):
    for kind, paste in PASTES.items():
        if not (name.startswith("vtune") and kind in ("collapsed", "wrapped", "terminal")):
            pasted = saved(tmp_path, paste(text_of(name)), kind)
            assert figures(pasted) == figures(SAMPLES / name), kind


def test_a_spreadsheet_may_change_separators_and_decimal_marks(tmp_path):
    table = top(saved(tmp_path, 'Hot spots;;\n\n"Module";"Function";"CPU Time"\n'
                      'a;relax;1.200,500\n;;\na;"at; or not";299,25\na;tiny;0,25s\n'))
    assert [(row["function"], row["self"]) for row in table["rows"]] == [
        ("relax", 1200.5), ("at; or not", 299.25), ("tiny", 0.25)]


def test_each_column_has_its_own_decimal_mark(tmp_path):
    table = top(saved(tmp_path, "Function;CPU Time;CPI;Ratio\nf;1,250;0.5;1.25\ng;0,5;0.7;3.5\n"))
    assert table["total"] == 1.75


def test_tables_copied_from_vtunes_window(tmp_path):
    bottom_up = ("Function / Call Stack\tCPU Time\tModule\n"
                 "relax\t3.000s\ta\n  step\t2.000s\ta\n  \u2196 main\t1.000s\ta\n"
                 "step\t1.000s\ta\n")
    assert own_costs(saved(tmp_path, bottom_up)) == {"relax": 3, "step": 1}
    summary = "Function\tModule\tCPU Time\nrelax\ta\t3.000s\n[Others]\tN/A*\t1.000s\n\n"
    both = saved(tmp_path, summary + bottom_up)
    assert own_costs(both) == {"relax": 3, "[Others]": 1}
    assert "another report from line 5" in auger("top", both).stderr


def test_a_tree_without_indentation_gives_no_stacks(tmp_path):
    flat = saved(tmp_path, PASTES["collapsed"](text_of("vtune-top-down.txt")))
    assert "lost its indentation" in auger("top", flat).stderr
    assert (row_of(top(flat), "relax")["self"], row_of(top(flat), "relax")["total"]) == (4.5, None)


def test_stacks_of_one_length_are_not_taken_for_wrapped(tmp_path):
    lines = "".join(f"root_{i};{'f' * 70} {i}\n" for i in range(1, 9))
    assert top(saved(tmp_path, lines))["total"] == 36


def test_a_first_stack_without_a_count_is_not_dropped_silently(tmp_path):
    assert "line 1 of" in auger("top", saved(tmp_path, "main;a\nmain;b 2\n")).stderr


def test_perf_script_without_times(tmp_path):
    sample = "dd 12 {} cycles:u:\n\t 11a9 {}+0x3 (/bin/dd)\n\t 15e2 main+0x8 (/bin/dd)\n\n"
    text = "Seen 2 times:\n\n" + sample.format(30, "f") + sample.format(10, "g")
    table = top(saved(tmp_path, text))
    assert (table["unit"], table["samples"], row_of(table, "f")["self_pct"]) == ("cycles", 2, 75)


@pytest.mark.parametrize("line, unit, weight, thread", [
    ("  io 1  3318       3000 cycles:u:      5568ec0b8817 {} (/a)", "cycles", 3000, "3318"),
    ("  io       3000 cpu_core/cycles/P:      5568ec0b8817 {}", "cycles", 3000, "io"),
    ("  io 1  7/3318 cpu-clock:u:      5568ec0b8817 {}", "samples", 1, "3318"),
    ("  io 1  3318      5568ec0b8817 {}", "samples", 1, "3318"),
    (" 3318  5.100000:       3000      5568ec0b8817 {} (/a)", "events", 3000, "3318"),
    ("  io 1  7/3318  U  5.100000:  3000000 cpu-clock/freq=400/u:  5568ec0b8817 {}+0x7 (/a) "
     "ilen: 2 insn: 77 36", "seconds", 0.003, "3318"),
])
def test_perf_script_with_other_fields(tmp_path, line, unit, weight, thread):
    path = saved(tmp_path, "".join(line.format(name) + "\n" for name in "ffg"))
    assert top(path)["unit"] == unit
    assert own_costs(path, "--thread", thread) == {"f": 2 * weight, "g": weight}


def test_perf_events_stay_apart_and_time_comes_first(tmp_path):
    path = saved(tmp_path, "".join(
        f"a 1 5.100000: 1000000 {event}:u: 401136 f+0x7 (/a)\n"
        for event in ("page-faults", "cpu-clock", "task-clock")))
    assert own_costs(path) == own_costs(path, "--metric", "task-clock") == {"f": 0.001}


def test_py_spy_with_subprocesses_and_native_frames(tmp_path):
    parent = 'process 5:"python -c a;b";'
    path = saved(tmp_path, f"{parent}thread (5): MainThread;main (a.py:1) 2\n"
                 f'{parent}process 6:"worker";thread (7);f (a.py:3);deflate (libz.so.1) 3\n')
    assert own_costs(path, "--thread", "MainThread") == {"main": 2}
    assert own_costs(path, "--process", "6") == {"deflate": 3}
    assert row_of(top(path), "deflate")["module"] == "libz.so.1"


def test_json_as_tracers_really_write_it(tmp_path):
    names = [r"torch\cuda", r"\u00e9\ud83d\ude00 \"q\" \\", "bell\x07"]
    events = "".join(f'{{"ph":"X","name":"{name}","ts":{i}e3,"dur":1000,"args":{{"a":-inf,}}}},'
                     for i, name in enumerate(names))
    expected = dict.fromkeys([r"torch\cuda", '\u00e9\U0001f600 "q" \\', "bell\x07"], 0.001)
    # The file is read in steps of 128 KB, whose ends fall inside tokens of every kind.
    for padding in range(2**17 - 120, 2**17 - 10, 5):
        text = '{"traceEvents":' + " " * padding + f"[{events}]}}"
        assert own_costs(saved(tmp_path, text)) == expected


def test_pstats_from_other_profilers(tmp_path):
    even, odd, main = (("a.py", line, name) for line, name in enumerate(["even", "odd", "main"]))
    pyinstrument = {main: (-1, -1, 1.0, 4.0, {}), odd: (-1, -1, 2.0, 20.0, {even: 1}),
                    even: (-1, -1, 1.0, 30.0, {main: 1, odd: 1})}
    table = top(saved(tmp_path, marshal.dumps(pyinstrument)))
    assert [row_of(table, name)["total"] for name in ("main", "even", "odd")] == [4, None, None]
    yappi = {even: (9, 1, 1.0, 1.0, {})}
    assert top(saved(tmp_path, marshal.dumps(yappi)))["rows"][0]["calls"] == 9


def test_a_table_of_callers_alone(tmp_path):
    path = saved(tmp_path, "Function  was called by...\n   ncalls  tottime  cumtime\n"
                 "a.py:2(f)  <-   3  0.500  0.900  a.py:9(main)\n"
                 "              8/2  0.250  0.400  a.py:2(f)\n")
    assert [row_of(top(path), "f")[key] for key in ("self", "total", "calls")] == [0.75, None, 11]
    assert "shares are of the rows shown" in auger("top", path).stderr


def test_standard_input_and_zstd(tmp_path):
    assert ask("top", "-", input=text_of("racket.txt"))["samples"] == 325
    run("zstd", "-q", SAMPLES / "py27.pstats", "-o", tmp_path / "packed")
    assert figures(tmp_path / "packed") == figures(SAMPLES / "py27.pstats")


def test_import_keeps_a_result(tmp_path):
    auger("import", SAMPLES / "gprof.txt", cwd=tmp_path)
    assert figures(tmp_path / "auger.000") == figures(SAMPLES / "gprof.txt")
    assert "exists already" in refusal("import", SAMPLES / "gprof.txt",
                                       "-o", tmp_path / "auger.000")
    assert "no measurements" in refusal("import", SAMPLES / "gprof.txt", "--from", "austin",
                                        "-o", tmp_path / "new")
    assert not (tmp_path / "new").exists()


def test_gecko_layout_and_old_v8_layout(tmp_path):
    def table(columns, *rows):
        return {"schema": {name: i for i, name in enumerate(columns.split())}, "data": rows}

    gecko = {"meta": {"interval": 2}, "threads": [{
        "stringTable": ["main (in a.out)", "_Z4burnl (in a.out)"],
        "frameTable": table("location", [0], [1]),
        "stackTable": table("prefix frame", [None, 0], [0, 1]),
        "samples": table("stack time", [1, 0], [1, 2], [0, 4])}]}
    assert stacks(saved(tmp_path, json.dumps(gecko))) == [
        (["main"], 0.002), (["main", "burn"], 0.004)]
    old = {"head": {"functionName": "(root)", "id": 1, "children": [
        {"functionName": "f", "id": 2, "hitCount": 3, "children": []}]}}
    assert row_of(top(saved(tmp_path, json.dumps(old))), "f")["self"] == 3


def test_callgrind_costs_as_steps_and_separate_recursion(tmp_path):
    table = top(saved(tmp_path, "events: Ir\nfn=main\n1 20\ncfn=f\ncalls=1 1\n* +80\n"
                      "fn=f\n+5 -60\ncfn=f'2\ncalls=1 1\n* 60\n"
                      "fn=f'2\n* *\ncfn=f'2\ncalls=5 1\n* 150\n"))
    assert table["total"] == 120
    assert [row_of(table, "f")[key] for key in ("self", "total", "calls")] == [100, 100, 7]


def test_callgrind_with_separate_callers_and_cachegrind(tmp_path):
    table = top(saved(tmp_path, "events: Ir\nfn=main\n1 10\ncfn=f(int)'main\ncalls=1 1\n1 50\n"
                      "fn=f(int)'main\n1 20\ncfn=f(int)'2'f(int)\ncalls=2 1\n1 30\n"
                      "fn=f(int)'2'f(int)\n1 30\nfn=g<'a>\n1 5\n"))
    assert [row_of(table, "f")[key] for key in ("self", "total", "calls")] == [50, 50, 3]
    assert row_of(table, "g<'a>")["self"] == 5
    assert top(saved(tmp_path, "events: Ir\nfn=main\n1 10\n"))["rows"][0]["total"] is None


@pytest.mark.parametrize("content, words", [
    ("Dear Ada,\nit works now.\n", "`auger help import` lists"),
    ("", "is empty"),
    ('<?xml version="1.0"?>\n<svg>a;b 1', "perhaps a flame graph"),
    ("# mode: full\nP1;T1;a.py:f:1 5, 0, 7\n\n", "line 2: "),
    (b"\x7fELF" + bytes(60), "a program, not a profile"),
    ("a;b 1\na;c\na;d 2\n", "line 2: the stack has no count"),
    ("events: Ir\nfn=f\n1 2\n1 two\nfn=g\n", "line 4: "),
    ("Function,CPU Time\nf,1.5\ng,n/a\n", "line 3: a time is not a number"),
    ('{"traceEvents":[{"ph":"X","ts":1,"dur":2} oops]}', "byte 43: "),
    (gzip.compress(b"a;b 1\n" * 99, mtime=0)[:20] + b"\xff" * 40, "gzip data is damaged"),
    ("a;" * 100_001 + "b 1\n", "limit of 100,000 frames"),
    ('{"traceEvents":' + "[" * 10_001, "limit of 10,000"),
], ids=lambda value: str(value[:12]))
def test_a_bad_file_gets_one_line(tmp_path, content, words):
    assert words in refusal("top", saved(tmp_path, content))


def test_endless_input_is_refused(tmp_path):
    long_line = gzip.compress(b"a;b 1\n") + gzip.compress(b"x" * 2**20) * 70
    assert "limit of 64 MB" in auger("top", saved(tmp_path, long_line), status=1).stderr
    bomb = gzip.compress(b"a;b 1\n") + gzip.compress((b"# " + b"x" * 65533 + b"\n") * 16) * 999
    assert "500 times its size" in auger("top", saved(tmp_path, bomb), status=1).stderr


@pytest.mark.parametrize("name", ["perf-threads.txt.gz", "py27.pstats", "cycles.callgrind",
                                  "clang.json.gz", "racket.txt", "node.cpuprofile"])
def test_a_cut_file_gives_what_it_has_with_a_warning(tmp_path, name):
    whole = (SAMPLES / name).read_bytes()
    done = auger("top", saved(tmp_path, whole[:len(whole) * 7 // 8]), "--format", "json")
    assert "cut short" in done.stderr or "partial" in done.stderr
    assert json.loads(done.stdout)["rows"]


def test_names_stay_text(tmp_path):
    profile = saved(tmp_path, "main;=1+1 5\nmain;bell\x07\x1b]0;title 3\n")
    for arguments in ["top"], ["tree"], ["export", "folded"], ["export", "callgrind"]:
        assert not {"\x07", "\x1b"} & set(auger(*arguments, profile).stdout)
    assert ",=1+1" not in auger("top", profile, "--format", "csv").stdout


def test_vtunes_reports_of_a_file_without_cpu_time():
    done = auger("vtune", "-report", "hotspots", "-r", SAMPLES / "py27.pstats")
    assert "checksum" in done.stdout and "its 'wall' stands" in done.stderr
    heap = SAMPLES / "go-heap.pb.gz"
    assert "counts bytes" in refusal("vtune", "-report", "hotspots", "-r", heap)


def findings(path):
    return {finding["rule"]: finding for finding in ask("explain", path)["findings"]}


def test_a_cut_listing_says_what_is_missing(tmp_path):
    found = findings(saved(tmp_path, textwrap.dedent("""\
        9000000 function calls in 200.000 seconds
        Ordered by: standard name
        ncalls tottime percall cumtime percall filename:lineno(function)
        900/40 1.000 0.000 12.000 0.300 <frozen importlib._bootstrap>:980(_find_and_load)
        300000 3.000 0.000 3.000 0.000 {pandas._libs.lib.is_scalar}
        """)))
    assert found["partial-listing"]["share_pct"] == 98
    assert "2.0 % of the 200 s" in found["partial-listing"]["evidence"]
    assert "sorted by name" in found["partial-listing"]["evidence"]
    assert "auger record -- python" in found["partial-listing"]["advice"]
    assert found["imports"]["amount"] == 12
    assert "300000 calls" in found["pandas-cell-access"]["evidence"]
    assert "partial-listing" not in findings(SAMPLES / "cprofile-callers.txt.gz")


def test_a_racket_report_says_what_it_cannot_see(tmp_path):
    found = findings(saved(tmp_path, textwrap.dedent("""\
        Total cpu time observed: 10000ms (out of 10000ms)
        Number of samples taken: 400 (once every 25ms)
        [1] 10000(100.0%) 8000(80.0%) run .../profile/main.rkt:29:2
        step [2] 20.0%
        ----------
        run [1] 100.0%
        [2] 2000(20.0%) 2000(20.0%) step /src/a.rkt:3:0
        ----------
        cpu time: 10000 real time: 10100 gc time: 2500
        """)))
    assert found["racket-nameless-code"]["share_pct"] == 80
    assert "400 samples already give about ±3.9" in found["racket-nameless-code"]["evidence"]
    assert found["garbage-collection"]["share_pct"] == 25
    assert "racket-nameless-code" not in findings(SAMPLES / "racket.txt")


def test_cprofile_writes_the_same_as_it_prints(tmp_path):
    script = saved(tmp_path, "def twice(n): return n and twice(n - 1) + twice(n - 1)\ntwice(15)\n")
    run(SYSTEM_PYTHON, "-m", "cProfile", "-o", tmp_path / "file", script)
    printed = saved(tmp_path, run(SYSTEM_PYTHON, "-m", "cProfile", script).stdout, "printed")
    for profile in tmp_path / "file", printed:
        assert row_of(top(profile), "twice")["calls"] == 2**16 - 1


@pytest.fixture
def nested(tmp_path):
    return build("nested_calls.c", tmp_path / "nested", "-fno-omit-frame-pointer")


def test_addresses_are_named_only_by_the_binary_that_ran(tmp_path, nested):
    profile = tmp_path / "cpu.prof"
    run(nested, env={"LD_PRELOAD": "libprofiler.so.0", "CPUPROFILE": str(profile)})
    assert row_of(top(profile), "outer")["total_pct"] > 80
    raw = tmp_path / "raw"
    run("sh", "-c", f"google-pprof --raw {nested} {profile} > {raw}")
    assert (top(raw)["unit"], top(raw)["total"]) == ("samples", top(profile)["samples"])
    assert not auger("top", raw).stderr
    moved = shutil.move(nested, tmp_path / "moved")
    assert "--binary" in auger("top", profile).stderr
    assert row_of(top(profile, "--binary", moved), "inner")["self_pct"] > 80
    build("nested_calls.c", nested, "-O0", "-fpatchable-function-entry=37")
    done = auger("top", profile)
    assert "is not the build" in done.stderr and "inner" not in done.stdout


def test_perf_data_is_read_through_perf(tmp_path, nested):
    data = tmp_path / "perf.data"
    command = "perf", "record", "-N", "-e", "cpu-clock:u", "-g", "-o", data, nested
    if not shutil.which("perf") or run(*command, status=None).returncode:
        pytest.skip("perf cannot record here")
    assert row_of(top(data), "inner")["self_pct"] > 80
    assert figures(saved(tmp_path, gzip.compress(data.read_bytes()))) == figures(data)
    assert "install perf" in refusal("top", data, env={"PATH": "/nowhere"})


@pytest.mark.parametrize("has_room", [True, False])
def test_a_trace_too_long_for_memory_in_any_order(tmp_path, has_room):
    """Enough calls for several sorted runs, and for the temporary file where there can be one."""
    draw, events, self_us = random.Random(1), [], collections.Counter()
    for step in range(120_000):
        outer, inner = f"outer_{draw.randrange(9)}", f"inner_{draw.randrange(9)}"
        start, length, tid = 10**6 * step + draw.randrange(1000), draw.randrange(2, 10**5), step % 3
        events += [{"ph": "X", "name": name, "ts": start, "dur": duration, "pid": 1, "tid": tid}
                   for name, duration in [(outer, 2 * length + 1), (inner, length)]]
        self_us.update({outer: length + 1, inner: length})
    draw.shuffle(events)
    (tmp_path / "trace.json").write_text(json.dumps(events))
    env = {"TMPDIR": str(tmp_path if has_room else tmp_path / "missing")}
    for filters in [], ["--time", "0:1000000"]:  # the second reads the calls back
        rows = ask("top", tmp_path / "trace.json", "--limit", 0, *filters, env=env)["rows"]
        assert {row["function"]: round(row["self"] * 1e6) for row in rows} == self_us
        assert sum(row["calls"] for row in rows) == len(events)
