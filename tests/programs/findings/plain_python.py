import copy
import ctypes
import gc
import math
import os
import random
import zlib

from cases import run_cases

NUMBERS = list(range(5000))
WORDS = [f"word{i}" for i in range(3000)]
NUMBER_SET = set(NUMBERS)
SHUFFLED = [random.random() for _ in range(100_000)]
TEXT = " ".join(WORDS) * 10
STATE = {"grid": [[0] * 20 for _ in range(20)], "names": {str(i): [i] for i in range(50)}}


class Node:
    def __init__(self, parent):
        self.parent = parent
        self.children = [self]


def case_in_list():
    found = 0
    for number in range(4000, 4500):
        if number in NUMBERS:  # list-search
            found += 1


def case_not_in_list_comprehension():
    return [word for word in WORDS[-200:] if word not in WORDS]  # list-search


def case_list_index():
    for word in WORDS[-200:]:
        WORDS.index(word)  # list-search


def case_seen_list():
    seen = []
    for number in range(2000):
        if number not in seen:  # list-search
            seen.append(number)


def holds(things, number):
    return number in things  # list-search


def case_in_parameter():
    for number in NUMBERS[-100:]:
        holds(NUMBERS, number)


def case_in_set():
    found = 0
    for number in range(100_000):  # python-loop nearby
        if number in NUMBER_SET:
            found += 1


def case_in_text():
    for word in ["absent", "missing"]:
        if word in TEXT:
            return word


def case_deep_copy():
    for _ in range(20):
        state = copy.deepcopy(STATE)  # deep-copy
        state["grid"][0][0] = 1


def case_list_plus_list():
    items = []
    for number in range(3000):
        items = items + [number]  # grow-by-copy


def case_unpack_into_new_dict():
    table = {}
    for number in range(1500):
        table = {**table, number: 1}  # grow-by-copy


def case_sum_of_lists():
    sum([[number] * 3 for number in range(2000)], [])  # grow-by-copy


def case_string_in_attribute():
    node = Node(None)
    node.text = ""
    for word in WORDS:
        node.text += word + "                                "  # grow-by-copy


def case_add_large_numbers():
    items = 1 << 90_000
    for _ in range(3000):
        items = items + items


def case_many_objects():
    root = Node(None)
    return [Node(root) for _ in range(100_000)]  # garbage-collection


def case_collect_by_hand():
    gc.collect()  # garbage-collection


def case_missing_keys():
    table = {}
    for number in range(20_000):
        try:
            table[number]  # exceptions nearby
        except KeyError:
            pass


def case_failed_parses():
    for word in WORDS:
        try:
            int(word)  # exceptions
        except ValueError:
            pass


def case_arithmetic():
    total = 0.0
    for i in range(100_000):
        total += math.sin(i) * i / (i + 1)  # python-loop


def case_while_loop():
    number = 0
    while number < 200_000:  # python-loop nearby
        number += 1 + number % 3


def case_one_long_sort():
    sorted(SHUFFLED)


def case_compression():
    zlib.compress(TEXT.encode())


def case_tiny_foreign_calls(absolute=ctypes.CDLL(None).abs):
    for number in range(20_000):
        absolute(number)  # binding-overhead


def case_long_foreign_call(length=ctypes.CDLL(None).strlen, text=b"x" * 3_000_000):
    length(text)


def case_unbuffered_reads():
    with open("/dev/zero", "rb", buffering=0) as file:
        for _ in range(200):
            os.read(file.fileno(), 100_000)  # kernel-time


run_cases(globals())
