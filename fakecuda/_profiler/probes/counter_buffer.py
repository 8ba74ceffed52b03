"""Where the probes of one launch count."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from fakecuda._profiler.probes.counting import HEADER_BYTES, Field

_HEADER_ROWS = HEADER_BYTES // (8 * Field.FIELDS)


class CounterBuffer:
    def __init__(self, row_count: int) -> None:
        self._row_count = row_count
        self._parts: list[NDArray[np.uint64]] = []

    def __call__(self) -> int:
        """The address of a fresh part, for one resident block."""
        self._parts.append(np.zeros((_HEADER_ROWS + self._row_count, Field.FIELDS), np.uint64))
        return int(self._parts[-1].ctypes.data)

    def rows(self) -> NDArray[np.uint64]:
        total = np.zeros((self._row_count, Field.FIELDS), np.uint64)
        sums, greatest = total[:, : Field.NEGATED_START], total[:, Field.NEGATED_START :]
        for part in self._parts:
            sums += part[_HEADER_ROWS:, : Field.NEGATED_START]
            np.maximum(greatest, part[_HEADER_ROWS:, Field.NEGATED_START :], out=greatest)
        return total
