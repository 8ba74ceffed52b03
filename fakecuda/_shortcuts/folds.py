"""What one stage of each built-in reduction computes: `out[block]` from that block's share of the inputs."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from fakecuda._shortcuts import loops
from fakecuda._shortcuts.c_rules import PIECE, Values, convert, promoted

BLOCK_THREADS = 512


def in_pieces(fold: Callable[..., None], steps: int, *arrays: Values) -> None:
    """Run a fold for a few blocks at a time."""
    *sources, out = arrays
    span = steps * BLOCK_THREADS
    blocks = max(PIECE // span, 1)
    for first in range(0, out.size, blocks):
        last = first + blocks
        fold(steps, *(source[first * span : last * span] for source in sources), out[first:last])


def _starts(values: Values, steps: int) -> Values:
    return np.arange(0, values.size, steps * BLOCK_THREADS)


def add(steps: int, x: Values, out: Values) -> None:
    """Floats are added in the kernel's order, which decides their rounding."""
    if out.dtype.kind in "fc":
        loops.run("sums", x.size, np.uintp(steps), convert(x, out.dtype), out)
    else:
        np.add.reduceat(convert(x, out.dtype), _starts(x, steps), out=out, dtype=out.dtype)


def dot(steps: int, x: Values, y: Values, out: Values) -> None:
    if out.dtype.kind in "fc":
        loops.run("dots", x.size, np.uintp(steps), convert(x, out.dtype), convert(y, out.dtype), out)
    else:
        product = promoted(x.dtype, y.dtype)
        add(steps, convert(x, product) * convert(y, product), out)


def truth(combine: np.ufunc, steps: int, x: Values, out: Values) -> None:
    combine.reduceat(convert(x, out.dtype), _starts(x, steps), out=out)


def extreme(which: str, steps: int, x: Values, out: Values) -> None:
    """The "min" or "max"."""
    if out.dtype.kind == "f":
        loops.run(f"{which}s", x.size, np.uintp(steps), x, out)
    else:
        (np.minimum if which == "min" else np.maximum).reduceat(x, _starts(x, steps), out=out)
