"""Two threads that compute, wait and recurse, in regions and events."""
import threading
import time
import zlib

import auger


def count(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        sum(i * i for i in range(300))  # <b>the hot line</b>


def descend(depth):
    return descend(depth - 1) if depth else count(0.01)


def squeeze(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        zlib.compress(bytes(range(256)) * 200)


def work(first_event):
    for number in range(first_event, first_event + 6):
        with auger.event(number), auger.region("step"):
            count(0.02)
            descend(3)
            with auger.region("save"):
                squeeze(0.015)
        time.sleep(0.01)


helper = threading.Thread(target=work, args=(100,), name="helper")
helper.start()
work(0)
helper.join()
