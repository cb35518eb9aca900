"""The page of `auger view` beside speedscope, on a million samples in 200,000 tree nodes.

Usage: bench/viewer.py

It generates the profile in V8's format, which both read, and installs speedscope from npm, both
in build/bench/viewer/. viewer/tests/measure.js then times the two in Chromium.
"""
import base64
import json
import random
import subprocess
import time
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[1]
FOLDER = PROJECT / "build/bench/viewer"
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


def main() -> None:
    profile, page, loader = (FOLDER / f"large.{kind}" for kind in ("cpuprofile", "html", "js"))
    if not loader.exists():
        FOLDER.mkdir(parents=True, exist_ok=True)
        subprocess.run(["npm", "install", "--silent", "--ignore-scripts", "--prefix", FOLDER,
                        SPEEDSCOPE], check=True)
        generate(profile)
        # This is how speedscope's own command hands it a file.
        encoded = base64.b64encode(profile.read_bytes()).decode()
        loader.write_text(f'speedscope.loadFileFromBase64("{profile.name}", "{encoded}")')
    start = time.monotonic()
    subprocess.run([PROJECT / "build/bin/auger", "view", profile, "--no-open", "-o", page],
                   check=True, stdout=subprocess.DEVNULL)
    print(f"the page has {page.stat().st_size / 1e6:.1f} MB, and was written in "
          f"{time.monotonic() - start:.1f} s", flush=True)
    peer = (FOLDER / "node_modules/speedscope/dist/release/index.html").as_uri()
    subprocess.run([PROJECT / "scripts/install-viewer-tools.sh"], check=True)
    subprocess.run(["node", PROJECT / "viewer/tests/measure.js", page.as_uri(),
                    f"{peer}#localProfilePath={loader}"], check=True)


if __name__ == "__main__":
    main()
