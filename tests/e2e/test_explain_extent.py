"""A finding counts only the time that its remedy would save, and shows the code that it means."""
import os

import pytest
from catalogue.examples import ENVIRONMENT
from harness import PROJECT, SYSTEM_PYTHON, ask, auger, build, record
from quiet import statistically


def recorded(python, folder, source):
    (folder / "m.py").write_text(source)
    record(folder / "r", python, folder / "m.py", env=ENVIRONMENT)
    return folder / "r"


def share_and_lines_pct(result, remedy, lines):
    """The share of the remedy's finding in work(), and that of the lines with what they call."""
    finding = next((finding for finding in ask("explain", result, "--focus", "^work$")["findings"]
                    if finding["remedy"] == remedy), {"share_pct": 0})
    rows = ask("top", result, "--by", "line", "--focus", "^work$", "--limit", "0")["rows"]
    return finding["share_pct"], sum(row["total_pct"] for row in rows
                                     if row["function"] == "work" and row["line"] in lines)


def test_binning_does_not_take_in_a_loop_over_a_bin_s_members(libraries_python, tmp_path):
    result = recorded(libraries_python, tmp_path, """import numpy as np
def work(depth, speed, bins):
    for j in range(bins):
        inside = (j / bins < depth) & (depth < (j + 1) / bins)
        members = speed[inside]
        speed[inside] = members[::-1]
        total = 0
        for k in range(1500):
            total += k * k % 7
work(*np.random.default_rng(1).random((2, 300_000)), 2000)
""")
    share_pct, masks_pct = share_and_lines_pct(result, "mask-for-each-bin", {4, 5, 6})
    with statistically():
        assert masks_pct < 90 and abs(share_pct - masks_pct) < 4


def test_redrawing_takes_in_the_plotting_but_not_the_computing(libraries_python, tmp_path):
    result = recorded(libraries_python, tmp_path, """import matplotlib.pyplot as plt
def work(axes):
    for step in range(25):
        total = 0
        for k in range(200_000):
            total += k * k % 7
        axes.cla()
        axes.set_xticks(range(step, step + 9))
        axes.figure.canvas.draw()
work(plt.subplots(dpi=40)[1])
""")
    share_pct, drawing_pct = share_and_lines_pct(result, "redraw-at-every-step", {7, 8, 9})
    with statistically():
        assert drawing_pct < 90 and abs(share_pct - drawing_pct) < 4


def test_an_import_is_not_needless_for_what_it_is_the_first_to_load(libraries_python, tmp_path):
    result = recorded(libraries_python, tmp_path, """import numpy
from mpl_toolkits.mplot3d import Axes3D
from matplotlib.figure import Figure
for _ in range(6):
    figure = Figure()
    figure.subplots().plot(numpy.arange(9))
    figure.savefig("/dev/null", format="raw")
""")
    words = " ".join(auger("explain", result).stdout.split())
    assert "Importing modules" in words and "hardly uses" not in words


def test_a_long_line_is_cut_so_that_its_costly_part_shows(libraries_python, tmp_path):
    result = recorded(libraries_python, tmp_path, f"""numbers = list(range(50_000))
for turn in range(1000):
    answer = ("{"é" * 120}", turn, sum(numbers), "{"and more " * 9}")
""")
    for width in 50, 100:
        lines = auger("explain", result, env={"COLUMNS": str(width)}).stdout.splitlines()
        code, carets = next(pair for pair in zip(lines, lines[1:]) if "3 | " in pair[0])
        assert max(len(code), len(carets)) <= width
        assert code[carets.index("^"):carets.rindex("^") + 1] == "sum(numbers)"


def test_a_function_and_its_generator_expression_are_one_place(libraries_python, tmp_path):
    result = recorded(libraries_python, tmp_path, """rows = [[1.5] * 4] * 3
def add_up():
    for _ in range(400_000):
        [sum(row[i] for row in rows) for i in range(4)]
add_up()
""")
    text = auger("explain", result, "--catalogue", PROJECT / "remedies/h5py.txt").stdout
    assert "genexpr" not in text + auger("explain", result).stdout
    with statistically():
        assert text.count("Work in add_up") == 1 and "Time in range" not in text


@pytest.mark.parametrize("formula, is_advised", [("(y[i] / s + 1) / t", True),
                                                 ("1 / (1 + y[i] / (y[i] / s + 2))", False)])
def test_a_reciprocal_is_advised_only_if_it_ends_most_divisions(tmp_path, formula, is_advised):
    (tmp_path / "a.c").write_text(f"""double x[2000], y[2000];
__attribute__((noipa)) void step(int n, double s, double t) {{
    for (int i = 0; i < n; i++)
        x[i] = {formula};
}}
int main(void) {{
    for (int round = 0; round < 100000; round++)
        step(2000, 3 + round, 7);
}}
""")
    record(tmp_path / "r", build(tmp_path / "a.c", tmp_path / "a"))
    remedies = [finding["remedy"] for finding in ask("explain", tmp_path / "r")["findings"]]
    with statistically():
        assert ("division-by-same-number" in remedies) == is_advised


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="libgomp spins only on its own core")
def test_a_short_wait_at_the_end_of_a_region_is_called_one(tmp_path):
    (tmp_path / "a.c").write_text("""#include <omp.h>
int main(void) {
    double start = omp_get_wtime();
    #pragma omp parallel num_threads(2)
    while (omp_get_wtime() - start < (omp_get_thread_num() ? 1 : 0.85))
        for (volatile int i = 0; i < 10000; i++);
}
""")
    record(tmp_path / "r", build(tmp_path / "a.c", tmp_path / "a", "-fopenmp"),
           env={"OMP_WAIT_POLICY": "active"})
    text = auger("explain", tmp_path / "r").stdout
    assert "Time in GOMP" not in text
    with statistically():
        assert "Waiting for the other threads" in text or "spinning while they wait" in text


def test_a_hot_spot_does_without_a_library_s_inner_names(libraries_python, tmp_path):
    result = recorded(libraries_python, tmp_path, """import collections, numpy, pandas
table = pandas.DataFrame(numpy.ones((20_000, 100)))
rows, words = numpy.random.default_rng(1).permutation(20_000), ["a", "b"] * 5_000_000
for _ in range(60):
    table.loc[rows]
collections.Counter(words)
""")
    text = auger("explain", result).stdout
    assert "_LocIndexer" not in text and "Counter.update" not in text
    with statistically():
        assert "Selecting from table.loc" in text and "Time in collections.Counter" in text


def test_a_library_s_own_calls_of_compiled_code_are_not_the_user_s_to_batch(tmp_path):
    site = tmp_path / "lib/python3.11/site-packages"
    site.mkdir(parents=True)
    (site / "plots.py").write_text("""import ctypes
labs = ctypes.CDLL(None).labs
def size(x):
    return labs(x)
def lay_out():
    return sum(map(size, range(1_000_000)))
def save():
    lay_out()
""")
    rules = {}
    for name, code in {"deep": "plots.save()",
                       "thin": "for x in range(1_000_000):\n    plots.size(x)"}.items():
        (tmp_path / f"{name}.py").write_text(f"import plots\n{code}\n")
        record(tmp_path / name, SYSTEM_PYTHON, tmp_path / f"{name}.py",
               env={"PYTHONPATH": str(site)})
        rules[name] = {finding["rule"] for finding in ask("explain", tmp_path / name)["findings"]}
    assert "binding-overhead" not in rules["deep"]
    with statistically():
        assert "binding-overhead" in rules["thin"]


ALREADY_MENDED = {
    "strcat-grows": """for (char *end = text; end < text + 9000; ) {
        strcat(end, word);
        end += 3;
    }
    *text = 0;""",
    "search-by-strcmp": """for (int bucket = 0; bucket < 3000; bucket++)
        for (int i = bucket % 5; i < 5; i++)
            if (strcmp(names[i], word) == 0)
                text[0]++;"""}


@pytest.mark.parametrize("remedy", ALREADY_MENDED)
def test_c_that_has_the_remedy_already_is_not_told_it(tmp_path, remedy):
    (tmp_path / "a.c").write_text(f"""#include <string.h>
#include <time.h>
char text[10000], names[5][8];
__attribute__((noipa)) void work(const char *word) {{
    {ALREADY_MENDED[remedy]}
}}
int main(void) {{
    while (clock() < 300000)
        work("abc");
}}
""")
    record(tmp_path / "r", build(tmp_path / "a.c", tmp_path / "a", "-fno-builtin"))
    answer = ask("explain", tmp_path / "r")
    assert remedy not in {found["remedy"] for found in answer["findings"]}
    with statistically():
        assert any(spot["title"].startswith("Time in str") for spot in answer["hotspots"])


def test_a_call_without_columns_is_named_as_it_is_written(tmp_path):
    (tmp_path / "m.py").write_text("import numpy as np\nt = np.exp(h - np.max(h))\n")
    (tmp_path / "p.folded").write_text(
        f"<module> ({tmp_path}/m.py:2);max (/env/site-packages/numpy/core/fromnumeric.py:9) 900\n")
    assert ask("explain", tmp_path / "p.folded")["hotspots"][0]["title"] == "Time in np.max"
