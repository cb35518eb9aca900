"""Threaded Python programs with known waits. The argument names the one to run."""
import concurrent.futures
import multiprocessing
import subprocess
import sys
import threading
import time


def count(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        sum(i * i for i in range(20000))  # the line that needs the GIL


def nap():
    for _ in range(20):
        time.sleep(0.005)  # the line that waits for the GIL on waking


def run_threads(*threads):
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


def gil():
    run_threads(*(threading.Thread(target=count, args=(0.4,), name=f"counter-{i}") for i in (1, 2)),
                threading.Thread(target=nap, name="napper"))


def lock():
    shared = threading.Lock()

    def store():
        for _ in range(10):
            with shared:  # the line that waits for the lock
                time.sleep(0.02)
            time.sleep(0.001)

    run_threads(*(threading.Thread(target=store) for _ in range(3)))


def pipe():
    with subprocess.Popen(["sh", "-c", "sleep 0.7; echo"], stdout=subprocess.PIPE) as child:
        child.stdout.read()  # the line that waits for data


def poll():
    for _ in range(8):
        count(0.005)
        time.sleep(0.05)  # the line that polls


def idle_child():
    subprocess.run(["sleep", "0.5"])  # the line that waits for a program


def heartbeat():
    threading.Thread(target=time.sleep, args=(60,), daemon=True).start()
    count(0.4)


def pipe_from_busy_child():
    subprocess.check_output([sys.executable, __file__, "compute"])


def compute():
    count(0.5)


def one_task_at_a_time():
    with multiprocessing.Pool(3) as pool:
        for _ in range(12):
            pool.apply(count, (0.05,))


def unused_pool():
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        list(pool.map(time.sleep, [0.005] * 4))
        count(0.6)


if __name__ == "__main__":
    globals()[sys.argv[1]]()
