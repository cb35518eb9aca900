"""Workers stand under the line that they work for, and OpenMP's regions have names and a table."""
import pytest
from harness import (PROGRAMS, SYSTEM_PYTHON, ask, auger, build, printed_truth, record, run,
                     seconds_under, stacks, top)
from quiet import statistically, within_tries

REGIONS = PROGRAMS / "teams/regions.c"
POOLS = PROGRAMS / "teams/pools.py"
PASSIVE = {"OMP_WAIT_POLICY": "passive"}
TWO_THREADS = {name: "2" for name in ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OMP_NUM_THREADS",
                                      "POLARS_MAX_THREADS")}


@pytest.fixture(scope="module", params=["gcc", "clang"])
def regions(request, tmp_path_factory):
    return build("teams/regions.c", tmp_path_factory.mktemp(request.param) / "regions", "-fopenmp",
                 compiler=request.param)


def region_name(function, source=REGIONS):
    lines = source.read_text().splitlines()
    start = next(i for i, line in enumerate(lines) if f"void {function}(" in line)
    line = next(i for i in range(start, len(lines)) if "#pragma omp" in lines[i]) + 1
    return f"{function}.omp_region.{line}"


def assert_totals_hold(tmp_path, *command, options=(), env=None):
    """Returns the result."""
    results = []

    def attempt(number):
        results.append(tmp_path / f"result{number}")
        truth = printed_truth(record(results[-1], *command, options=options, env=env))
        profile = stacks(results[-1], "--metric", "cpu")
        for part, true in truth.items():
            with statistically():
                assert seconds_under(profile, part) == pytest.approx(true, rel=0.12, abs=0.06), part
    within_tries(attempt)
    return results[-1]


def test_openmp_workers_stand_under_their_caller(regions, tmp_path):
    result = assert_totals_hold(tmp_path, regions, "callers", env=PASSIVE)
    name = region_name("sweep")
    assert all(frames[0] == "main" and frames.index(name) == frames.index("sweep") + 2
               for frames, _ in stacks(result) if name in frames)

    # Threads and totals are the same either way.
    own = stacks(result, "--no-stitch")
    assert seconds_under(own) == pytest.approx(seconds_under(stacks(result)), abs=1e-3)
    assert 0.3 < seconds_under(own, "main") / seconds_under(own) < 0.7
    assert top(result, "--by", "thread")["rows"] == top(result, "--by", "thread",
                                                        "--no-stitch")["rows"]
    assert not any("[worker thread]" in frames for frames, _ in
                   stacks(result, "--no-stitch", "--all-frames") + stacks(result) +
                   stacks(result, "--all-frames", "--thread", "main"))
    assert any("[worker thread]" in frames for frames, _ in stacks(result, "--all-frames"))
    whole = [tuple(frames) for frames, _ in stacks(result, "--no-stitch", "--all-frames")]
    assert len(whole) == len(set(whole))


def test_several_teams_and_nested_ones(regions, tmp_path):
    def attempt(number):
        result = tmp_path / str(number)
        record(result, regions, "masters", env=PASSIVE)
        profile = stacks(result)
        rows = {row["function"]: row for row in ask("threads", result)["openmp_regions"]}
        assert rows[region_name("sweep")]["imbalance_pct"] is None
        outer = region_name("nested")
        inner = f"nested.omp_region.{int(outer.rpartition('.')[2]) + 2}"
        with statistically():
            assert seconds_under(profile, "assemble_often") == pytest.approx(
                3 * seconds_under(profile, "smooth"), rel=0.25)
            assert any(outer in frames and inner in frames for frames, _ in profile)
    within_tries(attempt)


def test_tbb(tmp_path):
    assert_totals_hold(tmp_path, build("teams/tbb_callers.cc", tmp_path / "tbb", "-ltbb"))


def test_openblas(tmp_path):
    assert_totals_hold(tmp_path, SYSTEM_PYTHON, POOLS, "blas", env=TWO_THREADS)


@pytest.mark.parametrize("library", ["blas", "polars", "arrow", "jax", "joblib", "dask"])
def test_a_librarys_pool(library, libraries_python, tmp_path):
    assert_totals_hold(tmp_path, libraries_python, POOLS, library, env=TWO_THREADS)


def test_a_pools_caller_contends_for_no_lock(libraries_python, tmp_path):
    result = assert_totals_hold(tmp_path, libraries_python, POOLS, "polars", options=["--wall"],
                                env=TWO_THREADS)
    main = ask("threads", result, "--thread", "main", "--focus", "^first$")["threads"][0]
    assert main["condition"] > 0.1 and main["lock"] < 0.1 * main["condition"]


def test_work_that_nobody_waits_for_is_owned_up_to(libraries_python, tmp_path):
    def attempt(number):
        result = tmp_path / str(number)
        record(result, libraries_python, POOLS, "unawaited", env=TWO_THREADS)
        trust = ask("report", result)["trust"]
        with statistically():
            assert trust["unplaced_pct"] > 20
            assert "unplaced" in [doubt["kind"] for doubt in trust["doubts"]]
    within_tries(attempt)


def test_a_programs_own_threads_stay_as_they_are(known, tmp_path):
    record(tmp_path / "result", known, "threads", 0.3)
    assert not any("[worker thread]" in frames
                   for frames, _ in stacks(tmp_path / "result", "--all-frames"))


def test_the_table_of_regions(regions, tmp_path):
    def attempt(number):
        uneven, tiny = tmp_path / f"uneven{number}", tmp_path / f"tiny{number}"
        record(uneven, regions, "uneven", env=PASSIVE)
        row, = ask("threads", uneven)["openmp_regions"]
        assert (row["function"], row["threads"]) == (region_name("uneven"), 2)
        assert row["function"].endswith(f".{row['line']}") and row["file"] == str(REGIONS)
        assert row["total"] == pytest.approx(row["work"] + row["forking"] + row["waiting"])
        assert row["function"] in auger("threads", uneven).stdout
        record(tiny, regions, "tiny", env=PASSIVE)
        small = ask("threads", tiny, "--by", "openmp")["openmp_regions"][0]
        findings = ask("explain", tiny)["findings"]
        with statistically():
            assert findings[0]["rule"] in ("small-parallel-regions", "openmp-tiny-regions")
            assert findings[0]["function"] in (region_name("tiny"), "tiny")
            assert row["imbalance_pct"] == pytest.approx(33, abs=6)
            assert row["work"] > 0.9 * row["total"]
            assert min(small["forking"], small["waiting"]) > 2 * small["work"]
    within_tries(attempt)


def test_a_region_in_an_internal_procedure_has_its_name(tmp_path):
    (tmp_path / "heat.f90").write_text("""program heat
  print *, relax(60000000)
contains
  real(8) function relax(n)
    relax = 0
    !$omp parallel do reduction(+:relax) num_threads(2)
    do i = 1, n
      relax = relax + 1 / sqrt(dble(i))
    end do
  end function
end program
""")
    record(tmp_path / "r", build(tmp_path / "heat.f90", tmp_path / "heat", "-fopenmp"), env=PASSIVE)
    rows = ask("threads", tmp_path / "r")["openmp_regions"]
    assert [row["function"] for row in rows] == ["heat::relax.omp_region.6"]


def test_diff_pairs_regions_across_compilers_and_edits(tmp_path):
    moved = tmp_path / "regions.c"
    moved.write_text("\n" * 3 + REGIONS.read_text())
    for compiler, source in ("gcc", REGIONS), ("clang", moved):
        run(compiler, "-O2", "-g", "-fopenmp", source, "-o", tmp_path / compiler)
        record(tmp_path / f"{compiler}.result", tmp_path / compiler, "uneven", env=PASSIVE)
    rows = ask("diff", tmp_path / "gcc.result", tmp_path / "clang.result", "--limit", "0")["rows"]
    regions = [row for row in rows if "omp_region" in row["function"]]
    assert len(regions) == 1 and regions[0]["old"] > 0 and regions[0]["new"] > 0
