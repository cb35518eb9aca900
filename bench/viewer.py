"""The page.

A generated profile of a million samples in 200,000 tree nodes, in V8's format, which speedscope
reads too. Both pages are opened in the same Chromium. A zoom is the main thread's CPU time from a
click to the pixels.
"""
import base64
import json
import random
from pathlib import Path
from typing import Iterator

from harness import AUGER, PROJECT, SCRATCH, find, generated, megabytes_in, new_path, run
from slowdown import imp_command
from table import Row, alone, compared, skipped

SPEEDSCOPE = "speedscope@1.25.0"
SAMPLES, NODES, FUNCTIONS, DEEPEST, PASSES = 1_000_000, 200_000, 10_000, 60, 4


def generate(path: Path) -> None:
    """Every node has a sample; the others go mostly to a few, as in a real program."""
    rng = random.Random(1)
    functions = [-1]
    depths = [0]
    children: list[dict[int, int]] = [{}]
    while len(functions) < NODES:
        parent = int(len(functions) * rng.random() ** 0.5)
        function = int(FUNCTIONS * rng.random() ** 2)
        if depths[parent] < DEEPEST and function not in children[parent]:
            children[parent][function] = len(functions) + 1
            functions.append(function)
            depths.append(depths[parent] + 1)
            children.append({})
    leaves = list(range(2, NODES + 1))
    rng.shuffle(leaves)
    samples = leaves + [leaves[int(len(leaves) * rng.random() ** 6)]
                        for _ in range(SAMPLES - len(leaves))]
    rng.shuffle(samples)
    # The run goes through the tree a few times. In a random order speedscope needs minutes.
    order: dict[int, int] = {}
    pending = [1]
    while pending:
        node = pending.pop()
        order[node] = len(order)
        pending += children[node - 1].values()
    samples = [node for i in range(PASSES)
               for node in sorted(samples[i::PASSES], key=order.__getitem__)]
    nodes = [{"id": i + 1, "children": list(children[i].values()), "callFrame": {
        "functionName": f"Part{function % 97}.step_{function}" if i else "(root)",
        "url": f"file:///app/part{function % 97}.js" if i else "",
        "scriptId": "1", "lineNumber": function // 97, "columnNumber": 0}}
        for i, function in enumerate(functions)]
    deltas = [rng.randint(990, 1010) for _ in samples]
    path.write_text(json.dumps({"nodes": nodes, "startTime": 0, "endTime": sum(deltas),
                                "samples": samples, "timeDeltas": deltas}, separators=(",", ":")))


def page_of(profile: Path) -> Path:
    run(AUGER, "view", profile, "--no-open", "-o", "page.html")
    return SCRATCH / "page.html"


def speedscope_address(profile: Path) -> str:
    folder = generated("speedscope", lambda prefix: run(
        "npm", "install", "--silent", "--ignore-scripts", "--prefix", prefix, SPEEDSCOPE))
    # This is how speedscope's own command hands it a file.
    loader, encoded = SCRATCH / "loader.js", base64.b64encode(profile.read_bytes()).decode()
    loader.write_text(f'speedscope.loadFileFromBase64("{profile.name}", "{encoded}")')
    page = folder / "node_modules/speedscope/dist/release/index.html"
    return f"{page.as_uri()}#localProfilePath={loader}"


def measure() -> Iterator[Row]:
    if imp_command()[0]:
        result = new_path()
        run(AUGER, "record", "-q", "-o", result, *imp_command())
        yield alone("size for the IMP workload", "MB", [megabytes_in(page_of(result))], at_most=1)
    profile = generated("large.cpuprofile", generate)
    page = page_of(profile)
    yield alone("size", "MB", [megabytes_in(page)], at_most=10)
    if not find("chromium"):
        yield skipped("times", "Chromium")
        return
    run(PROJECT / "scripts/install-viewer-tools.sh")
    times_ms = json.loads(run("node", PROJECT / "viewer/tests/measure.js", page.as_uri(),
                              speedscope_address(profile)).output)
    for tab in "summary", "flame":
        yield compared(f"first paint of the {tab} tab", "ms", times_ms[tab], "speedscope",
                       times_ms["peer"], times_less=2)
    yield alone("a zoom", "ms", times_ms["zooms"], at_most=16.7)
