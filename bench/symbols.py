"""Symbols with inlining for 100,000 addresses, beside llvm-symbolizer: time and answers.

Usage: bench/symbols.py [BINARY]

Without BINARY it generates a C++ program with about 300 MB of DWARF, once, in build/bench/.
"""
import json
import os
import random
import re
import resource
import statistics
import subprocess
import sys
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[1]
RESOLVER = PROJECT / "build/tools/resolve_addresses"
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


def output_of(*command: object, text: str = "") -> str:
    return subprocess.run([str(word) for word in command], input=text, stdout=subprocess.PIPE,
                          text=True, errors="replace", check=True).stdout


def generate() -> Path:
    """Links one unit many times over, with its symbols made local so that no copy is dropped."""
    folder = PROJECT / "build/bench"
    binary, unit = folder / "large_dwarf", folder / "unit.o"
    if not binary.exists():
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "unit.cc").write_text(UNIT)
        output_of("g++", "-O2", "-g", "-fno-gnu-unique", "-c", folder / "unit.cc", "-o", unit)
        output_of("objcopy", "--remove-section=.group", "--keep-global-symbol=none", unit)
        output_of("g++", *[unit] * COPIES, "-xc", "-", "-o", binary, text="int main(void) {}")
    return binary


def random_addresses(binary: Path) -> list[int]:
    text = re.search(r" \.text +\w+ +(\w+) \w+ (\w+)", output_of("readelf", "-SW", binary))
    assert text, f"{binary} has no .text"
    start, size = int(text[1], 16), int(text[2], 16)
    return sorted(random.Random(1).sample(range(start, start + size), min(ADDRESSES, size)))


def timed(command: list[object], text: str) -> tuple[float, str]:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    output = output_of(*command, text=text)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, output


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


def main() -> None:
    output_of("cmake", "--build", PROJECT / "build", "--target", "resolve_addresses")
    binary = Path(sys.argv[1]) if sys.argv[1:] else generate()
    addresses = "".join(f"{address:#x}\n" for address in random_addresses(binary))
    peer: list[object] = ["llvm-symbolizer", "-e", binary]
    our_seconds, their_seconds = [], []
    for _ in range(ROUNDS):
        seconds, ours = timed([RESOLVER, binary], addresses)
        our_seconds.append(seconds)
        their_seconds.append(timed(peer, addresses)[0])
    ratios = [theirs / own for own, theirs in zip(our_seconds, their_seconds)]
    print(f"{binary.name}, {binary.stat().st_size / 1e6:.0f} MB: "
          f"auger {statistics.median(our_seconds):.2f} s of CPU, "
          f"llvm-symbolizer {statistics.median(their_seconds):.2f} s: "
          f"{statistics.median(ratios):.1f} times faster ({min(ratios):.1f} to {max(ratios):.1f})")
    equal, split, different = compare(ours, output_of(*peer, "--output-style=JSON", text=addresses))
    print(f"files and lines of all frames: {equal} addresses equal, {split} equal but for a split "
          f"function shown once, {different} different")


if __name__ == "__main__":
    main()
