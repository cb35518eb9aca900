"""The page.

The IMP workload's page is set beside that of the first release, each from its own recording. The
large profile is a generated million samples in 200,000 tree nodes, in V8's format, which speedscope
reads too. The trace is a generated million spans, nested up to six deep in two threads, with a
device's queue. All are opened in the same Chromium, without a GPU. A zoom is the main thread's CPU
time from a click to the pixels. The timeline pans with every lane open, at five zooms from half of
the run to a 20,000th, and the slowest counts.
"""
import base64
import json
import random
from pathlib import Path
from typing import Any, Iterator

from harness import (AUGER, PROJECT, SCRATCH, alternate, find, generated, megabytes_in, new_path,
                     run)
from slowdown import imp_command
from table import Row, alone, compared, skipped

SPEEDSCOPE = "speedscope@1.25.0"
SAMPLES, NODES, FUNCTIONS, DEEPEST, PASSES = 1_000_000, 200_000, 10_000, 60, 4
SPANS = 1_000_000
FIRST_RELEASE = "6619a04"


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


def generate_trace(path: Path) -> None:
    rng = random.Random(2)
    events: list[dict[str, object]] = []

    def add(name: str, start_us: int, end_us: int, thread: int, **more: object) -> None:
        events.append({"ph": "X", "name": name, "ts": start_us, "dur": end_us - start_us,
                       "pid": 1, "tid": thread, **more})

    def call(start_us: int, depth: int, thread: int) -> int:
        end_us = start_us + rng.randint(1, 9)
        for _ in range(rng.randint(1, 5) if depth < 5 and rng.random() < 0.9 else 0):
            end_us = call(end_us, depth + 1, thread) + rng.randint(0, 3)
        add(f"layer{depth}::operator_{rng.randrange(40)}", start_us, end_us, thread)
        if depth == 5 and thread == 1 and rng.random() < 0.3:
            link = {"correlation": len(events), "stream": 7}
            add("cudaLaunchKernel", start_us, end_us, thread, cat="cuda_runtime", args=link)
            add(f"kernel_{rng.randrange(20)}", start_us + 50, end_us + 50, 7, cat="kernel", pid=0,
                args=link)
        return end_us

    clocks_us = [0, 0]
    while len(events) < SPANS:
        behind = clocks_us.index(min(clocks_us))
        clocks_us[behind] = call(clocks_us[behind] + rng.randint(1, 300), 0, behind + 1)
    path.write_text(json.dumps({"traceEvents": events}, separators=(",", ":")))


def install_first_release(prefix: Path) -> None:
    source = new_path()
    run("git", "clone", "--quiet", PROJECT, source)
    run("git", "-C", source, "checkout", "--quiet", FIRST_RELEASE)
    run("make", "-C", source, "install", f"PREFIX={prefix}")


def page_of(profile: Path, auger: Path = AUGER) -> Path:
    page = new_path().with_suffix(".html")
    run(auger, "view", profile, "--no-open", "-o", page)
    return page


def in_browser(*words: object) -> Any:
    return json.loads(run("node", PROJECT / "viewer/tests/measure.js", *words).output)


def speedscope_address(profile: Path) -> str:
    folder = generated("speedscope", lambda prefix: run(
        "npm", "install", "--silent", "--ignore-scripts", "--prefix", prefix, SPEEDSCOPE))
    # This is how speedscope's own command hands it a file.
    loader, encoded = SCRATCH / "loader.js", base64.b64encode(profile.read_bytes()).decode()
    loader.write_text(f'speedscope.loadFileFromBase64("{profile.name}", "{encoded}")')
    page = folder / "node_modules/speedscope/dist/release/index.html"
    return f"{page.as_uri()}#localProfilePath={loader}"


def page_of_imp(auger: Path) -> Path:
    result = new_path()
    run(auger, "record", "-q", "-o", result, *imp_command())
    return page_of(result, auger)


def measure_imp() -> Iterator[Row]:
    if not imp_command()[0]:
        yield skipped("the IMP workload", "IMP")
        return
    released = generated("first-release", install_first_release) / "bin/auger"
    ours, theirs = alternate(3, lambda: page_of_imp(AUGER), lambda: page_of_imp(released))
    yield compared("size for the IMP workload", "MB", list(map(megabytes_in, ours)),
                   "the first release", list(map(megabytes_in, theirs)), at_most=1.3)
    ours_ms, theirs_ms = in_browser("paint", 11, ours[0].as_uri(), theirs[0].as_uri())
    yield compared("first paint for the IMP workload", "ms", ours_ms, "the first release",
                   theirs_ms, at_most=1.3)


def measure_large() -> Iterator[Row]:
    profile = generated("large.cpuprofile", generate)
    page = page_of(profile)
    yield alone("size for the large profile", "MB", [megabytes_in(page)], at_most=10)
    *ours_ms, theirs_ms = in_browser("paint", 3, page.as_uri(), f"{page.as_uri()}#tab=flame",
                                     speedscope_address(profile))
    for tab, times_ms in zip(["summary", "flame"], ours_ms):
        yield compared(f"first paint of its {tab} tab", "ms", times_ms, "speedscope", theirs_ms,
                       times_less=2)
    yield alone("a zoom", "ms", in_browser("zoom", page.as_uri()), at_most=16.7)


def measure_trace() -> Iterator[Row]:
    page = page_of(generated("spans.json", generate_trace))
    yield alone("size for the trace", "MB", [megabytes_in(page)], at_most=10)
    figures = in_browser("pan", page.as_uri())
    yield alone("panning over it", "frames a second", [round(min(figures["framesPerSecond"]))],
                at_least=60)
    yield alone("CPU time of such a frame", "ms", [max(figures["frameMs"])], at_most=16.7)


def measure() -> Iterator[Row]:
    if not find("chromium"):
        yield skipped("the page", "Chromium")
        return
    run(PROJECT / "scripts/install-viewer-tools.sh")
    yield from measure_imp()
    yield from measure_large()
    yield from measure_trace()
