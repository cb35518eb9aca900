"""The rows of the benchmark's table, as Markdown."""
import math
import statistics
from typing import NamedTuple

HEADER = "| measure | auger | beside | ratio |\n|---|---|---|---|"


class Row(NamedTuple):
    what: str
    ours: str = ""
    beside: str = ""
    ratio: str = ""
    missed_goal: str = ""

    def __str__(self) -> str:
        return f"| {' | '.join(self[:-1])} |".replace("|  ", "| ")


def number(value: float) -> str:
    """Three digits, and never an exponent."""
    decimals = 2 - math.floor(math.log10(abs(value))) if value else 0
    return f"{value:,.{max(decimals, 0)}f}"


def median_of(values: list[float], unit: str) -> str:
    return f"{number(statistics.median(values))} {unit}".rstrip()


def with_range(values: list[float], unit: str) -> str:
    """The middle half of many values; all of a few."""
    low, high = min(values), max(values)
    if len(values) >= 7:
        low, _, high = statistics.quantiles(values)
    spread = f" ({number(low)} to {number(high)})" if number(low) != number(high) else ""
    return median_of(values, unit) + spread


def judge(values: list[float], unit: str, at_most: float | None, at_least: float | None) -> str:
    """The goal, if it is missed."""
    median = statistics.median(values)
    if at_most is not None and median > at_most:
        return f"at most {at_most:g} {unit}".rstrip()
    if at_least is not None and median < at_least:
        return f"at least {at_least:g} {unit}"
    return ""


def alone(what: str, unit: str, values: list[float], at_most: float | None = None,
          at_least: float | None = None) -> Row:
    return Row(what, with_range(values, unit), missed_goal=judge(values, unit, at_most, at_least))


def compared(what: str, unit: str, ours: list[float], peer: str, theirs: list[float],
             at_most: float | None = None, times_less: float | None = None) -> Row:
    """Less is better. The goal is `at_most` times the peer's figure, or `times_less` than it."""
    ratios = [own / other for own, other in zip(ours, theirs)]
    inverses = [1 / ratio for ratio in ratios]
    shows_less = at_most is None and statistics.median(ratios) < 1
    goal = judge(ratios, "×", at_most, None) or judge(inverses, "× less", None, times_less)
    return Row(what, median_of(ours, unit), f"{peer}: {median_of(theirs, unit)}",
               with_range(inverses, "× less") if shows_less else with_range(ratios, "×"), goal)


def skipped(what: str, missing: str) -> Row:
    return Row(what, beside=f"skipped: {missing} is not installed")
