"""Hands out tiny tasks with large arguments, or (clean) long tasks with small ones."""
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import Pool, set_start_method

RECORDS = [[{"id": i, "name": str(j)} for j in range(100)] for i in range(300)]


def count_up(limit):
    return sum(range(limit))


def with_pool():
    with Pool(2) as workers:
        for _ in range(15):
            workers.map(len, RECORDS)  # pool-overhead


def with_executor():
    with ProcessPoolExecutor(2) as executor:
        for _ in range(5):
            list(executor.map(len, RECORDS))  # pool-overhead


def clean():
    with Pool(2) as workers:
        workers.map(count_up, [10_000_000] * 2)


if __name__ == "__main__":
    set_start_method(sys.argv[2] if sys.argv[2:] else "fork")
    globals()[sys.argv[1]]()
