import shapes
from cases import run_cases


def case_tiny_calls():
    origin = shapes.Point(1, 2)
    for i in range(10_000):
        origin.dot(shapes.Point(i, i))  # binding-overhead


def case_long_calls():
    for _ in range(3):
        shapes.long_sum(1_000_000)


run_cases(globals())
