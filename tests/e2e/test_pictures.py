"""The files of `graph`, `flame` and `view`. What they do in a browser is in viewer/tests."""
import json
import os
import random
import re
import time
import xml.etree.ElementTree as xml

import pytest
from harness import PROJECT, auger, refusal, run

SVG = "{http://www.w3.org/2000/svg}"
STACKS = """\
main;wrap;solve;dot 600
main;wrap;solve 100
main;read;dot 200
main;read;check;read;parse 99
main;tiny 1
"""


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "small").write_text(STACKS)


def graph(profile, *options):
    """({name: node}, {(caller, callee): edge}), as Graphviz itself reads them."""
    dot = auger("graph", profile, "-o", "-", *options).stdout
    read = json.loads(run("dot", "-Tdot_json", input=dot).stdout)
    names = [node["label"].split("\\n")[0] for node in read["objects"]]
    return (dict(zip(names, read["objects"])),
            {(names[edge["tail"]], names[edge["head"]]): edge for edge in read.get("edges", [])})


def boxes(profile, *options):
    """[(depth, name, share, tooltip, fill)]"""
    svg = xml.fromstring(auger("flame", profile, "-o", "-", *options).stdout)
    return [(int(box.get("data-box").split()[0]), box[0].text.split("\n")[0],
             round(float(box.get("data-box").split()[2]), 4), box[0].text, box[1].get("fill"))
            for box in svg.iter(SVG + "g") if box.get("data-box")]


def test_the_graph_has_the_heaviest_path_in_red_and_counts_a_cycle_once():
    nodes, edges = graph("small")
    assert "tiny" not in nodes and "total 299, 30 %" in nodes["read"]["label"]
    assert edges["check", "read"]["label"].strip() == "99\\l"
    red = edges["main", "wrap"]["color"]
    assert {pair for pair, edge in edges.items() if edge["color"] == red} == {
        ("main", "wrap"), ("wrap", "solve"), ("solve", "dot")}


def test_a_small_graph_drops_wrappers_first_and_marks_the_gap():
    nodes, edges = graph("small", "--nodes", "5")
    assert set(nodes) == {"main", "solve", "dot", "read", "parse"}
    assert edges["main", "solve"]["style"] == "dashed" and "700" in edges["main", "solve"]["label"]
    assert "style" not in edges["solve", "dot"] and "recursive" in edges["read", "read"]["label"]
    assert ("read", "dot") not in graph("small", "--min-edge-pct", "25")[1]


def test_the_darkest_box_follows_color():
    for color, darkest in ("self", "dot"), ("total", "main"):
        nodes = graph("small", "--color", color)[0]
        assert min(nodes, key=lambda name: nodes[name]["fillcolor"][3:]) == darkest


def test_an_inlined_call_is_marked(tmp_path):
    (tmp_path / "perf.txt").write_text(
        "app 1 1.0: 1000 cpu-clock:\n\t10 inner+0x1 (inlined)\n\t10 outer+0x1 (/bin/app)\n\n")
    assert "inlined" in graph("perf.txt")[1]["outer", "inner"]["label"]


@pytest.mark.parametrize("name, start", [("g.pdf", b"%PDF"), ("g.PNG", b"\x89PNG"),
                                         ("g.svg", b"<?xml"), ("g.dot", b"digraph")])
def test_the_name_chooses_the_format(tmp_path, name, start):
    assert auger("graph", "small", "-o", name).stdout == f"Wrote {name}\n"
    assert (tmp_path / name).read_bytes().startswith(start)


def test_without_graphviz_the_dot_file_is_written(tmp_path):
    line = refusal("graph", "small", "-o", "g.pdf", env={"PATH": str(tmp_path)})
    assert "graphviz" in line and "g.dot" in line
    assert sorted(os.listdir()) == ["g.dot", "small"]


def test_refusals_harm_no_file(tmp_path):
    assert ".pdf" in refusal("graph", "small", "-o", "g.bmp", status=2)
    assert "SVG" in refusal("flame", "small", "-o", "f.png", status=2)
    assert "profile itself" in refusal("view", "small", "-o", "./small", status=2)
    assert "cannot write" in refusal("view", "small", "-o", "no/such.html")
    assert os.listdir() == ["small"] and (tmp_path / "small").read_text() == STACKS


def test_the_flame_graph_in_both_directions():
    assert [box[:3] for box in boxes("small", "--min-pct", "15")] == [
        (0, "all", 1), (1, "main", 1), (2, "wrap", 0.7), (3, "solve", 0.7), (4, "dot", 0.6),
        (2, "read", 0.299), (3, "dot", 0.2)]
    assert [box[:3] for box in boxes("small", "--inverted")][1:5] == [
        (1, "dot", 0.8), (2, "solve", 0.6), (3, "wrap", 0.6), (4, "main", 0.6)]


def as_samples(folded):
    """In perf's text, which unlike folded stacks says how many samples there were."""
    return "".join(("app 1 1.0: 1000000 cpu-clock:\n" +
                    "".join(f"\t10 {name}+0x1 (/bin/app)\n" for name in stack.split(";")[::-1]) +
                    "\n") * int(count) for stack, count in map(str.split, folded.splitlines()))


def test_a_differential_flame_graph_colours_only_clear_changes(tmp_path):
    (tmp_path / "new").write_text(as_samples(STACKS))
    (tmp_path / "old").write_text(as_samples(
        "main;wrap;solve;dot 100\nmain;read;dot 900\nmain;read;check;read;parse 95\n"))
    found = {box[:2]: box[3:] for box in boxes("new", "--base", "old")}

    def warmth(fill):
        return int(fill[1:3], 16) - int(fill[5:], 16)

    assert "before: 100 ms (+500 %)" in found[4, "dot"][0] and warmth(found[4, "dot"][1]) > 50
    assert "before: 900" in found[3, "dot"][0] and warmth(found[3, "dot"][1]) < -50
    assert "sampling error" in found[5, "parse"][0] and warmth(found[5, "parse"][1]) == 0


def test_any_name_stays_text(tmp_path):
    pieces = ['"', "\\", "\\N", "&", "&lt", "&#1", "<b>", "]]>", "{|}", "\x01", "\uffff", "é", "%s",
              "\udcff", "];", "-->"]
    rng = random.Random(9)
    names = [f"n{i}" + "".join(rng.choices(pieces, k=4)) + "z" for i in range(25)]
    text = "".join(f"main;{name.replace(';', '')} 10\n" for name in names + ['a"\\N&lt<b>'])
    (tmp_path / "odd").write_bytes(text.encode(errors="surrogateescape"))
    for command in "graph", "flame":
        auger(command, "odd", "--from", "folded", "-o", "odd.svg")
        words = "".join(xml.parse("odd.svg").getroot().itertext())
        assert 'a"\\N&lt<b>' in words and all(f"n{i}" in words for i in range(25))


def test_a_flame_graph_past_its_limits_says_so(tmp_path):
    wide = "".join(f"main;f{i};g;h;i 1\n" for i in range(6000))
    (tmp_path / "large").write_text(wide + "main;" + "a;b;" * 300 + "c 900\n")
    svg = auger("flame", "large", "-o", "-").stdout
    assert "Boxes under 0.02 % are left out" in svg and "Stacks are cut at 400" in svg


def test_view_opens_the_browser_or_says_what_to_do(tmp_path):
    headless = {"DISPLAY": "", "WAYLAND_DISPLAY": "", "BROWSER": ""}
    done = auger("view", "small", env=headless)
    assert done.stdout == "Wrote small.html\n" and "no browser" in done.stderr
    assert not re.search(r"""(src|href)=["']?(https?:)?//""", (tmp_path / "small.html").read_text())
    browser = tmp_path / "browser"
    browser.write_text('#!/bin/sh\necho "$@" > asked && mv asked opened\n')
    browser.chmod(0o755)
    auger("view", "small", "--no-open", "-o", "quiet.html", env={"BROWSER": str(browser)})
    assert not auger("view", "small", env={"BROWSER": f"absent:{browser} -new %s"}).stderr
    deadline = time.monotonic() + 30
    while not os.path.exists("opened") and time.monotonic() < deadline:
        time.sleep(0.02)
    assert (tmp_path / "opened").read_text() == f"-new {tmp_path.resolve()}/small.html\n"


def test_the_build_goes_on_without_a_bundler(tmp_path):
    done = run(PROJECT / "scripts/bundle-viewer.sh", tmp_path / "viewer",
               env={"AUGER_NODE_MODULES": str(tmp_path)})
    assert "esbuild" in done.stderr and (tmp_path / "viewer.js").read_text() == ""
