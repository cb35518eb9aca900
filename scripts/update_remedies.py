#!/usr/bin/env python3
"""Keeps the catalogue's gains and its page of the manual current.

Usage: scripts/update_remedies.py measure NAME...  stores the gains of entries, or of whole files
       scripts/update_remedies.py page             only writes docs/reference/remedies.md
"""
import sys
import tempfile
from pathlib import Path

from catalogue.entries import read_catalogue, store_gain
from catalogue.examples import measure_gains
from catalogue.manual import PAGE, page_text


def measure(names: set[str]) -> None:
    entries = [entry for entry in read_catalogue() if names & {entry.name, entry.file.stem}]
    if unknown := names - {name for entry in entries for name in (entry.name, entry.file.stem)}:
        sys.exit(f"the catalogue has no entry or file named {', '.join(sorted(unknown))}")
    with tempfile.TemporaryDirectory() as folder:
        gains = measure_gains(entries, Path(folder))
    for entry in entries:
        if entry.name in gains:
            print(f"{entry.name}: {gains[entry.name]:.1f}")
            store_gain(entry, gains[entry.name])


if __name__ == "__main__":
    if sys.argv[1:2] == ["measure"] and sys.argv[2:]:
        measure(set(sys.argv[2:]))
    elif sys.argv[1:] != ["page"]:
        sys.exit(__doc__)
    PAGE.write_text(page_text(read_catalogue()))
