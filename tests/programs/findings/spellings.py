"""Known causes as other people write them. A comment names the entry that must fire there."""
import collections
import copy
import json
import random
import re
from datetime import datetime as dt

import numpy
import pandas
import scipy.sparse
from cases import run_cases
from numpy import linalg, vstack
from scipy import integrate, optimize, stats
from scipy.sparse.linalg import spsolve

rng = numpy.random.default_rng(1)
NUMBERS = list(range(20_000))
RECORDS = [{"name": f"n{i}", "size": i} for i in range(1500)]
SQUARE = rng.random((200, 200)) + 9 * numpy.eye(200)
POINTS = rng.random((2000, 3))
SIGNAL = rng.random(30_000)
LABELS = rng.integers(300, size=30_000)
TABLE = pandas.DataFrame({"key": LABELS, "value": SIGNAL, "town": [f"t{n}" for n in LABELS]})
SHORT = TABLE[:400].copy()
CHAIN = scipy.sparse.diags([-1.0, 3.0, -1.0], [-1, 0, 1], (5000, 5000), format="csc")


class Model:
    def __init__(self):
        self.queue, self.seen, self.log = list(NUMBERS) * 3, NUMBERS, ""
        self.history = numpy.zeros((0, 50))
        self.table = SHORT[:1]

    def take(self):
        return self.queue.pop(0)  # list-pop-front

    def knows(self, item):
        return item in self.seen  # list-search

    def remember(self, row):
        self.history = vstack((self.history, row))  # array-grow-by-copy

    def note(self, step):
        self.log += f"step {step} went as it should have gone\n"  # string-grow-by-copy

    def add_row(self, row):
        self.table = pandas.concat([self.table, row], ignore_index=True)  # pandas-grow-by-copy


def case_pop_in_method():
    model = Model()
    for _ in range(5000):
        model.take()


def case_search_in_method():
    model = Model()
    return [model.knows(-1) for _ in range(50)]


def case_stack_in_method():
    model = Model()
    for _ in range(800):
        model.remember(SIGNAL[:50])


def case_text_in_method():
    model = Model()
    for step in range(5000):
        model.note(step)


def case_concat_in_method():
    model = Model()
    for _ in range(100):
        model.add_row(SHORT)


def case_delete_first():
    waiting = NUMBERS * 2
    while len(waiting) > 30_000:
        del waiting[0]  # list-pop-front


def case_prepend():
    path = []
    for step in range(3000):
        path = [step] + path  # list-grow-by-copy


def case_first_match():
    for wanted in [f"n{i}" for i in range(1000, 1100)]:
        next(record for record in RECORDS if record["name"] == wanted)  # scan-for-match


def record_named(name):
    for record in RECORDS:  # scan-for-match
        if record["name"] == name:  # scan-for-match
            return record


def case_match_in_helper():
    return [record_named(f"n{i}") for i in range(1000, 1100)]


def case_largest_in_loop():
    values = NUMBERS[:2000]
    return [value / max(values) for value in values[:200]]  # same-work-each-round


def case_set_in_loop():
    found = 0
    for number in range(20):
        if number in set(NUMBERS):  # same-work-each-round
            found += 1


def case_prefix_sums():
    return [SIGNAL[:i].sum() for i in range(1, 30_000, 20)]  # running-total


def case_window_means():
    means = []
    for i in range(50, 2000):
        means.append(numpy.mean(SIGNAL[i - 50:i]))  # window-sum


def fibonacci(n):  # recursion-without-cache
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)  # recursion-without-cache


def case_fibonacci():
    fibonacci(24)


def coins(amount, kinds):  # recursion-without-cache
    if amount <= 0:  # recursion-without-cache
        return amount == 0
    ways = 0
    for coin in kinds:  # recursion-without-cache
        ways += coins(amount - coin, kinds)  # recursion-without-cache
    return ways


def case_coins():
    coins(20, (1, 2, 5))


def case_strptime_renamed():
    return [dt.strptime(f"{1 + n % 28}.3.2020", "%d.%m.%Y") for n in range(500)]  # strptime


def case_deepcopy_of_records():
    copy.deepcopy(RECORDS)  # deep-copy


def case_copy_through_json():
    for _ in range(5):
        json.loads(json.dumps(RECORDS))  # copy-through-text


def case_most_common_each_time():
    words = [n % 50 for n in range(3000)]
    for word in words[:50]:
        count = collections.Counter(words)[word]  # same-work-each-round
    return count


def case_compile_in_function():
    for number in range(700):
        re.compile(f"sample{number}_[a-z]+")  # regex-compiled-again


def case_shuffle_to_pick():
    for _ in range(5):
        random.shuffle(NUMBERS_TO_SHUFFLE)  # shuffle-to-pick
        chosen = NUMBERS_TO_SHUFFLE[:3]
    return chosen


NUMBERS_TO_SHUFFLE = list(NUMBERS)


def case_double_index():
    total = 0
    for i in range(100):
        for j in range(200):
            total += SQUARE[i][j]  # array-by-element


def case_iterate_array():
    total = 0
    for value in SIGNAL:  # array-by-element
        if value > 0.5:  # array-by-element
            total += value * value  # array-by-element


def case_builtin_max():
    max(SIGNAL)  # builtin-on-array


def case_pair_distances():
    for i in range(30):
        for j in range(100):
            numpy.sqrt(numpy.sum((POINTS[i] - POINTS[j]) ** 2))  # small-arrays


def case_inverse_in_loop():
    state = SIGNAL[:200]
    for _ in range(5):
        state = linalg.inv(SQUARE).dot(state)  # same-work-each-round


def implicit_step(state):
    return spsolve(CHAIN, state)  # sparse-solved-again


def case_solve_in_helper():
    state = SIGNAL[:5000]
    for _ in range(5):
        state = implicit_step(state)


def case_group_by_mask():
    means = numpy.zeros(300)
    for label in numpy.unique(LABELS):
        members = LABELS == label  # mask-for-each-group
        means[label] = SIGNAL[members].mean()  # mask-for-each-group


def case_legacy_random():
    position = 0
    for _ in range(2000):
        position += numpy.random.choice([-1, 1])  # random-choice-each-time


def case_density_in_callback():
    def likelihood(mean):
        return -sum(stats.norm.logpdf(x, mean) for x in SIGNAL[:30])  # distribution-on-scalars
    optimize.minimize_scalar(likelihood, options={"maxiter": 3})


def misfit(parameters):
    return numpy.sum((SQUARE @ parameters - 1) ** 2)


def case_gradient_through_wrapper():
    optimize.minimize(misfit, numpy.zeros(200), method="L-BFGS-B")  # finite-difference-gradient


def case_stiff_oscillator():
    def van_der_pol(t, y):
        return [y[1], 300 * (1 - y[0] ** 2) * y[1] - y[0]]
    integrate.solve_ivp(van_der_pol, (0, 3), [2, 0])  # ode-steps-in-python


def case_lookup_by_name():
    for town in TABLE.town[:30]:
        TABLE.loc[TABLE.town == town, "value"].iloc[0]  # pandas-mask-for-each-key


def mean_of(key):
    rows = TABLE[(TABLE["key"] == key) & (TABLE["value"] > 0.1)]  # pandas-mask-for-each-key
    return len(rows)


def case_mask_in_helper():
    return [mean_of(key) for key in range(30)]


def case_cells_by_position():
    return sum(SHORT.iloc[i, 1] for i in range(len(SHORT)))  # pandas-cell-access


def case_column_then_cell():
    return sum(SHORT["value"][i] for i in range(len(SHORT)))  # pandas-cell-access


def case_two_cells_compared(bars=SHORT):
    for n in range(1, 100):
        bars["key"][n] == bars["key"][n - 1]  # pandas-cell-access


def case_elements_by_item(grid=SQUARE[:20, :20].copy()):
    total = 0
    for k in range(2000):
        total += grid.item(k % 20, 3) * grid.item(4, k % 19)  # array-by-element


def spread(values):
    return values.max() - values.min()


def case_aggregate_by_function():
    TABLE.groupby("key")["value"].agg(spread)  # pandas-function-for-each-group


def case_apply_to_groups():
    (TABLE
     .groupby("key")
     .apply(lambda rows: rows["value"].sum()))  # pandas-function-for-each-group


def case_apply_named_axis():
    SHORT.apply(lambda row: row.value if row.key > 9 else 0, axis="columns")  # pandas-apply-rows


def case_map_text():
    TABLE["town"].map(lambda name: name.upper().strip())  # pandas-apply-elements


def case_a_tiny_matrix_inverted_for_each_point(covariance=SQUARE[:3, :3].copy()):
    for point in POINTS[:200]:
        point @ linalg.pinv(covariance) @ point  # same-work-each-round


run_cases(globals())
