"""`record -e`. Every machine counts page faults, which take the same path as hardware events."""
import pytest

from harness import AUGER, SYSTEM_PYTHON, ask, auger, record, refusal, run, top
from machine import allows
from quiet import statistically, within_tries
from test_hazards import built, run_unharmed  # noqa: F401 (a fixture)

FAULTS = ("--metric", "page-faults")


@pytest.fixture(autouse=True)
def needs_perf_events():
    if not allows("cpu-clock"):
        pytest.skip("this machine allows no perf events")


def totals(profile, *filters):
    return {row["function"]: row["total"] for row in top(profile, *filters)["rows"]}


@pytest.mark.parametrize("options, slack", [
    (["-e", "page-faults"], 202), (["-e", "page-faults/7", "--clock", "timer"], 150),
    (["-e", "page-faults", "--wall"], 202)], ids=str)
def test_page_faults_are_counted_where_they_happen(shapes, tmp_path, options, slack):
    def attempt(number):
        result = tmp_path / str(number)
        screen = auger("record", "-o", result, *options, "--", shapes, "faults").stderr
        assert "--metric page-faults" in " ".join(screen.split())
        assert top(result, *FAULTS)["unit"] == "page-faults"
        faults = totals(result, *FAULTS)
        with statistically():
            assert faults["fault_in_main"] == pytest.approx(30000, abs=2 * slack)
            assert faults["fault_in_thread"] == pytest.approx(10000, abs=2 * slack)
            assert faults.get("prepare", 0) <= slack
            # No counter's signal may pass for the clock's.
            assert totals(result, "--metric", "cpu")["prepare"] == pytest.approx(0.3, rel=0.1)
            cpu_seconds = ask("report", result)["run"]["cpu_seconds"]
            assert top(result, "--metric", "cpu")["total"] < 1.1 * cpu_seconds
    within_tries(attempt)


def test_several_events_at_once(shapes, tmp_path):
    result = tmp_path / "result"
    record(result, shapes, "faults",
           options=["-e", "major-faults,page-faults/50", "-e", "minor-faults/100"])
    for metric in "page-faults", "minor-faults":
        with statistically():
            assert totals(result, "--metric", metric)["fault_in_main"] == pytest.approx(
                30000, rel=0.02)
    assert "fault_in_main" not in totals(result, "--metric", "major-faults")


def test_the_handlers_own_faults_are_not_the_programs(shapes, tmp_path):
    record(tmp_path / "result", shapes, "even", options=["-e", "page-faults/1", "-F", 10000])
    with statistically():
        assert totals(tmp_path / "result", *FAULTS).get("solve", 0) <= 10


def test_python_lines_and_child_processes(tmp_path):
    script = tmp_path / "grow.py"
    script.write_text("import mmap, os\n"
                      "child = os.fork()\n"
                      "pages = mmap.mmap(-1, 4096 * 10000)\n"
                      "for i in range(10000): pages[4096 * i] = 1\n"
                      "child and os.wait()\n")
    record(tmp_path / "result", SYSTEM_PYTHON, script, options=["-e", "page-faults"])
    lines = {row["line"]: row["total"]
             for row in top(tmp_path / "result", *FAULTS, "--by", "line")["rows"]
             if row["file"] == str(script)}
    with statistically():
        assert lines[4] == pytest.approx(20000, rel=0.05)


@pytest.mark.parametrize("hazard", [
    "close_fds", "die overflow", "exec_chain", "fork_storm", "no_eintr", "own_sigurg", "sandboxed",
    "segv_altstack", "short_threads", "sigwait_thread", "small_signal_stacks"])
def test_no_harm_with_a_signal_at_every_fault(hazard, built, tmp_path):  # noqa: F811
    assert run_unharmed(hazard, built, tmp_path / "result", options=["-e", "page-faults/1"])


@pytest.mark.parametrize("events, words", [
    ("cylces", "did you mean cycles"), ("", "choose from"), ("rxyz", "choose from"),
    ("cycles/5", "no period"), ("page-faults/0", "no period"), ("page-faults/-3", "no period"),
    ("r1,r2,r3,r4,r5,r6,r7", "at most 6")])
def test_wrong_events(tmp_path, events, words):
    assert words in refusal("record", "-o", tmp_path / "result", "-e", events, "--", "true",
                            status=125)
    assert not (tmp_path / "result").exists()


def test_without_perf_events(restricted, tmp_path):
    tried = run(restricted, "no-perf", AUGER, "record", "-o", tmp_path / "result",
                "-e", "page-faults", "--", "true", status=125)
    assert "leave out -e" in tried.stderr


@pytest.mark.parametrize("events", ["cycles", "page-faults,cache-misses", "r01c2"])
def test_without_hardware_counters(tmp_path, events):
    if allows("instructions"):
        pytest.skip("this machine has hardware counters")
    message = refusal("record", "-o", tmp_path / "result", "-e", events, "--", "true", status=125)
    assert "no hardware counter" in message and "-e page-faults" in message


def test_hardware_events(shapes, tmp_path):
    if not allows("instructions"):
        pytest.skip("this machine has no hardware counters")
    record(tmp_path / "result", shapes, "even", options=["-e", "cycles,instructions,page-faults"])
    busiest = top(tmp_path / "result", "--metric", "cycles")["rows"][0]
    with statistically():
        assert busiest["function"] == "compute" and 0.1 < busiest["ipc"] < 8
        assert 0.5e9 < busiest["self"] / 0.8 < 7e9


def test_limited_by_memory_needs_few_instructions_a_cycle_and_many_misses(tmp_path):
    periods = {"missing": (1000, 250, 10), "dividing": (1000, 250, 1),
               "streaming": (1000, 2000, 50)}
    script = tmp_path / "perf.txt"
    script.write_text("".join(
        f"solver 7 1.{i:06}: {period} {event}:u:\n\t    1234 {function}+0x1 (/opt/solver)\n\n"
        for function, each in periods.items()
        for event, period in zip(("cycles", "instructions", "cache-misses"), each)
        for i in range(50)))
    said = {item["function"]: item["evidence"] for item in ask("explain", script)["hotspots"]}
    assert "0.25 instructions a cycle, and 40 cache misses" in said.pop("missing")
    assert said == {"dividing": None, "streaming": None}


def test_instructions_per_cycle(tmp_path):
    samples = [("cycles", "stalled", 100), ("instructions", "stalled", 25),
               ("cycles", "smooth", 50), ("instructions", "smooth", 150),
               ("cycles", "rare", 2), ("instructions", "rare", 3)]
    script = tmp_path / "perf.txt"
    script.write_text("".join(
        f"solver 7 1.{i:06}: 1000 {event}:u:\n\t    1234 {function}+0x1 (/opt/solver)\n\n"
        for event, function, count in samples for i in range(count)))
    assert {row["function"]: row["ipc"] for row in top(script)["rows"]} == {
        "stalled": 0.25, "smooth": 3, "rare": None}
    assert "3.00" in auger("top", script).stdout
