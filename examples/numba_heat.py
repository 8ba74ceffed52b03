"""Heat spreads along a rod, in Numba: every step runs in one cooperative kernel, with a barrier across the grid."""

import numpy as np
from numba import cuda

POINTS, STEPS, THREADS = 4096, 50, 256


@cuda.jit(device=True)
def smoothed(rod: np.ndarray, i: int) -> float:
    return 0.25 * rod[max(i - 1, 0)] + 0.5 * rod[i] + 0.25 * rod[min(i + 1, rod.size - 1)]


@cuda.jit
def spread(rods: np.ndarray, steps: int) -> None:
    i, grid = cuda.grid(1), cuda.cg.this_grid()
    for step in range(steps):
        rods[(step + 1) % 2, i] = smoothed(rods[step % 2], i)
        grid.sync()


rod = np.random.default_rng(0).random(POINTS)
rods = cuda.to_device(np.stack([rod, rod]))
spread[POINTS // THREADS, THREADS](rods, STEPS)

for _ in range(STEPS):
    rod = np.convolve(np.pad(rod, 1, mode="edge"), [0.25, 0.5, 0.25], mode="valid")
np.testing.assert_allclose(rods.copy_to_host()[STEPS % 2], rod)
print(f"numba_heat: {POINTS} points are right after {STEPS} steps")
