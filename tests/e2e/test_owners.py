"""Whose code a function is: decided from evidence, stored, and overruled."""
import json
import shutil

import pytest

from harness import SYSTEM_PYTHON, ask, auger, record, run, top

LOOP = "def work():\n    for i in range(4000000):\n        pass\n"


def layer_of(profile, function, *options):
    [layer] = {row["layer"] for row in top(profile, *options)["rows"]
               if row["function"] == function}
    return layer


def install(site, name, origin=None, installer="pip"):
    info = site / f"{name}-1.0.dist-info"
    info.mkdir(parents=True)
    (site / name).mkdir()
    (site / name / "__init__.py").write_text(LOOP.replace("work", f"{name}_work"))
    (info / "RECORD").write_text(f"{name}/__init__.py,sha256=x,50\r\n")
    (info / "INSTALLER").write_text(installer + "\n")
    if origin:
        (info / "direct_url.json").write_text(json.dumps(origin))


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    """A run of four installed packages, in an environment that is named like one of them."""
    folder = tmp_path_factory.mktemp("packages")
    site = folder / "wheel/lib/python3.11/site-packages"
    local = {"dir_info": {}, "url": "file:///home/ada/project"}
    install(site, "built", local)
    install(site, "packaged", local, installer="conda")
    install(site, "cloned", {"vcs_info": {"vcs": "git"}, "url": "file:///srv/git/cloned"})
    install(site, "wheel")
    (folder / "run.py").write_text("".join(
        f"import {name}\n{name}.{name}_work()\n"
        for name in ["built", "packaged", "cloned", "wheel"]))
    record(folder / "r", SYSTEM_PYTHON, "run.py", cwd=folder, env={"PYTHONPATH": str(site)})
    return folder


def owners(profile, *options, **how):
    rows = ask("top", profile, "--limit", "0", *options, **how)["rows"]
    return {row["function"][:-5] for row in rows
            if row["function"].endswith("_work") and row["layer"] == "own"}


def test_only_a_package_built_from_a_local_folder_is_the_users(packages):
    assert owners(packages / "r") == {"built"}


def test_options_overrule_for_one_command_or_for_a_new_result(packages, tmp_path):
    result = packages / "r"
    assert owners(result, "--mine", "wheel") == {"built", "wheel"}
    assert owners(result, "--library", "built") == set()
    assert owners(result, "--mine", "./wheel", "--library", "c*d", cwd=packages) == {
        "built", "packaged", "wheel"}
    assert owners(result) == {"built"}
    auger("merge", result, "--mine", "cloned", "-o", tmp_path / "merged")
    assert owners(tmp_path / "merged") == {"built", "cloned"}
    assert "--mine 'nothing' names no code" in auger("top", result, "--mine", "nothing").stderr


def test_a_job_without_own_code_names_the_option_and_record_keeps_it(tmp_path):
    site = tmp_path / "env/lib/python3.11/site-packages"
    install(site, "tool")
    (site / "tool/__main__.py").write_text("import tool\ntool.tool_work()\n")
    how = {"cwd": tmp_path, "env": {"PYTHONPATH": str(site)}}
    assert "`--mine tool`" in auger("record", SYSTEM_PYTHON, "-m", "tool", **how).stderr
    screen = auger("record", "-o", "r", "--mine", "tool", SYSTEM_PYTHON, "-m", "tool", **how).stderr
    assert "for i in range" in screen and "--mine" not in screen
    (tmp_path / "r/profile.db").unlink()
    assert owners(tmp_path / "r") == {"tool"}


@pytest.mark.parametrize("marks, layer", [
    (["conda-meta/history"], "native-library"),
    ([".spack/spec.json"], "native-library"),
    (["easybuild/FFTW.eb"], "native-library"),
    ([".spack/cache/index", "easybuild/software/x", ".bashrc"], "own"),  # a home folder
    ([], "own")])
def test_an_installers_tree_is_a_library_wherever_the_result_is_read(tmp_path, marks, layer):
    prefix = tmp_path / "prefix"
    for path in [prefix / mark for mark in [*marks, "lib/x"]]:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    library = prefix / "lib/libfft.so"
    run("gcc", "-xc", "-O1", "-shared", "-fPIC", "-o", library, "-",
        input="void transform(void) { for (volatile int i = 0; i < 50000000; i++); }")
    run("gcc", "-xc", "-o", tmp_path / "main", "-", "-xnone", library,
        input="void transform(void); int main(void) { transform(); }")
    result = tmp_path / "r"
    record(result, tmp_path / "main")
    assert layer_of(result, "transform") == layer
    assert layer_of(result, "transform", "--mine", "fft") == "own"
    shutil.rmtree(prefix)
    assert layer_of(result / "profile.db", "transform") == layer
    auger("import", result)
    assert layer_of(result, "transform") == layer


@pytest.mark.parametrize("folder", ["lib/python3/jobs", "lib/python3.11/jobs", "site-packages/x"])
def test_the_main_script_is_the_users_wherever_it_lies(tmp_path, folder):
    (tmp_path / folder).mkdir(parents=True)
    (tmp_path / folder / "job.py").write_text(LOOP + "work()\n")
    record(tmp_path / "r", SYSTEM_PYTHON, f"{folder}/job.py", cwd=tmp_path)
    assert layer_of(tmp_path / "r", "work") == "own"


def test_executed_text_is_the_users_but_a_generated_method_is_not(tmp_path):
    (tmp_path / "job.py").write_text(f"""
import dataclasses
exec({LOOP!r})
work()
Point = dataclasses.make_dataclass("Point", "abcdefgh", frozen=True)
for i in range(100000):
    Point(1, 2, 3, 4, 5, 6, 7, 8)
""")
    record(tmp_path / "r", SYSTEM_PYTHON, tmp_path / "job.py")
    assert layer_of(tmp_path / "r", "work") == "own"
    assert {row["layer"] for row in top(tmp_path / "r")["rows"]
            if row["function"].endswith("__init__")} == {"python-library"}


def test_windows_paths(tmp_path):
    layers = {r"C:\Users\u\env\Lib\site-packages\numlib\core.py": "python-library",
              r"C:\Users\u\LocalCache\Python311\site-packages\other.py": "python-library",
              r"C:\Python311\Lib\shutil.py": "python-library",
              r"C:\Users\u\work\lib\model.py": "own"}
    (tmp_path / "listing").write_text(
        "4 function calls in 4.000 seconds\n\n   Ordered by: internal time\n\n"
        "   ncalls  tottime  percall  cumtime  percall filename:lineno(function)\n" +
        "".join(f"        1    1.000    1.000    1.000    1.000 {path}:4(f)\n" for path in layers))
    assert {row["file"]: row["layer"] for row in top(tmp_path / "listing")["rows"]} == layers


def test_a_package_that_the_program_installs_from_its_folder_is_the_user_s(tmp_path):
    site = tmp_path / "lib/python3.11/site-packages"
    install(site, "wheel")
    install(tmp_path / "staged", "late", {"dir_info": {}, "url": "file:///home/ada/project"})
    (tmp_path / "run.py").write_text(f"""import importlib, os, time, wheel
wheel.wheel_work()
time.sleep(0.5)
for name in os.listdir("staged"):
    os.rename("staged/" + name, "{site}/" + name)
importlib.invalidate_caches()
import late
late.late_work()
""")
    auger("record", "-o", "r", "--", SYSTEM_PYTHON, "run.py", cwd=tmp_path,
          env={"PYTHONPATH": str(site)})
    assert owners(tmp_path / "r") == {"late"}
