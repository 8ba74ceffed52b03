import numpy as np
import pytest

from fakecuda._executor.memory.copying import move


@pytest.mark.parametrize("size", [0, 100, (1 << 14) + 77, (1 << 24) + 5])
@pytest.mark.parametrize("distance", [16, -4080, (1 << 25) + 1, (1 << 25) + 300, 1 << 25])
def test_bytes_move_as_with_memmove(size, distance):
    source, target = 4099, 4099 + distance
    memory = np.resize(np.arange(251, dtype=np.uint8), max(source, target) + size + 64)
    expected = memory.copy()
    expected[target : target + size] = memory[source : source + size]
    move(memory.ctypes.data + target, memory.ctypes.data + source, size)
    assert np.array_equal(memory, expected)
