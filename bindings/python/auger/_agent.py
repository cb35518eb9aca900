"""Finds the table of functions that auger's agent exports (struct auger_api in auger.h)."""
from __future__ import annotations

import sys
from typing import Any


class _Absent:
    is_present = False

    @staticmethod
    def _nothing(argument: object = None) -> None:
        pass

    pause = resume = region_begin = region_end = event_begin = event_end = _nothing


class _Present:
    is_present = True

    def __init__(self) -> None:
        import ctypes

        # These keep the GIL: giving it up would cost more than the call, and let other threads in.
        plain = ctypes.PYFUNCTYPE(None)
        functions = [("pause", plain), ("resume", plain),
                     ("region_begin", ctypes.PYFUNCTYPE(None, ctypes.c_char_p)),
                     ("region_end", plain),
                     ("event_begin", ctypes.PYFUNCTYPE(None, ctypes.c_long)),
                     ("event_end", plain)]
        words = (ctypes.c_size_t * (1 + len(functions))).in_dll(ctypes.CDLL(None), "auger_api_v1")
        for (name, prototype), address in zip(functions, words[1:]):
            setattr(self, name, prototype(address))


def _find() -> Any:
    try:
        return _Present() if sys.platform == "linux" else _Absent()
    except (ImportError, OSError, ValueError):
        return _Absent()


api = _find()
