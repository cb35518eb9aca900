"""Named threads in each of Python's waits. Prints "ready", and ends when its input does."""
import os
import queue
import sys
import threading

lock = threading.Lock()


def spin():
    while True:
        sum(range(1000))


def wait_lock():
    with lock:
        pass


class Consumer(threading.Thread):
    def __init__(self):
        self.first = "an attribute that comes before the name"
        super().__init__(name="consumer of ünïcode 名")
        vars(self)  # which gives it a dict of its own

    def run(self):
        queue.Queue().get()


lock.acquire()
Consumer().start()
for name, target in [("waits for the lock", wait_lock), ("event", threading.Event().wait),
                     ("spinner 1", spin), ("spinner 2", spin)]:
    threading.Thread(target=target, name=name).start()
print("ready", flush=True)
sys.stdin.read()
os._exit(0)
