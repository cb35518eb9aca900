"""Sites, their evidence, and how the catalogue's entries are read and matched."""
import textwrap

import pytest
from harness import SYSTEM_PYTHON, ask, auger, build, record, refusal
from quiet import statistically

STACKS = ("<module> (/w/m.py:9);fit (/w/m.py:5);solve (/e/site-packages/lin/basic.py:1);"
          "_inner (/e/site-packages/lin/deep.py:1) 400\n"
          "<module> (/w/m.py:9);fit (/w/m.py:5);solve (/e/site-packages/lin/basic.py:1) 100\n"
          "<module> (/w/m.py:9);tune (/w/m.py:7);solve (/e/site-packages/lin/basic.py:1) 20\n"
          "<module> (/w/m.py:10);apply (/e/site-packages/lin/map.py:1);each (/w/m.py:2) 480\n")
WORDS = "title: {call|It} in {function|the module}\nevidence: So it is.\nadvice: mend it.\n"


def saved(path, text):
    path.write_text(textwrap.dedent(text))
    return path


def items_of(*arguments):
    answer = ask("explain", *arguments)
    items = [item for item in answer["findings"] + answer["hotspots"] if item["rule"] != "imports"]
    return sorted(items, key=lambda item: -item["share_pct"])


def matches(tmp_path, catalogue, profile=None, *options):
    profile = profile or saved(tmp_path / "stacks.folded", STACKS)
    return [item for item in items_of(profile, "--catalogue", saved(tmp_path / "c.txt", catalogue),
                                      *options) if item["remedy"]]


@pytest.mark.parametrize("conditions, places", [
    ("call: lin.solve", {5: 50, 7: 2}),
    ("call: lin.solve\nbelow: _inner@lin/deep.py >=75%", {5: 50}),
    ("call: lin.solve\nbelow: _inner >=85%", None),
    ("call: lin.solve\nnot below: _inner\nfrom: 1%", {7: 2}),
    ("call: lin.solve\nnot below: _inner", None),
    ("call: lin.solve\nlanguage: c++", None),
    ("call: lin.solve\noperand: ndarray", None),
    ("call: lin.solve\nnot operand: ndarray", None),
    ("call: lin.solve\nunless operand: ndarray", {5: 50, 7: 2}),
    ("either:\noperand: ndarray\nor:\nabove: @lin/map.py", {2: 48}),
    ("call: .apply", None),
    ("call: .apply\nincludes: callbacks", {10: 48})])
def test_conditions_choose_sites(tmp_path, conditions, places):
    found = matches(tmp_path, f"[it]\n{conditions}\n{WORDS}")
    assert [{place["line"]: place["share_pct"] for place in item["places"]}
            for item in found] == ([places] if places else [])
    assert all(item["share_pct"] == sum(places.values()) for item in found)


def test_the_higher_priority_wins_and_the_rest_stays_a_hot_spot(tmp_path):
    catalogue = saved(tmp_path / "c.txt",
                      f"language: python\n[wide]\ncall: lin.*\npriority: -1\nfrom: 1%\n{WORDS}"
                      f"[narrow]\nrule: old-name\nbelow: _inner\n{WORDS}")
    items = items_of(saved(tmp_path / "stacks.folded", STACKS), "--catalogue", catalogue)
    assert [(item["rule"], item["remedy"], item["title"], item["advice"]) for item in items] == [
        ("old-name", "narrow", "solve in fit", "mend it."), ("hotspot", None, "Work in each", None),
        ("wide", "wide", "solve in tune", "mend it.")]


def test_a_catalogue_as_other_editors_save_it(tmp_path):
    text = f"# mine\n[it]\ncall: nothing,\n\tlin.solve  \n{WORDS}"
    clean = matches(tmp_path, text)
    assert clean and matches(tmp_path, "\ufeff" + text.replace("\n", "\r\n").rstrip()) == clean


@pytest.mark.parametrize("line, words", [
    ("colour: red", "line 2 of"), ("operation: jump", "does not know"), ("loops: many", "bound"),
    ("below: role:nobody", "role"), ("line: (", "regular expression"), ("just words", "neither"),
    ("operand: list huge", "operand"), ("", "without conditions")])
def test_a_faulty_entry_gets_one_line(tmp_path, line, words):
    catalogue = saved(tmp_path / "c.txt", f"[it]\n{line}\n{WORDS}")
    error = auger("explain", "--catalogue", catalogue, "--rule", "it", status=1).stderr
    assert words in error and len(error.splitlines()) == 1


def test_an_entry_is_shown_with_its_examples():
    text = auger("explain", "--rule", "list-pop-front").stdout
    assert text.index("pop(0)") < text.index("Mended") < text.rindex("popleft()")
    assert "{" not in text[:text.index("Try:")]
    sharing = ask("explain", "--rule", "grow-by-copy")["remedies"]
    assert len(sharing) > 1 and all(row["slow"] and row["mended"] for row in sharing)
    assert "list-pop-front" in auger("explain", "--rule", "list-pop-frnt", status=2).stderr


def test_a_loop_that_changes_its_names_is_not_invariant(tmp_path):
    changes = {"alone": "other = len(items)", "assigned": "items = list(items)",
               "stored": "items[0] = 1", "method": "items.reverse()", "passed": "id(items)"}
    imports = "import time\nfrom heapq import nlargest as top\n"
    script = saved(tmp_path / "loops.py", imports + "".join(
        f"def {name}(items):\n    end = time.process_time() + 0.12\n"
        f"    while time.process_time() < end:\n        best = top(9999, items)\n        {change}\n"
        f"{name}([i * 7919 % 5003 for i in range(5000)])\n" for name, change in changes.items()))
    record(tmp_path / "result", SYSTEM_PYTHON, script)
    found = matches(tmp_path, f"[it]\ncall: heapq.nlargest\ninvariant: yes\n{WORDS}",
                    tmp_path / "result")
    with statistically():
        assert [place["function"] for item in found for place in item["places"]] == ["alone"]
        assert found[0]["title"] == "top in alone"


def test_calls_without_a_remedy_get_their_operands_and_no_advice(tmp_path, libraries_python):
    script = saved(tmp_path / "stages.py", """\
        import numpy as np
        values = np.random.default_rng(0).random(1_500_000)
        order = np.argsort(values, kind="stable")
        ranks = np.searchsorted(values[order], values)
        """)
    record(tmp_path / "result", libraries_python, script)
    spots = {item["line"]: item for item in items_of(tmp_path / "result")}
    screen = auger("report", tmp_path / "result", env={"COLUMNS": "100"}).stdout
    with statistically():
        assert spots[3]["expression"] == 'np.argsort(values, kind="stable")'
        assert spots[3]["operands"][0]["shape"] == [1_500_000]
        assert (spots[3]["title"], spots[3]["advice"], spots[4]["advice"]) == (
            "Time in np.argsort", None, None)
        assert f"\n{' ' * len('     3 | order = ')}{'^' * 33}" in screen
        assert "Busiest functions" not in screen and "Try:" not in screen
        assert "call: numpy.argsort" in auger("explain", "--evidence", tmp_path / "result").stdout
    assert "only as text" in refusal("explain", "--evidence", "--format", "json", status=2)


def test_a_copy_belongs_to_the_line_that_makes_it(tmp_path):
    source = saved(tmp_path / "copy.cc", """\
        #include <vector>
        struct Table {
            std::vector<double> a, b;
        };
        __attribute__((noipa)) double first(Table table) { return table.a[0]; }
        int main() {
            Table table{std::vector<double>(9000), std::vector<double>(100)};
            double sum = 0;
            for (int i = 0; i < 100000; i++)
                sum += first(table);
            return sum != 0;
        }
        """)
    record(tmp_path / "result", build(source, tmp_path / "copy"))
    first = items_of(tmp_path / "result")[0]
    with statistically():
        assert (first["function"], first["line"]) == ("main", 10) and first["share_pct"] > 70


def test_a_first_stage_is_no_start_up(tmp_path):
    source = saved(tmp_path / "stages.c", """\
        #define STAGE(name) __attribute__((noipa)) double name(long n) { \\
            double s = 1; for (long i = 1; i < n; i++) s += 1.0 / (i + s); return s; }
        STAGE(FIRST)
        STAGE(forces)
        int main(void) { double s = FIRST(25000000); return s + forces(40000000) < 0; }
        """)
    for name, is_start_up in ("orbitals", False), ("load_basis", True):
        record(tmp_path / f"{name}.result", build(source, tmp_path / name, f"-DFIRST={name}"))
        rules = {item["rule"] for item in items_of(tmp_path / f"{name}.result")}
        with statistically():
            assert ("start-up" in rules) == is_start_up


def test_settings_in_force_are_known(tmp_path):
    record(tmp_path / "result", "env", "OMP_WAIT_POLICY=PASSIVE", SYSTEM_PYTHON, "-c",
           "sum(range(10**7))")
    for setting, fits in (("OMP_WAIT_POLICY=passive", True), ("OMP_WAIT_POLICY", True),
                          ("OMP_WAIT_POLICY=active", False), ("WAIT_POLICY", False)):
        found = matches(tmp_path, f"[it]\nsetting: {setting}\n{WORDS}", tmp_path / "result")
        assert bool(found) == fits


def test_a_finding_in_a_table_drops_no_hot_spot(tmp_path):
    listing = saved(tmp_path / "listing.txt", """\
        900 function calls in 10.000 seconds
        Ordered by: cumulative time
        ncalls tottime percall cumtime percall filename:lineno(function)
        1 0.000 0.000 10.000 10.000 sea.py:1(<module>)
        200/2 6.000 0.030 6.000 3.000 <frozen importlib._bootstrap>:980(_find_and_load)
        699 4.000 0.006 4.000 0.006 sea.py:4(waves)
        """)
    assert [(item["function"], item["share_pct"]) for item in items_of(listing)] == [("waves", 40)]


def test_blocked_threads_of_a_pool_are_not_sending(tmp_path):
    stacks = saved(tmp_path / "py-spy.folded",
                   "run (threading.py:9);_handle_results (multiprocessing/pool.py:5);"
                   "recv (multiprocessing/connection.py:2);_recv (multiprocessing/connection.py:3)"
                   " 500\n<module> (m.py:4);merge (m.py:3) 500\n")
    assert not ask("explain", stacks)["findings"]
