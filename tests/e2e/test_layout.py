"""The shape of src/, as docs/architecture.md gives it."""
import collections
import json
import re
import shlex
from pathlib import Path

import pytest

from harness import PROJECT, run

SOURCE = PROJECT / "src"
ARCHITECTURE = (PROJECT / "docs/architecture.md").read_text()
# What each part may include beside itself: the last column of the manual's table.
ALLOWED = {part: re.findall(r"[\w/]+", allowed) for part, allowed in
           re.findall(r"^\| `([\w/]+)/` \|[^|]*\|([^|]*)\|$", ARCHITECTURE, re.M)}


def part_of(path):
    return next((part for part in ALLOWED if path.startswith(part + "/")), None)


def includes(text):
    return [name for mark, name in re.findall(r'^\s*#\s*include\s*(["<])([^">]+)', text, re.M)
            if mark == '"' or part_of(name)]


def wrong_includes(path, text):
    part = part_of(path)
    assert part, f"{path} is in no part of the design"
    allowed = tuple(name + "/" for name in [part, *ALLOWED[part]])
    return [name for name in includes(text) if ".." in name or not name.startswith(allowed)]


def sources(pattern="*.[ch]"):
    found = {str(path.relative_to(SOURCE)): path.read_text() for path in SOURCE.rglob(pattern)}
    assert found
    return found


def circles(graph):
    """The groups of nodes that reach each other, in {node: the nodes that it points to}."""
    reach = {}
    for start in graph:
        seen, pending = set(), [start]
        while pending:
            new = set(graph.get(pending.pop(), ())) - seen
            seen |= new
            pending += new
        reach[start] = seen
    groups = {frozenset(b for b in reach[a] if a in reach.get(b, ())) for a in graph}
    return sorted(sorted(group) for group in groups if len(group) > 1)


def calls_between(objects):
    """{file: {file whose functions it calls: their names}}, for {object file: its source}."""
    definer, wanted = {}, collections.defaultdict(list)
    for line in run("nm", "-A", "-P", "-g", *objects).stdout.splitlines():
        path, name, kind = re.match(r"(.*): (\S+) (\w)", line).groups()
        if kind == "T":
            definer[name] = objects[path]
        elif kind == "U":
            wanted[objects[path]].append(name)
    graph = {file: collections.defaultdict(list) for file in wanted}
    for file, names in wanted.items():
        for name in definer.keys() & set(names):
            graph[file][definer[name]].append(name)
    return graph


def objects_of(target):
    objects = {}
    for entry in json.loads((PROJECT / "build/compile_commands.json").read_text()):
        words = shlex.split(entry["command"])
        output = Path(entry["directory"], words[words.index("-o") + 1])
        if f"{target}.dir" in output.parts:
            objects[str(output)] = entry["file"].rpartition("/src/")[2]
    assert objects
    return objects


def test_the_table_of_parts_points_one_way():
    parts = list(ALLOWED)
    assert {part.split("/")[0] for part in parts} == {path.name for path in SOURCE.iterdir()}
    for index, part in enumerate(parts):
        assert set(ALLOWED[part]) <= set(parts[:index]), part


def test_includes_follow_the_table():
    wrong = {path: wrong_includes(path, text) for path, text in sources().items()}
    assert not {path: names for path, names in wrong.items() if names}


def test_a_wrong_include_is_noticed():
    assert wrong_includes("profile/a.c", '#include "report/table.h"') == ["report/table.h"]
    assert wrong_includes("agent/a.c", "#include <base/memory.h>") == ["base/memory.h"]
    assert wrong_includes("walk/a.c", '#include "walk/../cli/a.h"') == ["walk/../cli/a.h"]


def test_sibling_folders_include_each_other_in_no_circle():
    graph = collections.defaultdict(set)
    for path, text in sources().items():
        for name in includes(text):
            ours, theirs = Path(path).parent.parts, Path(name).parent.parts
            for depth, (a, b) in enumerate(zip(ours, theirs), 1):
                if a != b:
                    graph["/".join(ours[:depth])].add("/".join(theirs[:depth]))
                    break
    assert not circles(graph)


@pytest.mark.parametrize("target", ["auger_core", "auger_agent"])
def test_files_call_each_other_in_no_circle(target):
    graph = calls_between(objects_of(target))
    assert any(graph.values())
    calls = [f"{caller} -> {callee}: {' '.join(sorted(graph[caller][callee]))}"
             for circle in circles(graph) for caller in circle for callee in circle
             if callee in graph[caller]]
    assert not calls, "\n".join(calls)


def test_a_circle_of_calls_is_noticed(tmp_path):
    objects = {}
    for name, callee in ["ab", "bc", "ca", "da"]:
        run("gcc", "-xc", "-c", "-o", tmp_path / name, "-",
            input=f"void {callee}(void); void {name}(void) {{ {callee}(); }}")
        objects[str(tmp_path / name)] = name
    assert circles(calls_between(objects)) == [["a", "b", "c"]]


def test_one_tag_names_one_type():
    places = collections.defaultdict(list)
    for path, text in sources().items():
        for tag in re.findall(r"\b(?:struct|union|enum) (\w+) \{", text):
            # Each architecture defines the same types.
            places[tag].append(re.sub(r"^arch/\w+/", "arch/*/", path))
    assert not {tag: paths for tag, paths in places.items() if len(set(paths)) > 1}


def test_only_arch_knows_an_architecture():
    """Each architecture's glibc has an oldest version of its own; later ones are the same."""
    specific = re.compile(r"__x86_64__|__aarch64__|\bREG_R[A-Z0-9]+\b|\bAUDIT_ARCH_[XA]|"
                          r'\b(EM|R)_(X86|AARCH64)|"GLIBC_2\.(2\.5|17)"|arch/(x86_64|aarch64)/')
    assert not [path for path, text in sources().items()
                if part_of(path) != "arch" and (specific.search(text) or "x86_64" in path)]


def test_each_command_is_one_file(helps):
    files = {path.stem for path in SOURCE.glob("cli/commands/*.c")}
    front_ends = {path.stem for path in SOURCE.glob("cli/frontends/*.c")}
    assert files == helps.keys() - front_ends


def test_each_role_has_a_bit_of_its_own():
    bits = re.findall(r"ROLE_BIT\((\d+)\)", "".join(
        (PROJECT / "src" / name).read_text()
        for name in ("runtimes/roles.h", "profile/model/roles.c")))
    assert bits and len(bits) == len(set(bits))
