"""Stands for the user's script in the manual's examples."""
import time


def solve(seconds):
    end = time.process_time() + seconds
    while time.process_time() < end:
        sum(range(5000))


def fit():
    solve(0.04)


def pay_benefits():
    solve(0.04)


fit()
pay_benefits()
