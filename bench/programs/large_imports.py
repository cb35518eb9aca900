import pandas  # noqa: F401
import scipy.stats  # noqa: F401
