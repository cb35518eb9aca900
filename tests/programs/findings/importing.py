import numpy
import pandas  # noqa: F401  # imports

for _ in range(20):
    numpy.sort(numpy.arange(100_000.0) % 7)
