"""A fixed amount of plain Python, with many small calls."""


def collatz_length(number: int) -> int:
    length = 1
    while number != 1:
        number = step(number)
        length += 1
    return length


def step(number: int) -> int:
    return 3 * number + 1 if number % 2 else number // 2


print(max(map(collatz_length, range(1, 150_000))))
