"""The sampling handler reaches no lock and no allocator, by the machine code of libauger.so."""
import bisect
import collections
import platform
import re

import pytest

from harness import AGENT, PROJECT, run
from test_layout import objects_of

HANDLER = "on_signal"
LOCK = "lock_take"
# pthread_setspecific allocates only for a late key, and then no thread begins in the handler.
SAFE_IMPORTS = {"__errno_location", "__libc_stack_end", "_r_debug", "getcontext", "pthread_self",
                "pthread_setspecific"}
SAFE_REAL_FUNCTIONS = ["clock_gettime", "__sigaction"]
# A call through a pointer counts as a call of every function whose address is taken anywhere, so
# a new hook is covered unasked. These alone are left out: their addresses go only to libc, the
# kernel, the program, or a wrapper.
ENTRY_POINTS = set("""
    after_fork_in_child after_fork_in_parent before_fork on_thread_end run_thread run_c11_thread
    run_scanner on_switch on_load on_unload on_start on_exit_count_unended gperftools_on_exit
    frame_dummy __do_global_dtors_aux stop name_thread name_code exec_path exec_search
    before_prctl before_seccomp
    first_malloc first_calloc first_realloc first_free object_malloc object_calloc object_realloc
    object_free arena_allocate python_is_finalizing on_exit_write_blocks
    """.split())


def real_function_offsets(folder):
    prints = "".join(f'printf("%zu ", offsetof(struct real_functions, {name}));'
                     for name in SAFE_REAL_FUNCTIONS)
    run("gcc", "-D_GNU_SOURCE", f"-I{PROJECT}/src", "-xc", "-o", folder / "offsets", "-",
        input=f'#include "agent/state/real.h"\n#include <stddef.h>\nint main() {{ {prints} }}')
    return [int(offset) for offset in run(folder / "offsets").stdout.split()]


class MachineCode:
    """Which functions, imports and variables each function of a library refers to."""

    def __init__(self, library):
        self.names, self.refers, self.address_taken = {}, collections.defaultdict(set), set()
        targets = []
        for line in run("objdump", "-d", "--no-show-raw-insn", library).stdout.splitlines():
            if heading := re.match(r"([0-9a-f]+) <(.*)>:", line):
                function = int(heading[1], 16)
                self.names[function] = heading[2]
            elif target := re.match(r"\s*\w+:\s+(?:addr32 )?(\w+).*?\b([0-9a-f]+) <(.*)>$",
                                    line):
                targets.append((function, target[1], int(target[2], 16), target[3]))
        starts = sorted(self.names)
        for function, operation, address, name in targets:
            if re.fullmatch(r"call|j\w+", operation) and starts[0] <= address and \
                    name.partition("+")[0] in self.names.values():
                self.refers[function].add(starts[bisect.bisect(starts, address) - 1])
            elif address in self.names:
                self.address_taken.add(address)
            else:
                self.refers[function].add(name)
        relocations = run("readelf", "-rW", library).stdout
        self.address_taken |= self.names.keys() & {
            int(value, 16) for value in re.findall(r"_RELATIVE +([0-9a-f]+)", relocations)}
        self.imports = {line.split()[-1].partition("@")[0]
                        for line in run("nm", "-Du", library).stdout.splitlines()}

    def paths_from_handler(self):
        """{function or symbol: the names on a way to it}"""
        roots = [address for address in self.address_taken
                 if self.names[address] not in ENTRY_POINTS]
        assert HANDLER in map(self.names.get, roots)
        paths = {root: [self.names[root]] for root in roots}
        for reached in (pending := list(roots)):
            for target in self.refers[reached] - paths.keys():
                paths[target] = [*paths[reached], self.names.get(target, target)]
                pending.append(target)
        return paths


def unsafe_paths(library, folder):
    code = MachineCode(library)
    safe_pointers = {f"real_functions+{offset:#x}" for offset in real_function_offsets(folder)}
    paths = list(code.paths_from_handler().values())
    assert {"sample_record", "walk_stack", "thread_begin", "stack_counts_add"} <= \
        {path[-1] for path in paths}
    return [" > ".join(path) for path in paths
            if path[-1] == LOCK or path[-1].partition("@")[0] in code.imports - SAFE_IMPORTS or
            (path[-1].startswith("real_functions") and path[-1] not in safe_pointers)]


@pytest.mark.parametrize("name", [AGENT.name, "libauger-memory.so"])
def test_the_handler_and_its_hooks_reach_no_lock_and_no_allocator(name, tmp_path):
    assert unsafe_paths(AGENT.with_name(name), tmp_path) == []


@pytest.mark.parametrize("statement, reached", [
    ("kept = malloc(8)", "malloc"),
    ("threads_flush()", LOCK),
    ("pthread_mutex_lock(kept)", "pthread_mutex_lock"),
    ('real_functions.system("")', "real_functions")])
def test_a_hook_that_does_is_noticed(tmp_path, statement, reached):
    source = f"""
        #include "agent/core/sample.h"
        #include "agent/threads/registry.h"
        void *kept;
        static void observe(const struct stream_sample *sample) {{ {statement}; }}
        void install(void) {{ sample_set_observer(observe); }}"""
    objects = objects_of("auger_agent")
    run("gcc", "-shared", "-fPIC", "-fvisibility=hidden", "-O2", "-fno-plt", "-D_GNU_SOURCE",
        f"-I{PROJECT}/src", "-o", tmp_path / "agent.so", *objects, "-Wl,-Bsymbolic-functions",
        f"-Wl,--version-script,{PROJECT}/src/arch/{platform.machine()}/versions.map",
        "-xc", "-", input=source, cwd=PROJECT / "build")
    found = unsafe_paths(tmp_path / "agent.so", tmp_path)
    assert any(path.startswith("observe > ") and reached in path for path in found), found
