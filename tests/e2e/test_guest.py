"""What the agent must not cost a program: its start, its mappings, its locked memory, its peace."""
import re
import shlex

import pytest

from harness import (AGENT, PROJECT, SYSTEM_PYTHON, build, record, run,
                     seconds_under, stacks, top)

SPIN = """
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
int main(int argc, char **argv) {
    while (clock() < CLOCKS_PER_SEC / 3)
        for (volatile int i = 0; i < 100000; i++);
    puts("done");
    return argc > 1 ? system(argv[1]) != 0 : 0;
}
"""


def compile_text(output, text, *flags, compiler="gcc"):
    run(compiler, "-g", "-o", output, "-xc", "-", *flags, input=text)
    return output


@pytest.fixture(scope="module")
def musl_program(tmp_path_factory):
    return compile_text(tmp_path_factory.mktemp("musl") / "spin", SPIN, compiler="musl-gcc")


@pytest.mark.parametrize("way", ["{}", "sh -c '{}; true'",
                                 SYSTEM_PYTHON + " -c 'import os; os.system(\"{}\")'"])
def test_a_musl_program_runs_and_is_sampled_from_outside(way, musl_program, tmp_path):
    process = record(tmp_path / "r", *shlex.split(way.format(musl_program)))
    assert process.stdout == "done\n" and "libauger" not in process.stderr
    assert sum(row["self"] for row in top(tmp_path / "r")["rows"] if row["function"] == "main") > 0


def test_a_glibc_program_below_a_musl_one_has_the_agent_again(musl_program, tmp_path):
    record(tmp_path / "r", musl_program, f"{SYSTEM_PYTHON} -c 'sum(range(10**7))'")
    assert seconds_under(stacks(tmp_path / "r"), "<module>") > 0


def test_no_library_that_enters_the_program_needs_a_glibc_after_2_17():
    libraries = [AGENT, *AGENT.parent.glob("**/libauger-*.so")]
    for library in libraries:
        needs = run("readelf", "-VW", library).stdout.partition("Version needs")[2]
        assert max(map(int, re.findall(r"GLIBC_2\.(\d+)", needs))) <= 17, library
    assert len(libraries) > 4


@pytest.fixture(scope="module")
def resources(tmp_path_factory):
    return build("guest/resources.c", tmp_path_factory.mktemp("guest") / "resources")


def test_a_thread_has_its_own_two_mappings_and_hardly_more(resources, tmp_path):
    assert float(record(tmp_path / "r", resources, "mappings").stdout) < 2.2


def test_mlockall_locks_little_of_the_agent(resources, tmp_path):
    alone_kb = int(run(resources, "locked").stdout)
    assert int(record(tmp_path / "r", resources, "locked").stdout) < alone_kb + 800


@pytest.mark.parametrize("kind", ["sigset", "sigblock", "context", "execveat", "bare"])
def test_rarer_signal_calls_act_as_they_do_alone(kind, tmp_path):
    program = build("guest/rare_signal_calls.c", tmp_path / "calls")
    assert record(tmp_path / "r", program, kind).stdout == run(program, kind).stdout
    assert kind == "bare" or seconds_under(stacks(tmp_path / "r"), "burn") > 0


def test_a_blocked_signal_is_not_lost_to_a_sample_that_comes_with_it(tmp_path):
    program = build("guest/rare_signal_calls.c", tmp_path / "calls")
    assert "calls 100 " in record(tmp_path / "r", program, "held", options=["-F", 20000]).stdout


@pytest.mark.parametrize("use, sees", [("", False), ("dlopen(tools, RTLD_NOW);", True)])
def test_only_a_kokkos_that_can_load_tools_is_offered_ours(use, sees, tmp_path):
    program = compile_text(tmp_path / "kokkos", f"""
        #include <dlfcn.h>
        #include <stdio.h>
        #include <stdlib.h>
        int main(void) {{
            const char *tools = getenv("KOKKOS_TOOLS_LIBS");
            {use}
            puts(tools ? tools : "");
        }}""")
    assert ("libauger-kokkos" in record(tmp_path / "r", program).stdout) == sees
    assert record(tmp_path / "s", program, env={"KOKKOS_TOOLS_LIBS": "own"}).stdout == "own\n"


def test_libprofiler_stays_linked_under_as_needed(tmp_path):
    flags = run("pkg-config", f"--define-variable=prefix={PROJECT}/build", "--libs",
                PROJECT / "packaging/libprofiler.pc").stdout.split()
    program = compile_text(tmp_path / "spin", SPIN, "-Wl,--as-needed", *flags)
    run(program, env={"CPUPROFILE": str(tmp_path / "x.prof")})
    assert top(tmp_path / "x.prof")["total"] > 0
