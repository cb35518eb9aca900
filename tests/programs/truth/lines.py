"""Python frames that are hard to name. Each part takes about 0.1 s of CPU time."""
import asyncio
import threading
import time


def burn():
    end = time.thread_time() + 0.1
    while time.thread_time() < end:
        sum(range(300))


def größe_計算():
    burn()  # unicode


class Particle:
    def __init__(self):
        burn()  # constructor


def far_from_its_start():
    for _ in range(2):
        pass
    total = (1 +
             2)

    return total, burn()  # later line


async def task():
    await asyncio.sleep(0)
    burn()  # coroutine


def recurse(depth):
    return recurse(depth - 1) if depth else burn()


def in_thread():
    burn()  # thread


def churn():
    """Functions that die, and whose successors get the same addresses."""
    for round_number in range(300):
        name = "odd_one" if round_number % 3 == 0 else "the_two"
        scope = {"time": time}
        exec(compile(f"def {name}():\n end = time.thread_time() + 0.001\n"
                     " while time.thread_time() < end: sum(range(300))", "made.py", "exec"), scope)
        scope[name]()
        scope.clear()


größe_計算()
Particle()
far_from_its_start()
asyncio.run(task())
recurse(700)
thread = threading.Thread(target=in_thread)
thread.start()
thread.join()
churn()
