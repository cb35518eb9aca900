"""`auger loops` and `auger source --asm` (docs/reference/loops.md)."""
import re
import shutil
from pathlib import Path

import pytest

from harness import SYSTEM_PYTHON, ask, auger, build, record, refusal, run
from quiet import statistically

pytestmark = pytest.mark.usefixtures("in_own_folder")

# A loop's body in C and in Fortran, and what keeps it from using vectors whatever the flags.
BODIES = {
    "add": ("a[i] = b[i] + c[i]", "a(i) = b(i) + c(i)", None),
    "triad": ("x[i] = y[i] + s * z[i]", "x(i) = y(i) + s * z(i)", None),
    "scaled": ("x[i] = y[i] * s", "x(i) = y(i) * s", None),
    "divided": ("x[i] = y[i] / s", "x(i) = y(i) / s", None),
    "polynomial": ("a[i] = (b[i] * b[i] + 2) * b[i]", "a(i) = (b(i) * b(i) + 2) * b(i)", None),
    "widened": ("x[i] = b[i] * s", "x(i) = b(i) * s", None),
    "narrowed": ("a[i] = y[i] + z[i]", "a(i) = y(i) + z(i)", None),
    "stencil": ("x[i] = y[i - 1] + y[i] + y[i + 1]", "x(i) = y(i - 1) + y(i) + y(i + 1)", None),
    "reversed": ("a[i] = b[n - i] + 1", "a(i) = b(n + 1 - i) + 1", None),
    "integers": ("m[i] = k[i] * 3 + i", "m(i) = k(i) * 3 + i", None),
    "absolute": ("x[i] = fabs(y[i]) - z[i]", "x(i) = abs(y(i)) - z(i)", None),
    "larger": ("a[i] = b[i] > c[i] ? b[i] : c[i]", "a(i) = max(b(i), c(i))", None),
    "counted": ("x[i] = i * s", "x(i) = i * s", None),
    "squares": ("x[i] = y[i] * y[i] + z[i] * z[i]", "x(i) = y(i) ** 2 + z(i) ** 2", None),
    "prefix": ("x[i] = x[i - 1] * 0.5 + y[i]", "x(i) = x(i - 1) * 0.5 + y(i)", "recurrence"),
    "continued": ("x[i] = s / (x[i - 1] + i)", "x(i) = s / (x(i - 1) + i)", "recurrence"),
    "horner": ("t = t * 0.5 + y[i]", "t = t * 0.5 + y(i)", "recurrence"),
    "bessel": ("x[i] = s * j0(y[i])", "x(i) = s * bessel_j0(y(i))", "call"),
    "histogram": ("x[k[i]] += s", "x(k(i)) = x(k(i)) + s", "indirect"),
    "searched": ("if (y[i] * s > 1e9) break; x[i] = y[i] + s",
                 "if (y(i) * s > 1e9) exit; x(i) = y(i) + s", "branch"),
}


def c_program():
    """Each loop is on a line of its own, which names it. Its 960 rounds leave no remainder."""
    return "\n".join([
        "#include <math.h>", "#include <time.h>",
        "float a[1024], b[1024], c[1024]; double x[1024], y[1024], z[1024]; int k[1024], m[1024];",
        *(f"__attribute__((noinline)) double {name}(int n, double s) {{ double t = 0;"
          f" for (int i = 1; i < n; i++) {{ {body}; }} return t; }}"
          for name, (body, _, _) in BODIES.items()),
        "int main(int argc, char **argv) {",
        f"  double (*volatile loops[])(int, double) = {{{', '.join(BODIES)}}};",
        "  for (int i = 0; i < 1024; i++) y[i] = b[i] = k[i] = i * 7 % 1000;",
        f"  for (int which = 0; which < {len(BODIES)}; which++)",
        "    for (clock_t end = clock() + 20000; clock() < end;)",
        "      for (int round = 0; round < 200; round++) loops[which](962 - argc, 1.5);", "}"])


def fortran_program():
    return "\n".join([
        "module kernels", "real :: a(1024), b(1024), c(1024); integer :: k(1024), m(1024)",
        "real(8) :: x(1024), y(1024), z(1024), total", "contains",
        *(f"subroutine {name}(n, s); real(8), value :: s; real(8) :: t; t = 0;"
          f" do i = 2, n; {body}; end do; total = t; end subroutine"
          for name, (_, body, _) in BODIES.items()),
        "end module", "program main", "use kernels",
        "k = [(1 + mod(i * 7, 1000), i = 1, 1024)]; y = k; b = k",
        *(f"call cpu_time(start); clock = start; do while (clock < start + 0.02); do j = 1, 200;"
          f" call {name}(1023 - command_argument_count(), 1.5d0); end do; call cpu_time(clock);"
          " end do" for name in BODIES), "end program"])


def hottest_loops(result):
    return {row["function"].split("::")[-1]: row
            for row in reversed(ask("loops", result)["rows"])}


def cpu_has(flag):
    return flag in Path("/proc/cpuinfo").read_text().split()


@pytest.mark.parametrize("bits, target", [(128, []), (256, ["-mavx2", "-mfma"]),
                                          (512, ["-mavx512f", "-mprefer-vector-width=512"])])
@pytest.mark.parametrize("compiler", ["gcc", "clang", "gfortran"])
def test_vectors_are_where_the_compiler_says(compiler, bits, target):
    if target and not cpu_has(target[0][2:]):
        pytest.skip(f"this processor lacks {target[0][2:]}")
    source = Path("a.f90" if compiler == "gfortran" else "a.c")
    source.write_text(fortran_program() if compiler == "gfortran" else c_program())
    flags = {"gcc": ["-fopt-info-vec-optimized"], "clang": ["-Rpass=loop-vectorize"],
             "gfortran": ["-fopt-info-vec-optimized", "-fno-inline", "-ffree-line-length-none"]}
    report = run(compiler, "-O3", "-g", *target, *flags[compiler], source, "-lm").stderr
    vectorized = {int(line) for line in re.findall(
        r"^a\.\w+:(\d+):.*(?:loop vectorized|vectorized loop \(vectorization width: (?!1,))",
        report, re.M)}
    record("r", "./a.out", options=["-F", 5000])
    loops, lines = hottest_loops("r"), source.read_text().splitlines()
    with statistically():
        assert set(BODIES) <= set(loops)
    for name, (_, _, obstacle) in BODIES.items():
        row = loops[name]
        assert f" {name}(" in lines[row["line"] - 1] and row["depth"] == 1
        assert (row["vector_bits"] > 0) == (row["line"] in vectorized), (name, row)
        assert not obstacle or row["obstacle"] == obstacle, (name, row)
    assert loops["triad"]["vector_bits"] == bits and loops["triad"]["vector_pct"] == 100
    assert loops["bessel"]["callees"] == "j0" and loops["continued"]["divisions"] >= 1


def test_what_ties_one_round_to_the_next(tmp_path):
    bodies = {"tied": ("x[i] = y[i] / (x[i - 1] + 2); y[i] = 1;", "recurrence"),
              "tied_backwards": ("x[-i] = y[i] / (x[1 - i] + 2); y[i] = 1;", "recurrence"),
              "ahead": ("x[i] = y[i] / (x[i + 1] + 2); y[i] = 1;", "none-seen"),
              "summed": ("x[0] += y[i] * 2; y[0] += y[i];", "reduction"),
              "stored": ("x[0] += y[i] * 2;", "reduction")}
    Path("a.c").write_text("\n".join([
        "#include <time.h>", "double a[2000], b[1000];",
        *(f"__attribute__((noipa)) void {name}(long n, double *x, double *y) {{"
          f" for (long i = 1; i < n; i++) {{ {body} }} }}" for name, (body, _) in bodies.items()),
        "int main(void) { while (clock() < 200000) for (int i = 0; i < 20; i++) {",
        *(f"{name}(900, a + 1000, b);" for name in bodies), "} }"]))
    program = build(tmp_path / "a.c", tmp_path / "a", "-fno-tree-vectorize")
    record("r", program, options=["-F", 5000])
    loops = hottest_loops("r")
    with statistically():
        assert set(bodies) <= set(loops)
    assert {name: loops[name]["obstacle"] for name in bodies} == {
        name: obstacle for name, (_, obstacle) in bodies.items()}


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_a_scalar_twin_is_not_taken_for_a_loop_without_vectors(compiler, tmp_path):
    Path("a.c").write_text("""#include <time.h>
        float x[99], y[99];
        __attribute__((noinline)) void scale(int n, float *to, const float *from) {
            for (int i = 0; i < n; i++)
                to[i] = from[i] * from[i] + 1; }
        int main(int argc, char **argv) {
            while (clock() < 200000)
                for (int i = 0; i < 10000; i++) scale(60 + argc, x + argc, x); }""")
    record("r", build(tmp_path / "a.c", tmp_path / "a", "-O3", compiler=compiler))
    assert hottest_loops("r")["scale"]["obstacle"] == "vector-twin"
    assert "scalar-loop" not in str(ask("explain", "r"))


def test_a_hot_spot_says_what_its_loop_is_and_regions_keep_their_names(tmp_path):
    Path("a.c").write_text("""#include <time.h>
        volatile double kept;
        int main(void) {
            #pragma omp parallel num_threads(1)
            while (clock() < 200000) {
                double x = kept;
                for (int i = 0; i < 100000; i++) x = x * x * 0.25 + 0.5;
                kept = x; } }""")
    record("r", build(tmp_path / "a.c", tmp_path / "a", "-fopenmp"))
    assert "each round needs the result" in ask("explain", "r")["hotspots"][0]["evidence"]
    assert "auger loops" in auger("report", "r").stdout
    name = ask("loops", "r")["rows"][0]["function"]
    assert name == ask("top", "r")["rows"][0]["function"] and ask("source", name, "r", "--asm")


def test_a_rare_path_changes_neither_the_stride_nor_the_obstacle(tmp_path):
    """The counter's step stands on both paths, and a failed check leads nowhere."""
    Path("a.s").write_text("""
        .globl sweep; .type sweep, @function
        sweep: .cfi_startproc
        0:  mov %rsi, %rcx
        1:  cmpl $0, (%rdi); jl 4f; jg 3f
            addsd %xmm1, %xmm0; add $4, %rdi
        2:  dec %rcx; jnz 1b
            ret
        3:  add $4, %rdi; paddd %xmm2, %xmm3; call getpid@PLT; jmp 2b
        4:  call abort@PLT
            jmp 0b
        .cfi_endproc; .size sweep, . - sweep; .section .note.GNU-stack, "", @progbits
        """)
    Path("a.c").write_text("""#include <time.h>
        int flags[99999]; void sweep(int *, long);
        int main(void) { while (clock() < 100000) sweep(flags, 99999); }""")
    record("r", build(tmp_path / "a.c", tmp_path / "a", "a.s"))
    row = hottest_loops("r")["sweep"]
    assert (row["depth"], row["strides"], row["obstacle"]) == (1, "unit", "branch")
    assert not row["vector_bits"] and "may call getpid" in auger("loops", "r").stdout


def test_an_openmp_loop_is_placed_in_its_region(tmp_path):
    Path("a.c").write_text("""#include <time.h>
        double x[50000], y[50000];
        static void finish(int i) { if (x[i] > 1) y[i] /= x[i]; }
        int main(void) { while (clock() < 150000) {
            #pragma omp parallel for num_threads(1)
            for (int i = 0; i < 50000; i++) {
                x[i] = y[i] / (i + 1) + 2;
                finish(i);
            } } }""")
    record("r", build(tmp_path / "a.c", tmp_path / "a", "-fopenmp"))
    row = ask("loops", "r")["rows"][0]
    assert row["function"].startswith("main.omp_region") and row["line"] in (6, 7)


def test_wider_vectors_promise_a_bounded_gain(tmp_path):
    if not cpu_has("avx2"):
        pytest.skip("this processor lacks avx2")
    Path("a.c").write_text("""#include <time.h>
        float x[4096];
        int main(void) { while (clock() < 300000) for (int round = 0; round < 1000; round++)
            for (int i = 0; i < 4096; i++) x[i] = (x[i] * 0.25f + 0.5f) * x[i] + 0.1f; }""")
    record("r", build(tmp_path / "a.c", tmp_path / "a", "-O3"))
    [finding] = ask("explain", "r")["findings"]
    assert finding["remedy"] == "built-for-older-processor" and finding["best_speedup"] <= 4


def test_pairs_packed_within_a_round_would_gain_nothing_from_wider_vectors(tmp_path):
    Path("a.c").write_text("""#include <time.h>
        double __attribute__((vector_size(16))) z[1024];
        double w[1024];
        int main(void) { while (clock() < 300000) for (int round = 0; round < 100; round++)
            for (int i = 0; i < 1024; i++) {
                double a = (((w[i] * 0.5 + 2) * w[i] + 3) * w[i] + 4) * w[i];
                z[i] = (((z[i] * 0.25 + a) * 0.5 + a) * 0.125 + 1) * 0.75; } }""")
    record("r", build(tmp_path / "a.c", tmp_path / "a", "-O3"))
    assert "128 bits" in auger("loops", "r").stdout
    assert "built-for-older-processor" not in {f["remedy"] for f in ask("explain", "r")["findings"]}


NEST = """#include <time.h>
double grid[512][512];
__attribute__((noipa)) void sweep(int n) {
    for (int column = 0; column < n; column++)
        for (int row = 0; row < n; row++)
            grid[row][column] = 3 / (grid[row][column] + row + 1);
}
int main(void) {
    while (clock() < 300000)
        sweep(512);
}
"""


def recorded_nest(tmp_path, *options):
    Path("a.c").write_text(NEST)
    record("r", build(tmp_path / "a.c", tmp_path / "a", "-fno-tree-vectorize"), options=options)


def test_a_nest_and_its_instructions_without_the_binary(tmp_path):
    recorded_nest(tmp_path)
    shutil.copy("r/profile.db", "alone.db")
    Path("a").unlink()
    Path("a.c").unlink()
    auger("top", "r", "--debug-dir", tmp_path)  # which parses it again
    for profile in ("alone.db", "r"):
        rows = {row["line"]: row for row in ask("loops", profile)["rows"]}
        assert (rows[5]["depth"], rows[5]["outer_line"], rows[4]["inner_loops"]) == (2, 4, 1)
        assert (rows[5]["strides"], rows[5]["stride_bytes"]) == ("long", 4096)
        assert rows[9]["total"] >= rows[4]["total"] >= rows[5]["total"] > 10 * rows[9]["self"]
    listing = ask("source", "sweep", "alone.db", "--asm")["rows"]
    [division] = [row for row in listing if row["instruction"].startswith("divsd")]
    assert division["loop_depth"] == 2 and "3 / (grid" in division["source"]
    assert sum(row["self"] for row in listing) == pytest.approx(
        next(row["self"] for row in ask("top", "alone.db")["rows"] if row["function"] == "sweep"))
    assert "| | divsd" in auger("source", "sweep", "alone.db", "--asm").stdout


def test_an_unrolled_loop_has_the_stride_of_its_source(tmp_path):
    Path("a.c").write_text(NEST)
    record("r", build(tmp_path / "a.c", tmp_path / "a", "-fno-tree-vectorize", "-funroll-loops"))
    assert hottest_loops("r")["sweep"]["stride_bytes"] == 4096


def test_a_slow_instruction_gets_its_own_time(tmp_path):
    Path("a.c").write_text("""#include <time.h>
        int main(void) {
            for (volatile long shared = 0; clock() < 200000;)
                for (long i = 0; i < 100000; i++)
                    __atomic_fetch_add(&shared, i, __ATOMIC_SEQ_CST); }""")
    record("r", build(tmp_path / "a.c", tmp_path / "a"))
    hottest = max(ask("source", "main", "r", "--asm")["rows"], key=lambda row: row["self"])
    with statistically():
        assert hottest["instruction"].startswith("lock")


def test_profiles_without_machine_code(tmp_path):
    recorded_nest(tmp_path, "--no-source")
    assert "holds no machine code" in refusal("loops", "r")
    assert "no machine code of sweep" in refusal("source", "sweep", "r", "--asm")
    Path("m.py").write_text("def work():\n    sum(i for i in range(3000000))\nwork()")
    record("python", SYSTEM_PYTHON, "m.py")
    assert "no machine code of work" in refusal("source", "work", "python", "--asm")


def test_code_that_cannot_be_decoded(tmp_path):
    Path("a.c").write_text("""int main(void) {
        for (volatile long i = 0; i < 100000000; i++);
        __asm__ volatile("jmp 1f; .byte 6, 7, 6, 7; 1:"); }""")
    record("r", build(tmp_path / "a.c", tmp_path / "a"))
    answer = auger("loops", "r")
    assert "cannot be decoded" in answer.stderr and "a.c:2" in answer.stdout


def test_scaling_names_the_function_that_every_thread_repeats(tmp_path):
    Path("a.c").write_text("""#include <omp.h>
        #include <time.h>
        static inline __attribute__((always_inline)) void spin(long ms) {
            struct timespec now;
            do {
                for (volatile int i = 0; i < 100000; i++);
                clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
            } while (now.tv_nsec < ms * 1000000); }
        __attribute__((noipa)) void repeated(void) { spin(150); }
        __attribute__((noipa)) void divided(void) { spin(150 + 300 / omp_get_num_threads()); }
        int main(void) {
            #pragma omp parallel
            { repeated(); divided(); } }""")
    program = build(tmp_path / "a.c", tmp_path / "a", "-fopenmp")
    for name in "12":
        record(name, program, env={"OMP_NUM_THREADS": name, "OMP_WAIT_POLICY": "passive"})
    strong, weak = ask("scaling", "1", "2"), ask("scaling", "1", "2", "--weak")
    assert [run["workers"] for run in strong["runs"]] == [1, 2]
    with statistically():
        assert strong["rows"][0]["function"] == "repeated"
        assert strong["rows"][0]["lost"] == pytest.approx(0.075, rel=0.25)
        for answer, expected in ((strong, [50, 100]), (weak, [100, 200])):
            found = {row["function"]: row["efficiency_pct"] for row in answer["rows"]}
            assert [found["repeated"], found["divided"]] == pytest.approx(expected, rel=0.15)
    assert not [row for row in strong["rows"] if "gomp" in row["function"].lower()]
    assert "`auger scaling`" in auger("diff", "1", "2").stdout
    assert "smallest run first" in auger("scaling", "2", "1", status=1).stderr
    recorded_nest(tmp_path)
    assert "one program" in auger("scaling", "r", "2").stderr
    unlike = ask("scaling", "r", "2")
    assert len(unlike["runs"]) == 2 and not unlike["rows"]
