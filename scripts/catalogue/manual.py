"""Writes docs/reference/remedies.md."""
import itertools
import re

from .entries import PROJECT, Entry, library_of

PAGE = PROJECT / "docs/reference/remedies.md"
INTRODUCTION = """\
# The remedies that auger knows

`auger explain` matches each costly place in your code against these {count} entries.
`auger explain --rule NAME` shows an entry's slow example and its mended twin.

The gain is how many times less CPU time the mended example took, for the same result, on a busy
virtual machine. It belongs to that example, and can differ twofold between runs.
`make bench BENCHMARKS=remedies` measures the gains again.

`scripts/update_remedies.py page` writes this page from the files in `remedies/`, where
[README.md](../../remedies/README.md) says how to add an entry.
"""
# What stands in a placeholder's place, where the entry gives no words to fall back on.
STAND_INS = {"call": "f", "size": "many", "function": "the function"}


def cell(text: str) -> str:
    def stand_in(match: re.Match[str]) -> str:
        return match[2] or STAND_INS.get(match[1], "it")

    text = re.sub(r"\{(\w+)(?:\|([^}]*))?\}", stand_in, text)
    return re.sub(r"[\\|*<[]|\b_|_\b", r"\\\g<0>", text)


def row(entry: Entry) -> str:
    gain = entry.text("gain") and f"{entry.text('gain')} ×"
    words = cell(entry.text("evidence" if entry.is_tuned else "advice"))
    return f"| `{entry.name}` | {cell(entry.text('title'))} | {words} | {gain} |\n"


def page_text(entries: list[Entry]) -> str:
    sections = [f"## {library_of(file)}\n\n| entry | the time goes to | try | gain |\n"
                f"|---|---|---|--:|\n{''.join(map(row, own))}"
                for file, own in itertools.groupby(entries, lambda entry: entry.file)]
    return "\n".join([INTRODUCTION.format(count=len(entries)), *sections])
