"""Reading large code without the garbage collector."""

import gc
from collections.abc import Callable

LARGE_CODE = 8192


def uncollected(read: Callable[[], str]) -> str:
    """The collector would search a large tree again and again while it is built and walked, which doubles the time."""
    if not gc.isenabled():
        return read()
    try:
        gc.disable()
        return read()
    finally:
        gc.enable()
