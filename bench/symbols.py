"""Symbols.

100,000 random addresses, with inlined frames and lines, in a generated C++ program of 370 MB. gcc
describes a part of a function that it split off and inlined back as a call of the function to
itself: auger shows that function once, on purpose.
"""
import json
import os
import random
import re
from pathlib import Path
from typing import Iterator

from harness import SCRATCH, alternate, build_tool, find, generated, run
from table import Row, alone, compared, skipped

ADDRESSES, ROUNDS, COPIES = 100_000, 3, 220

Place = tuple[str, int]

UNIT = """
#include <algorithm>
#include <map>
#include <regex>
#include <unordered_map>
static long work(const std::string &text) {
    std::map<std::string, std::vector<long>> places;
    std::unordered_map<long, std::string> words;
    std::regex word("[a-z]+");
    for (std::sregex_iterator at(text.begin(), text.end(), word), end; at != end; ++at) {
        places[at->str()].push_back(at->position());
        words[at->position()] = at->str();
    }
    for (auto &entry : places)
        std::stable_sort(entry.second.begin(), entry.second.end(), std::greater<long>());
    return places.size() + words.size();
}
__attribute__((used)) static auto kept = work;
"""


def generate(binary: Path) -> None:
    """Links one unit many times over, with its symbols made local so that no copy is dropped."""
    (SCRATCH / "unit.cc").write_text(UNIT)
    run("g++", "-O2", "-g", "-fno-gnu-unique", "-c", "unit.cc")
    run("objcopy", "--remove-section=.group", "--keep-global-symbol=none", "unit.o")
    run("g++", *["unit.o"] * COPIES, "-xc", "-", "-o", binary, text="int main(void) {}")


def random_addresses(binary: Path) -> list[int]:
    text = re.search(r" \.text +\w+ +(\w+) \w+ (\w+)", run("readelf", "-SW", binary).output)
    assert text, f"{binary} has no .text"
    start, size = int(text[1], 16), int(text[2], 16)
    return sorted(random.Random(1).sample(range(start, start + size), ADDRESSES))


def compare(ours: str, theirs: str) -> tuple[int, int, int]:
    """Counts the addresses with equal frames, equal but for gcc's split parts, and the rest."""
    frames: dict[int, list[tuple[Place, int]]] = {}
    for line in ours.splitlines()[1:]:
        address, _, _, _, defined, file, number, _, _ = line.split("\t")
        frames.setdefault(int(address, 16), []).append(
            ((os.path.basename(file), int(number)), int(defined)))
    equal = split = different = 0
    for answer in map(json.loads, theirs.splitlines()):
        own = frames[int(answer["Address"], 16)]
        found = [place for place, _ in own if place[1]]
        expected = [(os.path.basename(frame["FileName"]), frame["Line"])
                    for frame in reversed(answer["Symbol"]) if frame["Line"]]
        # A part inlined back into its function looks like a call at the function's first line.
        first_lines = {defined for _, defined in own}
        if found == expected:
            equal += 1
        elif found[-1:] == expected[-1:] and (
                [place for place in found if place[1] not in first_lines] ==
                [place for place in expected if place[1] not in first_lines]):
            split += 1
        else:
            different += 1
    return equal, split, different


def measure() -> Iterator[Row]:
    if not find("llvm-symbolizer"):
        yield skipped("time and answers", "llvm-symbolizer")
        return
    binary = generated("large-dwarf", generate)
    addresses = "".join(f"{address:#x}\n" for address in random_addresses(binary))
    resolver, peer = [build_tool("resolve_addresses"), binary], ["llvm-symbolizer", "-e", binary]
    ours, theirs = alternate(ROUNDS, lambda: run(*resolver, text=addresses).seconds,
                             lambda: run(*peer, text=addresses).seconds)
    yield compared("time", "s", ours, "llvm-symbolizer", theirs, times_less=1)
    _, split, different = compare(run(*resolver, text=addresses).output,
                                  run(*peer, "--output-style=JSON", text=addresses).output)
    yield alone("addresses with a split function", "", [split])
    yield alone("others whose files or lines differ", "", [different], at_most=0)
