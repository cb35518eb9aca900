"""The manual against the program: its commands run, and its links and messages exist."""
import re
import shutil
import subprocess

import pytest

from harness import AUGER, PROGRAMS, PROJECT, SYSTEM_PYTHON, build, record, run
from machine import allows

PAGES = [PROJECT / "README.md", *sorted(PROJECT.glob("docs/**/*.md"))]
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
FENCE = re.compile(r"^ *```(\S*)\n(.*?)^ *```$", re.M | re.S)
# `make package-test` runs what installs. The docs' blocks may hold nothing else that is not run.
INSTALLS = re.compile(r"(make|git|tar|sudo|pip|micromamba|conda|cd|mv|export) ")
# A command with these words is left out on a machine that does not allow the thing.
NEEDS = {"cpu-clock": r" -e ", "instructions": r" (-e|--metric) \S*(cycles|instructions|misses)",
         "ptrace": r"(stacks|-p|--pid|-target-pid) \d"}


def prose(page):
    return FENCE.sub("", page.read_text())


def shown_commands(page):
    """The lines of `sh` blocks, and of plain blocks that begin with a command or have `$ `."""
    for language, block in FENCE.findall(page.read_text()):
        lines = block.replace("\\\n", " ").splitlines()
        if any(line.startswith("$ ") for line in lines):
            yield from (line[2:] for line in lines if line.startswith("$ "))
        elif language == "sh" or (not language and re.match(r"(auger|mpirun|srun) ", block)):
            yield from (line for line in lines if line and not line.startswith("#"))


@pytest.fixture(scope="module")
def stage(tmp_path_factory):
    """The programs and files that the examples speak of, in small."""
    folder = tmp_path_factory.mktemp("stage") / "stage"
    shutil.copytree(PROGRAMS / "manual", folder)
    (folder / "bin/python").symlink_to(SYSTEM_PYTHON)
    build("manual/solver.c", folder / "solver", "-ldl")
    build("manual/solver.c", folder / "stencil", "-ldl", "-fopenmp")
    for name in ("event_loop", "server"):
        (folder / name).symlink_to("solver")
    run(SYSTEM_PYTHON, "-m", "cProfile", "-o", "model.prof", "model.py", cwd=folder)
    for result in ("auger.000", "auger.001"):
        record(folder / result, SYSTEM_PYTHON, "model.py", cwd=folder)
    return folder


def prepare(folder, text, env):
    """Makes what a page reads without making it itself."""
    if re.search(r"\bjob\b", text) and not re.search(r"-o job\s", text):
        run("mpirun", "-np", 2, AUGER, "record", "-qo", "job", "./solver", cwd=folder, env=env)
    if "perf" in re.split(r"\W", text):
        perf = "perf record -q -g -e cpu-clock:u -N -B -o perf.data ./solver"
        return run("sh", "-c", perf, cwd=folder, status=None).returncode == 0
    return True


@pytest.mark.parametrize("page", [page for page in PAGES if any(shown_commands(page))],
                         ids=lambda page: page.stem)
def test_the_commands_shown_run(page, stage, ordinary_user, tmp_path):
    folder = shutil.copytree(stage, tmp_path / "stage", symlinks=True)
    (folder / "PREFIX").symlink_to(ordinary_user.auger.parents[1])
    env = {"PATH": f"{folder}/bin:{AUGER.parent}:/usr/bin:/bin", "BROWSER": "true"}
    commands = [line for line in shown_commands(page) if not INSTALLS.match(line)]
    has_perf = prepare(folder, "\n".join(commands), env)
    with subprocess.Popen(["./solver", "until-input-ends"], cwd=folder,
                          stdin=subprocess.PIPE) as running:
        for line in commands:
            if not has_perf and re.search(r"\bperf\b", line):
                continue
            if not all(allows(what) for what, words in NEEDS.items() if re.search(words, line)):
                continue
            line = re.sub(r"(stacks|-p|--pid|-target-pid) \d+", rf"\1 {running.pid}", line)
            line = re.sub(r"--duration \S+", "--duration 0.2", line).replace("99999", "99")
            done = run("bash", "-o", "pipefail", "-c", f"exec </dev/null; {line}", cwd=folder,
                       env=env, status=None)
            is_a_verdict = "--fail-above" in line and done.returncode == 1 and done.stdout
            assert done.returncode == 0 or is_a_verdict, f"{line}\n{done.stderr}"


def unknown_words(text, helps):
    """The commands, options and make targets in a text that do not exist."""
    targets = re.search(r"^\.PHONY:((?:.*\\\n)*.*)", (PROJECT / "Makefile").read_text(), re.M)[1]
    for span in re.findall(r"`([^`]+)`", text):
        launcher = r"(?:(?:mpirun|srun|sudo|torchrun) [^;]*?|.*[|;] )?"
        command, rest = re.match(rf"(?:{launcher}auger ([a-z]+)\b|)(.*)", span, re.S).groups()
        if command and command not in [*helps, "python"]:
            yield command
        elif command in helps:
            for option in re.findall(r"(?<=[ \[])--?([a-zA-Z][-\w]*)", rest.split(" -- ")[0]):
                if not re.search(rf"-{option}\b", helps[command] + "--help"):
                    yield f"{command} -{option}"
        elif (target := re.match(r"make ([a-z][-\w]*)", span)) and target[1] not in targets.split():
            yield span


@every_page
def test_the_commands_and_options_named_exist(page, helps):
    spans = "".join(f"`{line.partition(' #')[0]}`" for line in shown_commands(page)
                    if INSTALLS.match(line) and line.startswith("make"))
    assert not list(unknown_words(prose(page) + spans, helps))


def test_a_wrong_command_is_noticed(helps):
    text = "`auger tpo`, `srun auger top --limit 3 --colour`, `make tests`, `auger record -- ls -l`"
    assert list(unknown_words(text, helps)) == ["tpo", "top -colour", "make tests"]


def test_the_examples_and_advice_in_the_program_name_what_exists(helps, messages):
    blocks = [re.split(r"\nExamples?:\n", text)[1].split("\n\n")[0] for text in helps.values()]
    examples = re.findall(r"^  (.*auger [^;\n]*)", "\n".join(blocks), re.M)
    advice = [span for span in re.findall(r"`([^`\n]*auger [^`\n]*)`", messages) if "%" not in span]
    assert len(examples) > 30 and len(advice) > 30
    assert not list(unknown_words("".join(f"`{line}`" for line in examples + advice), helps))


def anchors(page):
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-")
            for title in re.findall(r"^#+ (.*)", prose(page), re.M)}


@every_page
def test_links_and_paths_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / path if path else page
        assert target.exists() and (not anchor or anchor in anchors(target)), f"{path}#{anchor}"
    folders = "src|tests|bench|scripts|packaging|examples|bindings|cmake|viewer/(?:src|tests)"
    for path in re.findall(rf"`((?:{folders})/[\w./*-]*)", prose(page)):
        assert any(PROJECT.glob(path.rstrip("/"))), path


def test_the_readme_leads_to_every_page():
    assert not [page.name for page in PAGES[1:]
                if f"({page.relative_to(PROJECT)}" not in prose(PAGES[0])]


@pytest.fixture(scope="module")
def messages():
    """The source, with adjacent strings joined."""
    return "".join(re.sub(r'"\s*\n\s*"', "", path.read_text())
                   for path in PROJECT.glob("src/**/*.[ch]")).replace("%%", "%")


def test_the_messages_quoted_are_the_programs(messages):
    text = (PROJECT / "docs/troubleshooting.md").read_text()
    rows = "".join(re.findall(r"^\| message \|.*\n.*\n((?:\|.*\n)+)", text, re.M))
    quoted = [span for cell in re.findall(r"^\|([^|]*)", rows, re.M)
              for span in re.findall(r"`([^`]+)`", cell)]
    assert len(quoted) > 30
    assert not [span for span in quoted
                if not re.search(".*".join(re.escape(part.strip()) for part in span.split("…")
                                           if part.strip()), messages)]
