"""Runs each function of a script for the same CPU time, so that one recording holds many cases.

A comment names the rule that must point at its line. A function without one is clean code.
"""
import sys
import time
from collections import deque

SECONDS = 0.2


def run_cases(functions):
    for name, function in list(functions.items()):
        if name.startswith("case_") and (len(sys.argv) < 2 or name in sys.argv):
            end = time.process_time() + SECONDS
            # No `while` here: the rules would take it for a loop around the case.
            deque(map(lambda _: function(), iter(lambda: time.process_time() < end, False)), 0)
