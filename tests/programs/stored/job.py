"""A little of everything that a stream can hold. scripts/store_result.py records it."""
import ctypes
import os
import sys
import threading
import time

import auger

native = ctypes.CDLL(sys.argv[1])
RANK = int(os.environ["RANK"])


def count(limit):
    return sum(number * number for number in range(limit))


def step(number):
    with auger.event(number), auger.region("step"):
        with auger.region("solve"):
            native.solve(10 + 10 * RANK)
        count(100_000)


def read_zeros():
    with open("/dev/zero", "rb", buffering=0) as zeros:
        for _ in range(100):
            zeros.read(1 << 22)


def main():
    helper = threading.Thread(target=native.solve, args=[40], name="helper")
    helper.start()
    for number in range(4):
        step(number)
    helper.join()
    auger.pause()
    count(200_000)
    auger.resume()
    read_zeros()
    time.sleep(0.05)
    if os.fork() == 0:
        count(500_000)
        os._exit(0)
    os.wait()


main()
