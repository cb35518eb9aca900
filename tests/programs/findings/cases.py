"""Runs each function of a script for the same CPU time, so that one recording holds many cases.

A comment names the rule that must point at its line. A function without one is clean code.
"""
import sys
import time

SECONDS = 0.2


def run_cases(functions):
    for name, function in list(functions.items()):
        if name.startswith("case_") and (len(sys.argv) < 2 or name in sys.argv):
            end = time.process_time() + SECONDS
            calls = iter(lambda: time.process_time() < end, False)
            list(map(lambda _: function() and None, calls))
