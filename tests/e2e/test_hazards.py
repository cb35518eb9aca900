"""Programs that hang, crash or fool other profilers. Each must behave as it does alone, and give a
right profile. Each program's first comment says what it does."""
import fcntl
import os
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import AUGER, PROGRAMS, SYSTEM_PYTHON, ask, build, in_order, run, seconds_under, stacks
from quiet import statistically, within_tries

# command: (least share of hot_spot among the samples, most, a caller that it always has)
HAZARDS = {
    "allocator_storm": (40, 100, "worker"),
    "blocked_signals": (85, 100, "worker"),
    "cancelled": (75, 100, "worker"),
    "clean_environment": (80, 100, "main"),
    "close_fds": (85, 100, "main"),
    "coroutines": (70, 100, "coroutine_main"),
    "cxx_exceptions": (80, 100, "worker"),
    "daemon": (85, 100, "main"),
    "deep_recursion": (85, 100, "main"),
    "die abort": (85, 100, "main"),
    "die exit": (85, 100, "main"),
    "die overflow": (80, 100, "main"),
    "die sigkill": (85, 100, "main"),
    "dlopen_churn": (50, 92, "worker"),
    "dlopen_runpath": (85, 100, "main"),
    "exec_chain": (80, 100, "main"),
    "fork_storm": (60, 100, "main"),
    "jit_code": (85, 100, "main"),
    "long_jumps": (80, 100, "main"),
    "lowest_descriptor": (60, 100, "hot_spot"),
    "malloc_threads": (85, 100, "worker"),
    "many_threads_fds": (60, 100, "worker"),
    "no_eintr": (65, 100, "worker"),
    "no_rules": (90, 100, "main"),
    "outside_main": (90, 100, "hot_spot"),
    "own_sigprof": (85, 100, "main"),
    "own_sigurg": (60, 100, "main"),
    "py_multiprocessing.py fork": (65, 100, "job"),
    "py_multiprocessing.py spawn": (50, 100, "job"),
    "py_threads_async.py": (60, 100, "worker"),
    "sandboxed": (85, 100, "worker"),
    "segv_altstack": (80, 100, "main"),
    "short_threads": (55, 100, "worker"),
    "signal_work": (85, 100, "main"),
    "sigwait_thread": (85, 100, "serve"),
    "small_signal_stacks": (85, 100, "main"),
    "small_stacks": (85, 100, "worker"),
    "spawn_mix": (65, 100, "main"),
    "vanishing_plugin": (85, 100, "main"),
}
STATUSES = {"die abort": -signal.SIGABRT, "die exit": 7, "die overflow": -signal.SIGSEGV,
            "die sigkill": -signal.SIGKILL}
# What runs for less than a tick at a time may fall between the ticks of a busy machine.
BETWEEN_TICKS = {"dlopen_churn", "no_eintr", "short_threads", "own_sigurg"}
LINK_FLAGS = {
    "dlopen_runpath": ["-Wl,--enable-new-dtags,-rpath,$ORIGIN/private"],
    "outside_main": ["-L.", "-Wl,--no-as-needed,-rpath,$ORIGIN", "-loutside_main"],
    "small_signal_stacks": ["-Wl,-z,now"],
    "small_stacks": ["-Wl,-z,now"],
}


def build_all(folder, build=build):
    (folder / "private").mkdir()
    shared = ["-shared", "-fPIC"]
    build("hazards/plugin.c", folder / "plugin_hot.so", *shared, "-DENTRY=hot_spot", "-DFRAME=256")
    build("hazards/plugin.c", folder / "plugin_decoy.so", *shared, "-DENTRY=decoy", "-DFRAME=1024")
    for name in ("libby_runpath.so", "libby_origin.so"):
        shutil.copy(folder / "plugin_hot.so", folder / "private" / name)
    build("hazards/outside_main.c", folder / "liboutside_main.so", *shared, "-DLIBRARY")
    for name in {command.split()[0] for command in HAZARDS if ".py" not in command}:
        source = next((PROGRAMS / "hazards").glob(f"{name}.c*"))
        build(source, folder / name, "-ldl", *LINK_FLAGS.get(name, []))


@pytest.fixture(scope="session")
def built(tmp_path_factory, worker_id):
    """One build for all of pytest's workers."""
    base = tmp_path_factory.getbasetemp()
    folder = (base if worker_id == "master" else base.parent) / "hazards"
    folder.mkdir(exist_ok=True)
    with open(folder / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "private").exists():
            build_all(folder)
    return folder


def run_unharmed(hazard, built, result, before=(), options=(), env=None):
    name, *arguments = hazard.split()
    command = [SYSTEM_PYTHON, PROGRAMS / "hazards" / name] if ".py" in name else [f"./{name}"]
    process = run(*before, AUGER, "record", "-q", "-o", result, *options, "--", *command,
                  *arguments, cwd=built, env=env, status=None)
    status = STATUSES.get(hazard, 0)
    assert (process.returncode, process.stdout) == (status, "" if status else "ok\n"), process
    return stacks(result)


def check_hazard(hazard, built, tmp_path, **how):
    def attempt(number):
        result = tmp_path / str(number)
        profile = run_unharmed(hazard, built, result, **how)
        least, most, caller = HAZARDS[hazard]
        hot = seconds_under(profile, "hot_spot")
        sampled = seconds_under(profile) - seconds_under(profile, "[unsampled]")
        used = ask("report", result)["run"]["cpu_seconds"]
        with statistically():
            assert seconds_under(profile) >= 0.75 * used
            assert sampled >= (0.1 if hazard in BETWEEN_TICKS else 0.6) * used
            assert least <= 100 * hot / sampled <= most + 1e-6
        whole = [(frames, seconds) for frames, seconds in profile if frames[0] != "[incomplete]"]
        with statistically():
            assert seconds_under(whole, *dict.fromkeys([caller, "hot_spot"])) >= 0.98 * hot
    within_tries(attempt)


@pytest.mark.parametrize("hazard", HAZARDS)
def test_on_both_clocks(hazard, built, tmp_path):
    check_hazard(hazard, built, tmp_path, options=["-F", 5000])


@pytest.mark.parametrize("hazard", HAZARDS)
def test_with_perf_events_refused(hazard, built, restricted, tmp_path):
    check_hazard(hazard, built, tmp_path, before=[restricted, "no-perf"])


@pytest.mark.parametrize("hazard", HAZARDS)
def test_with_allocations_sampled(hazard, built, tmp_path):
    check_hazard(hazard, built, tmp_path, options=["--memory"])


@pytest.mark.parametrize("hazard", ["allocator_storm", "malloc_threads", "cxx_exceptions"])
@pytest.mark.parametrize("allocator", ["libjemalloc.so.2", "libtcmalloc_minimal.so.4"])
def test_with_another_allocator_sampled(hazard, allocator, built, tmp_path):
    run_unharmed(hazard, built, tmp_path / "r", options=["--memory"], env={"LD_PRELOAD": allocator})


@pytest.mark.parametrize("hazard", ["dlopen_churn", "dlopen_runpath", "fork_storm", "jit_code",
                                    "malloc_threads", "py_threads_async.py", "vanishing_plugin"])
def test_on_an_old_kernel_and_glibc(hazard, built, restricted, tmp_path):
    check_hazard(hazard, built, tmp_path, before=[restricted, "old-kernel"],
                 env={"AUGER_ASSUME_OLD_GLIBC": "1"})


@pytest.mark.parametrize("options", [[], ["--clock", "timer"], ["--memory"]], ids=str)
@pytest.mark.parametrize("kind, goes_on", [
    ("strict", False), ("clock", False), ("few_calls", False), ("by_argument", False),
    ("no_files", True), ("probes", True)])
def test_a_sandbox_is_sampled_as_far_as_it_allows(kind, goes_on, options, tmp_path):
    build("hazards/strict_sandbox.c", tmp_path / "strict_sandbox")
    profile = run_unharmed(f"strict_sandbox {kind}", tmp_path, tmp_path / "r", options=options)
    assert seconds_under(profile, "outside") > 0
    assert (seconds_under(profile, "inside") > 0) == goes_on
    notes = {note["kind"] for note in ask("report", tmp_path / "r")["notes"]}
    assert ("stopped-early" in notes) != goes_on


def test_a_thread_that_waits_for_a_core_takes_no_signal_into_a_sandbox(tmp_path):
    build("hazards/strict_sandbox.c", tmp_path / "strict_sandbox", "-DWORK_US=30000")
    one_core = ["taskset", "-c", max(os.sched_getaffinity(0))]
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda number: run_unharmed("strict_sandbox few_calls", tmp_path,
                                                  tmp_path / str(number), before=one_core),
                      range(24)))


def test_a_library_that_first_runs_in_a_sandbox_is_not_looked_for_on_disk(tmp_path):
    build("hazards/strict_sandbox.c", tmp_path / "strict_sandbox", "-DLATE_LIBRARY", "-ldl")
    profile = run_unharmed("strict_sandbox no_files", tmp_path, tmp_path / "r")
    assert any(frames[0] == "main" and "j0" in frames[-1] for frames, _ in profile)


def test_callers_are_neither_lost_nor_invented_without_rules(built, tmp_path):
    profile = run_unharmed("no_rules", built, tmp_path / "r")
    for path in (["bare_leaf"], ["big_frame"], ["calls_back", "called_back"]):
        found = {tuple(name for name in frames if name not in ("spin", "[kernel]"))
                 for frames, _ in profile if in_order(frames, path[-1])}
        assert found == {("main", "hot_spot", *path)}


def test_generated_code_keeps_its_own_time(built, tmp_path):
    profile = run_unharmed("jit_code", built, tmp_path / "r")
    with statistically():
        generated = seconds_under(profile, "hot_spot", "[generated code]")
        assert generated > 0.85 * seconds_under(profile)


def test_a_deep_stack_is_whole(built, tmp_path):
    profile = run_unharmed("deep_recursion", built, tmp_path / "r")
    assert {frames.count("descend") for frames, _ in profile if "hot_spot" in frames} == {20001}
