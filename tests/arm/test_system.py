"""auger in an emulated aarch64 system. The results are read by this machine's auger.

Each machine boots once, and runs the jobs of the tests that were chosen.
"""
import json
import re
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest

import test_hazards
from cross import BUILD, SIGNED, WITH_SIGNING, cross_build
from emulated_system import boot
from harness import PROGRAMS, ask, in_order, printed_truth, seconds_under, stacks, top
from test_loops import NEST
from test_memory import megabytes

MACHINES = {"4k-plain": ("cloud-arm64", "cortex-a72"),
            "16k-signed": ("arm64-16k", f"{WITH_SIGNING},sve256=on")}
RECORD = "auger record -q -o $RESULT"
WITH_BLAS = "LD_LIBRARY_PATH=/usr/lib/aarch64-linux-gnu/openblas-pthread OPENBLAS_NUM_THREADS=1"
WITH_SMALL_PAGES = "NUMPY_MADVISE_HUGEPAGE=0"  # a huge one would reach into the untouched array
STATES = {"states": [], "states_unoptimized": ["-O0", "-fno-omit-frame-pointer"],
          "states_static": ["-static"]}
SANDBOXES = ["strict", "few_calls", "by_argument", "no_files", "probes"]
UNIT_TESTS = ["remote_test", "stream_test"]


def hazard_command(hazard):
    return f"python3 {hazard}" if ".py" in hazard else f"./{hazard}"


JOBS = {
    **{name: f"./{name}" for name in UNIT_TESTS},
    "mixed": f"{RECORD} python3 known.py ./layers.so 2 1",
    "perf": f"{RECORD} ./known plain 1",
    "timer": f"{RECORD} --clock timer ./known plain 1",
    "static": f"{RECORD} ./known_static plain 3",
    "attach": f"./known plain 3 & sleep 0.1; {RECORD} -p $!; wait $!",
    "waits": f"{RECORD} --wall ./waits",
    "python_waits": f"{RECORD} --wall python3 -c 'import time\ndef rest(): time.sleep(2)\nrest()'",
    **{name: f"sleep 100 | ./{name} >/dev/null & sleep 0.5\n"
             "auger stacks $! --no-follow-child --format json; kill $!" for name in STATES},
    **{f"wall_{name}": f"sleep 2 | {RECORD} --wall -F 100 ./{name}" for name in STATES},
    "python_stacks": "sleep 60 | python3 python_threads.py >/tmp/ready &\n"
                     "until [ -s /tmp/ready ]; do sleep 0.5; done; sleep 1\n"
                     "auger stacks $! --format json; kill $!",
    "numpy": f"{WITH_BLAS} {WITH_SMALL_PAGES} {RECORD} --memory python3 arrays.py",
    "allocators": f"{RECORD} --memory ./every_allocator",
    "loops": f"{RECORD} ./nest && auger source sweep $RESULT --asm",
    **{f"sandbox_{kind}": f"{RECORD} ./strict_sandbox {kind}" for kind in SANDBOXES},
    # One machine runs these with the larger of the two agents.
    **{hazard: f"{RECORD} $HAZARD_OPTIONS {hazard_command(hazard)}"
       for hazard in test_hazards.HAZARDS},
}
HAZARD_OPTIONS = {"4k-plain": "", "16k-signed": "--memory"}

ARRAYS = """import numpy as np
def field(): return np.ones(6_000_000)
def reserve(): return np.zeros(20_000_000)
def labels(): return [str(i) for i in range(300_000)]
def product(a): return [a @ a for _ in range(12)][0]
kept = field(), reserve(), labels(), product(np.ones((300, 300)))
print("all", int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) * 1024 / 1e6)
"""


def build_slowed(source, output, *flags):
    """The emulated processor runs 125 million instructions a second."""
    return cross_build(source, output, SIGNED, "-DROUNDS_PER_US=40", *flags)


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("programs")
    test_hazards.build_all(folder, build_slowed)
    (folder / "nest.c").write_text(NEST)
    (folder / "arrays.py").write_text(ARRAYS)
    for source, name, flags in [
            ("truth/layers.c", "layers.so", ["-shared", "-fPIC"]), ("truth/known.c", "known", []),
            ("truth/known.c", "known_static", ["-static"]), ("truth/waits.c", "waits", []),
            ("memory/every_allocator.cc", "every_allocator", []),
            ("hazards/strict_sandbox.c", "strict_sandbox", []),
            (folder / "nest.c", "nest", ["-fno-tree-vectorize"]),
            *(("watched/states.c", name, flags) for name, flags in STATES.items())]:
        build_slowed(source, folder / name, *flags)
    for name in UNIT_TESTS:
        shutil.copy(BUILD / "bin" / name, folder)
    for script in "truth/known.py", "watched/python_threads.py":
        shutil.copy(PROGRAMS / script, folder)
    for script in PROGRAMS.glob("hazards/*.py"):
        shorter = script.read_text().replace("1_500_000", "50_000").replace("500, 600", "500, 30")
        (folder / script.name).write_text(shorter)
    return folder


def file_name(job):
    return job.replace(" ", "-")


@pytest.fixture(scope="module", params=MACHINES)
def machine(request, programs, tmp_path_factory):
    chosen = [item.callspec.params for item in request.session.items
              if item.module is request.module]
    jobs = {file_name(job): f"HAZARD_OPTIONS={HAZARD_OPTIONS[request.param]}\n{JOBS[job]}"
            for job in {each["job"] for each in chosen if each["machine"] == request.param}}
    out = boot(tmp_path_factory.mktemp(request.param), *MACHINES[request.param], programs, jobs)
    return SimpleNamespace(name=request.param, out=out)


@pytest.fixture
def ran(job, machine):
    """What the job printed and left. It must have ended as the program does alone."""
    result = machine.out / file_name(job)
    status, stdout, stderr = (Path(f"{result}.{part}").read_text()
                              for part in ("status", "out", "err"))
    expected = test_hazards.STATUSES.get(job, 0)
    assert int(status) == (expected if expected >= 0 else 128 - expected), stderr
    return SimpleNamespace(result=result, stdout=stdout)


def jobs(*names):
    return pytest.mark.parametrize("job", names)


@jobs(*UNIT_TESTS)
def test_units_that_need_a_kernel(ran):
    assert "[       OK ]" in ran.stdout


@jobs("mixed")
def test_python_and_c_are_whole_and_in_order(ran):
    truth, profile = printed_truth(ran), stacks(ran.result)
    assert all(seconds_under(profile, "main", part) > 0 for part in truth)
    in_kernel = [frames for frames, _ in profile if in_order(frames, "inlined_kernel")]
    assert {(in_order(frames, "main", "part_native", "native_leaf"),
             in_order(frames, "main", "part_callback", "native_driver", "called_back",
                      "native_leaf")) for frames in in_kernel} == {(True, False), (False, True)}
    assert top(ran.result)["complete_pct"] > 98


@jobs("mixed")
def test_its_raw_streams_open_here(ran, tmp_path):
    shutil.copytree(ran.result / "raw", tmp_path / "raw")
    assert top(tmp_path)["total"] == pytest.approx(top(ran.result)["total"])
    assert seconds_under(stacks(tmp_path), "main", "part_native") > 0


@jobs("perf", "timer", "static", "attach")
def test_each_way_of_sampling_finds_the_known_shares(job, ran):
    truth, profile = printed_truth(ran), stacks(ran.result)
    parts = {name: seconds_under(profile, "main", name) for name in truth if "part_" in name}
    for name, seconds in parts.items():
        assert seconds / sum(parts.values()) == pytest.approx(
            truth[name] / sum(map(truth.get, parts)), abs=0.2)
    assert top(ran.result)["complete_pct"] > 95
    if job in ("perf", "timer"):
        assert ask("report", ran.result)["run"]["clock"] == job


@jobs("waits")
def test_waits_are_as_long_as_they_were(ran):
    profile = stacks(ran.result)
    for name, seconds in printed_truth(ran).items():
        caller = "follower" if name in ("wait_lock", "wait_pipe") else "main"
        assert seconds_under(profile, caller, name) == pytest.approx(seconds, rel=0.5)


@jobs("python_waits")
def test_a_sleeping_python_has_its_frames(ran):
    assert seconds_under(stacks(ran.result), "<module>", "rest") > 1.5


WAITS = {"mutex": "lock", "rwlock": "lock", "condition": "condition", "join": "condition",
         "pipe": "network", "socket": "network", "sleep": "sleep", "child": "child"}


@jobs(*STATES)
def test_stacks_shows_each_wait_under_its_caller(ran):
    found = {group["threads"][0]["name"]:
             (group["state"], " ".join(frame["function"] for frame in group["frames"]))
             for group in json.loads(ran.stdout)["groups"]}
    for name, state in WAITS.items():
        assert found[name][0] == state and f"wait_{name} begin" in found[name][1], found[name]


@jobs(*(f"wall_{name}" for name in STATES))
def test_threads_that_sleep_throughout_have_their_callers(ran):
    for name in WAITS:
        profile = stacks(ran.result, "--thread", name)
        called = [(frames, time) for frames, time in profile
                  if f"begin wait_{name}" in " ".join(frames) and frames[0] != "[incomplete]"]
        assert seconds_under(called) > 0.8 * seconds_under(profile), profile


@jobs("python_stacks")
def test_stacks_names_pythons_threads_and_waits(ran):
    found = {thread["name"]: (group["state"], [frame["function"] for frame in group["frames"]])
             for group in json.loads(ran.stdout)["groups"] for thread in group["threads"]}
    state, functions = found["waits for the lock"]
    assert state == "lock" and "wait_lock" in functions
    assert "spin" in found["spinner 1"][1]


@jobs("numpy")
def test_numpy_has_its_memory_and_its_blas_under_the_right_lines(ran):
    peak = megabytes(ran.result, "peak")
    assert peak["all"] == pytest.approx(printed_truth(ran)["all"], rel=0.05)
    assert [peak["field"], peak["labels"], peak.get("reserve", 0)] == pytest.approx(
        [48, 21, 0], rel=0.1, abs=4)
    assert megabytes(ran.result, "untouched")["reserve"] == pytest.approx(160, rel=0.05)
    in_blas = [(frames, time) for frames, time in stacks(ran.result) if "dgemm" in frames[-1]]
    whole = [(frames, time) for frames, time in in_blas if frames[0] != "[incomplete]"]
    assert seconds_under(whole, "product", "cblas_dgemm") > 0.95 * seconds_under(in_blas) > 0


@jobs("allocators")
def test_every_way_to_allocate_is_seen(ran):
    names = set(re.findall(r"\bkeep_\w+", (PROGRAMS / "memory/every_allocator.cc").read_text()))
    for metric in "leaked", "peak":
        held = megabytes(ran.result, metric)
        assert {name: held.get(name) for name in names} == pytest.approx(
            dict.fromkeys(names, 24), rel=0.25)


@jobs("loops")
def test_loops_are_read_there_and_here(ran, machine):
    answer = ask("loops", ran.result)
    assert answer["cpu_vector_bits"] == {"4k-plain": 128, "16k-signed": 256}[machine.name]
    assert (answer["rows"][0]["line"], answer["rows"][0]["stride_bytes"]) == (5, 4096)
    assert "| | fdiv d" in ran.stdout


@jobs(*test_hazards.HAZARDS)
def test_a_hazard(job, ran):
    """Its shares are not x86-64's: the program's own work is scaled down, and the kernel's not."""
    assert ran.stdout == ("" if job in test_hazards.STATUSES else "ok\n")
    profile, caller = stacks(ran.result), test_hazards.HAZARDS[job][2]
    assert seconds_under(profile) >= 0.75 * ask("report", ran.result)["run"]["cpu_seconds"]
    whole = [(frames, seconds) for frames, seconds in profile if frames[0] != "[incomplete]"]
    called = seconds_under(whole, *dict.fromkeys([caller, "hot_spot"]))
    assert called >= 0.98 * seconds_under(profile, "hot_spot") > 0


@jobs(*(f"sandbox_{kind}" for kind in SANDBOXES))
def test_a_sandbox_is_sampled_as_far_as_it_allows(job, ran):
    profile = stacks(ran.result)
    assert ran.stdout == "ok\n" and seconds_under(profile, "outside") > 0
    assert (seconds_under(profile, "inside") > 0) == job.endswith(("no_files", "probes"))
