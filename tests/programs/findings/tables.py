import numpy as np
import pandas as pd
from cases import run_cases

SMALL = pd.DataFrame({"a": np.arange(300), "b": 1.0})
LARGE = pd.DataFrame({"a": np.arange(500_000) % 100, "b": 1.0})
BLOCK = np.ones((200, 100))


def case_loc():
    for i in range(len(SMALL)):
        SMALL.loc[i, "b"] = SMALL.loc[i, "a"] * 2.0  # pandas-cell-access


def case_iloc_rows():
    return sum(SMALL.iloc[i]["a"] for i in range(len(SMALL)))  # pandas-cell-access


def case_at():
    for i in SMALL.index:
        SMALL.at[i, "b"] += 1  # pandas-cell-access


def case_column_then_cell():
    total = 0
    for i in range(len(SMALL)):
        total += SMALL["a"][i]  # pandas-cell-access


def case_column_then_iloc():
    for i in range(len(SMALL)):
        SMALL["b"].iloc[i]  # pandas-cell-access


def case_iterrows():
    total = 0
    for _, row in SMALL.iterrows():  # pandas-cell-access
        total += row.a


def weigh(row):
    return row["a"] * row["b"]


def case_apply_by_row():
    SMALL.apply(weigh, axis=1)  # pandas-cell-access


def case_masked_assignment():
    LARGE.loc[LARGE["a"] > 50, "b"] = 2.0


def case_column_assignment():
    LARGE.loc[:, "b"] = LARGE["a"] * 2.0


def case_masked_selection():
    for value in range(5):
        SMALL.loc[SMALL["a"] == value, "b"].sum()


def case_apply_by_column():
    LARGE.apply(np.sum)


def case_group_by():
    LARGE.groupby("a")["b"].mean()


def case_concat():
    log = SMALL
    for _ in range(100):
        log = pd.concat([log,  # grow-by-copy
                         SMALL])


def with_row(table, number):
    return pd.concat([table, pd.DataFrame([{"a": number}])])  # grow-by-copy


def case_concat_in_helper():
    log = SMALL
    for number in range(50):
        log = with_row(log, number)


def case_new_rows():
    log = SMALL.copy()
    for _ in range(50):
        log.loc[len(log)] = [1, 2.0]  # grow-by-copy


def case_numpy_append():
    values = np.zeros(0)
    while len(values) < 3000:
        values = np.append(values, 1.0)  # grow-by-copy


def case_vstack_then_rebind():
    rows = BLOCK
    for _ in range(300):
        longer = np.vstack((rows, BLOCK[0]))  # grow-by-copy
        rows = longer


def case_concatenate():
    values = BLOCK[0]
    for _ in range(300):
        values = np.concatenate([values, BLOCK[0]])  # grow-by-copy


def case_first_round_apart():
    for number in range(300):
        if number == 0:
            rows = BLOCK[:1]
        else:
            rows = np.vstack((rows, BLOCK[:1]))  # grow-by-copy


def case_concat_once():
    pieces = [SMALL for _ in range(200)]
    pieces = pd.concat(pieces)


def case_stack_without_growth():
    for _ in range(100):
        pair = np.vstack((BLOCK, BLOCK))
    return pair


def case_moving_window():
    window = BLOCK.ravel()
    for _ in range(100):
        window = np.append(window[1:], 0)


def case_sum_of_joined():
    total = 0
    for _ in range(100):
        total += np.vstack((BLOCK, BLOCK))[0, 0]


def case_pad_afresh():
    for _ in range(100):
        padded = BLOCK.ravel()
        padded = np.append(padded, 0)


def case_array_by_element():
    for i in range(200):
        for j in range(1, 100):
            BLOCK[i, j] = 0.5 * BLOCK[i, j - 1] + 0.5  # python-loop


def case_powers_of_a_whole_array():
    np.hypot(np.sin(BLOCK + 1.0) ** 1.5, BLOCK)


def case_tiny_norms():
    for row in BLOCK[:, :3]:
        np.linalg.norm(row - row)  # python-loop


run_cases(globals())
