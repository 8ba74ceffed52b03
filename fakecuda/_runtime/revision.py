"""A number that changes whenever the answer to a frequent query may have, so that C can repeat answers till then.

The queries are for the current context and device, a primary context's state, the last error, and whether a stream is
being captured. Only a success is repeated, and none during a capture.
"""

from __future__ import annotations

import ctypes
import itertools

_calloc = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_size_t, ctypes.c_size_t)(("calloc", ctypes.CDLL(None)))
revision = ctypes.c_uint64.from_address(_calloc(1, 8))  # never freed, since C reads it after Python has ended
_numbers = itertools.count(1)


def revise() -> None:
    """Call it after the change."""
    revision.value = next(_numbers)
