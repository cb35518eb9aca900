"""Each function has its own row, name and text, or the report says why not."""
import re
import shutil

import pytest

from harness import (PROGRAMS, SYSTEM_PYTHON, all_pythons, ask, auger, build, record,
                     run, stacks, top)
from quiet import statistically

pytestmark = pytest.mark.usefixtures("in_own_folder")

LOOP = "for (volatile long i = 0; i < n; i++);"
SEPARATE = "__attribute__((noinline))"


def write(folder, **texts):
    """a_c="..." writes a.c."""
    folder.mkdir(exist_ok=True)
    for name, text in texts.items():
        (folder / ".".join(name.rsplit("_", 1))).write_text(text)


def source_line(name, line):
    return next(row["source"] for row in ask("source", name, "r")["rows"] if row["line"] == line)


@pytest.mark.parametrize("compiler, flags", [("gcc", []), ("gcc", ["-fno-plt", "-g0"]),
                                             ("clang", [])])
def test_tail_callers_are_on_the_stack(tmp_path, compiler, flags):
    source = "numbers/tail_calls.c"
    build(source, tmp_path / "libhalf.so", "-DLIBRARY", "-shared", "-fPIC", compiler=compiler)
    record("r", build(source, tmp_path / "a", tmp_path / "libhalf.so", *flags, compiler=compiler))
    paths = {" ".join(frames[1:]) for frames, _ in stacks("r")
             if frames[-1] in ("kernel", "hidden")}
    # Which way `either` went, nothing says.
    assert paths == {"direct kernel", "chained middle kernel", "either kernel", "exported hidden",
                     "leaving exported hidden"}
    if "-g0" not in flags:
        lines = (PROGRAMS / source).read_text().splitlines()
        [row] = [row for row in top("r", "--by", "line")["rows"]
                 if row["function"] == "direct" and row["total_pct"] > 5]
        assert "the jump" in lines[row["line"] - 1]


def test_functions_that_share_their_code_are_both_named(tmp_path):
    write(tmp_path, a_c=f"""{SEPARATE} void never(long n) {{ {LOOP} }}
        {SEPARATE} void called(long n) {{ {LOOP} }}
        void on_purpose(long) __attribute__((weak, alias("called")));
        int main(int argc, char **argv) {{ if (argc > 9) never(1); called(50000000); }}""")
    for name, flags in {"folded": ["-fuse-ld=gold", "-Wl,--icf=all"], "apart": []}.items():
        record(name + ".r", build(tmp_path / "a.c", tmp_path / name, "-O1", "-ffunction-sections",
                                  *flags))
    assert re.search("(never and called|called and never) have identical code",
                     auger("top", "folded.r").stderr)
    assert auger("top", "apart.r").stderr == ""


@pytest.mark.parametrize("debugging", ["-g0", "-gline-tables-only"])
def test_static_namesakes_have_a_row_each(tmp_path, debugging):
    helper = f"static {SEPARATE} void helper(long n) {{ {LOOP} }}\n"
    write(tmp_path, a_c=helper + "int first(long n) { helper(n); return 0; }",
          b_c=helper + "int first(long); int main(int argc, char **argv) {"
                       " first(argc * 30000000L); helper(argc * 30000000L); }")
    record("r", build(tmp_path / "a.c", tmp_path / "a", "b.c", debugging, compiler="clang"))
    files = [row["file"][-3:] for row in top("r")["rows"] if row["function"] == "helper"]
    assert sorted(files) == ["a.c", "b.c"]


def test_every_function_of_one_name_can_be_selected(tmp_path):
    write(tmp_path, m_py="".join(f"(lambda: sum(range({n}000000)))()\n" for n in (6, 3, 3)))
    record("r", SYSTEM_PYTHON, "m.py")
    offered = re.findall("'(<lambda>@[^']*)'", auger("callers", "<lambda>", "r").stderr)
    lines = {row["line"] for name in ["<lambda>", *offered]
             for row in ask("callers", name, "r")["rows"] if row["relation"] == "function"}
    assert lines == {1, 2, 3}


def test_the_time_of_fork_is_not_its_handlers(tmp_path):
    write(tmp_path, a_c="""#include <sys/mman.h>
        #include <sys/wait.h>
        #include <unistd.h>
        int main(void) {
            mmap(0, 100 << 20, 3, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
            for (int i = 0; i < 200; i++) { if (!fork()) _exit(0); wait(0); } }""")
    record("r", build(tmp_path / "a.c", tmp_path / "a"), options=["--no-follow-child"])
    below = [(frames[frames.index("fork") + 1:], seconds) for frames, seconds in stacks("r")
             if "fork" in frames]
    with statistically():
        assert sum(seconds for frames, seconds in below if frames == ["[kernel]"]) > 0.6 * sum(
            seconds for _, seconds in below) > 0


def test_freed_code_does_not_lend_its_name(tmp_path):
    write(tmp_path, m_py=r"""
def build(k):
    ns = {}
    exec(compile(f"def gen_{k}(n):\n  s=0\n  for j in range(n): s+=j\n", f"<{k}>", "exec"), ns)
    return ns.pop("gen_" + k)
def via_a(): build("a")(6000)
def via_b(): build("b")(2000)
for i in range(800): via_a(); via_b()""")
    record("r", SYSTEM_PYTHON, "m.py", options=["-F", 5000])
    pairs = {re.sub(r"\W+", " ", " ".join(re.findall(r"(?:via|gen)_\w", ";".join(frames))))
             for frames, _ in stacks("r")}
    assert pairs - {"", "via_a", "via_b"} == {"via_a gen_a", "via_b gen_b"}


@pytest.mark.parametrize("name", [name for name in all_pythons()
                                  if not re.match(r"3\.(8|9|10)\b", name)])
def test_generated_methods_have_the_names_of_their_classes(tmp_path, name):
    write(tmp_path, m_py="""import collections, dataclasses
Point, Order = (dataclasses.make_dataclass(name, "abcdef") for name in ("Point", "Order"))
Pair = collections.namedtuple("Pair", "a b")
for i in range(150000): Point(1, 2, 3, 4, 5, 6); Order(1, 2, 3, 4, 5, 6); Pair(1, 2)""")
    record("r", all_pythons()[name], "m.py", options=["-F", 5000])
    assert {"Point.__init__", "Order.__init__", "Pair.__new__"} <= {
        row["function"] for row in top("r")["rows"]}


def test_a_step_has_all_the_time_of_its_function(tmp_path):
    small = "".join(f"main;solve;part{n};kernel 2\n" for n in range(10))
    write(tmp_path, a_txt=f"main;kernel 30\nmain;solve 50\n{small}")
    assert {row["function"]: row["total"] for row in ask("report", "a.txt")["steps"]}[
        "kernel"] == 50


JOB = "def work():\n    total = 0\n    for i in range(3000000): total += i  # {}\nwork()\n"


@pytest.mark.parametrize("other, expected", [("def unrelated():\n    x = 1\n    return 2\n", "ran"),
                                             (JOB.format("an older copy"), None)])
def test_source_after_a_change_of_folder(tmp_path, other, expected):
    write(tmp_path / "case", job_py=JOB.format("ran"))
    write(tmp_path, job_py=other, drive_py="import os, runpy\nos.chdir('case')\n"
                                           "for _ in range(3): runpy.run_path('job.py')")
    record("r", SYSTEM_PYTHON, "drive.py")
    text = source_line("work", 3)
    assert (text and text.split("# ")[1]) == expected


def test_source_that_is_newer_than_its_bytecode_is_not_shown(tmp_path):
    write(tmp_path, job_py=JOB.format("ran"))
    run(SYSTEM_PYTHON, "-m", "compileall", "-q", "-b", tmp_path / "job.py")
    write(tmp_path, job_py="import os\n" + JOB.format("edited"))
    record("r", SYSTEM_PYTHON, "job.pyc")
    assert source_line("work", 3) is None


@pytest.mark.parametrize("prefix", [".", "/usr/src/package"])
def test_source_with_a_prefix_map(tmp_path, prefix):
    write(tmp_path / "src", a_c=f"int main(void) {{\n long n = 50000000; {LOOP}\n}}\n")
    write(tmp_path, a_c="int unrelated;\n// another file of that name\n")
    (tmp_path / "build").mkdir()
    record("r", build(tmp_path / "src/a.c", tmp_path / "build/a",
                      f"-ffile-prefix-map={tmp_path}={prefix}"))
    shutil.rmtree("src")
    assert LOOP in source_line("main", 2)


SPLIT = """#include <stdio.h>
#include <stdlib.h>
volatile long sink;
void work(int depth) {
    if (__builtin_expect(depth < 0, 1))
        return;
    for (long i = 0; i < 100000000; i++)
        sink += i;
    printf("%d %ld %ld %ld %ld\\n", depth, sink, sink * 3, sink * 5, sink * 7);
    printf("%d %ld %ld %ld %ld\\n", depth, sink, sink * 2, sink * 4, sink * 6);
    work(depth - 1);
    sink++;
}
int main(int count, char **words) {
    work(atoi(words[1]));
    return 0;
}
"""


@pytest.mark.parametrize("calls", [1, 3])
def test_a_function_that_gcc_splits_is_on_the_stack_once_for_each_call(tmp_path, calls):
    (tmp_path / "a.c").write_text(SPLIT)
    program = build(tmp_path / "a.c", tmp_path / "a")
    assert "work.part." in run("nm", program).stdout
    record(tmp_path / "r", program, calls - 1)
    assert max(frames.count("work") for frames, _ in stacks(tmp_path / "r")) == calls
