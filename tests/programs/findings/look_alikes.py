"""Code that resembles a known cause, and is as it should be. No entry may advise here."""
import collections
import heapq
import json
import re

import numpy as np
import pandas as pd
import scipy.sparse
from cases import run_cases
from scipy import integrate, optimize, signal, stats
from scipy.sparse.linalg import spsolve

rng = np.random.default_rng(1)
NUMBERS = list(range(20_000))
TEXT = " ".join(f"word{n}" for n in NUMBERS)
SQUARE = rng.random((150, 150)) + 9 * np.eye(150)
STACK = rng.random((20, 150, 150)) + 9 * np.eye(150)
SIGNAL = rng.random(100_000)
LABELS = rng.integers(3, size=100_000)
TABLE = pd.DataFrame({"key": LABELS, "value": SIGNAL})
CHAIN = scipy.sparse.diags([-1.0, 3.0, -1.0], [-1, 0, 1], (20_000, 20_000), format="csc")
TREE = ()
for _ in range(15):
    TREE = (TREE, TREE)


def case_pop_from_the_end():
    stack = list(NUMBERS)
    while stack:
        stack.pop()


def case_deque():
    queue = collections.deque(NUMBERS)
    while queue:
        queue.popleft()


def case_extend_in_place():
    items = []
    for _ in range(30):
        items += NUMBERS


def case_search_in_text():
    return [word in TEXT for word in ("absent", "missing", "lost")]


def case_sort_what_is_new():
    for start in range(10):
        batch = [value * 7919 % 1009 for value in NUMBERS[start:2000]]
        batch.sort()
        batch.append(0)


def case_heap():
    heap = NUMBERS[:5000]
    while heap:
        heapq.heappop(heap)


def size_of(tree):
    return 1 + sum(size_of(branch) for branch in tree)


def case_walk_a_tree():
    size_of(TREE)


def merge_sort(items):
    if len(items) < 2:
        return items
    half = len(items) // 2
    return list(heapq.merge(merge_sort(items[:half]), merge_sort(items[half:])))


def case_divide_and_conquer():
    merge_sort(NUMBERS[:1000])


def case_count_a_constant(agents=[{"state": "ill"}] * 3000):
    for _ in range(10):
        sum(1 for agent in agents if agent["state"] == "ill")


def case_pattern_on_long_text():
    for number in range(3):
        re.findall(rf"word{number}\d+", TEXT)


def case_json_in_c():
    json.dumps(NUMBERS)


def case_solve_new_matrices():
    for matrix in STACK:
        np.linalg.solve(matrix, SIGNAL[:150])


def solved(step):
    matrix = SQUARE + step
    return np.linalg.solve(matrix, SIGNAL[:150])


def case_solve_new_matrices_in_helper():
    return [solved(step) for step in range(20)]


def case_solve_a_matrix_changed_in_place():
    matrix = SQUARE.copy()
    for step in range(20):
        matrix[0, 0] += 1
        np.linalg.solve(matrix, SIGNAL[:150])


def case_solve_a_sparse_matrix_that_changes():
    for step in range(1, 3):
        system = CHAIN * step
        spsolve(system, SIGNAL[:20_000])


def case_inverse_that_is_reused():
    for matrix in STACK[:5]:
        inverse = np.linalg.inv(matrix)
        inverse.trace(), inverse @ SIGNAL[:150], inverse[0]


def case_power_iteration():
    vector = SIGNAL[:150]
    for _ in range(300):
        vector = SQUARE @ vector / 90


def relax(field):
    field[1:] = field[:-1]


def case_changed_by_a_helper():
    field = SIGNAL.copy()
    for _ in range(10):
        relax(field)
        middle = np.median(field)
    return middle


def case_changed_through_a_view():
    field = SIGNAL.copy()
    inner = field[1:-1]
    for _ in range(10):
        inner *= 0.5
        middle = np.median(field)
    return middle


def total_of(values):
    return np.sort(values)


def case_same_address_new_array():
    for step in range(5):
        total_of(SIGNAL * step)


def case_few_groups():
    return [SIGNAL[LABELS == label].mean() for label in range(3)]


def case_few_groups_in_pandas():
    return [TABLE[TABLE["key"] == key]["value"].mean() for key in range(3)]


def case_rows_of_a_grid(grid=rng.random((100, 20_000))):
    for i in range(1, 100):
        grid[i] = grid[i - 1]


def case_fancy_index(rows=rng.integers(150, size=50_000)):
    for step in range(5):
        SQUARE[rows, step]


def case_join_two_each_time():
    for step in range(30):
        pair = np.concatenate([SIGNAL, SIGNAL[step:]])
    return pair


def case_moving_window():
    window = SIGNAL
    for _ in range(50):
        window = np.append(window[1:], 0)


def case_random_in_bulk():
    for _ in range(5):
        rng.normal(0, 1, 30_000), rng.random(30_000), rng.choice(LABELS, 30_000)


def case_disjoint_blocks():
    return [SIGNAL[start:start + 20_000].sum() for start in range(0, 100_000, 20_000)]


def case_short_kernel():
    np.convolve(SIGNAL, SIGNAL[:9])


def case_elementwise_einsum():
    np.einsum("kij,kij->k", STACK, STACK)


def case_density_of_an_array():
    for mean in range(2):
        stats.norm.pdf(SIGNAL, mean)


def case_filter_a_long_signal():
    signal.sosfilt(signal.butter(4, 0.2, output="sos"), np.tile(SIGNAL, 20))


def case_costly_equations():
    integrate.solve_ivp(lambda t, y: -np.sin(np.cos(y)), (0, 1), SIGNAL)


def case_gradient_given():
    optimize.minimize(lambda x: (x @ x, 2 * x), SIGNAL, jac=True, method="L-BFGS-B")


def case_built_in_aggregation():
    TABLE.groupby("key")["value"].agg(["mean", "std"])


def case_a_function_for_few_groups():
    TABLE.groupby("key")["value"].apply(lambda values: np.sort(values.to_numpy()).std())


def case_loop_over_few_groups():
    return [rows["value"].median() for _, rows in TABLE.groupby("key")]


def case_apply_to_columns():
    TABLE.apply(np.sort)


def case_masked_assignment(table=TABLE.copy()):
    for level in 0.1, 0.2:
        table.loc[table["value"] > level, "key"] = 1


def case_concat_once():
    pieces = [TABLE] * 5
    pieces = pd.concat(pieces)


def case_map_a_dict():
    TABLE["key"].map({0: 1.0, 1: 2.0, 2: 4.0})


def visit(counts):
    for place in range(len(counts)):
        counts[place] += place % 3
    return counts[-1]


def case_a_call_that_changes_its_argument():
    counts, totals = NUMBERS[:200], [0] * 50
    for turn in range(50):
        totals[turn] += visit(counts)


run_cases(globals())
