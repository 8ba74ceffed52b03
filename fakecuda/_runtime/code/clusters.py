"""The clusters that a kernel asks for and allows."""

from __future__ import annotations

import functools
import math
import operator
from typing import TYPE_CHECKING

from fakecuda._runtime import output
from fakecuda._runtime.context.features import require_architecture
from fakecuda._runtime.errors import Code, CudaError, invalid_value
from fakecuda._settings import settings

if TYPE_CHECKING:
    from fakecuda._ptx.syntax import Function

Shape = tuple[int, int, int]

NO_CLUSTER: Shape = (0, 0, 0)
_PORTABLE_BLOCKS, _MOST_BLOCKS = 8, 16


def _divides(part: Shape, whole: Shape) -> bool:
    return all(part) and not any(map(operator.mod, whole, part))


def _refusal(detail: str) -> CudaError:
    return CudaError(Code.INVALID_CLUSTER_SIZE, detail)


@functools.cache
def warn_of_small_device(multiprocessors: int) -> None:
    """CUTLASS refuses the grid that it has made itself, so its query is the last call at which we can say why."""
    output.report(
        f"a cluster has more blocks than the device's {multiprocessors} multiprocessors. It runs, but a program that "
        "sizes its grid by their count, as CUTLASS does, fails: choose `--device h100`"
    )


class Clusters:
    is_portable = True
    scheduling_policy = 0

    def __init__(self, function: Function) -> None:
        self._function = function
        self.required = function.cluster_blocks or NO_CLUSTER

    @property
    def most_blocks(self) -> int:
        return _PORTABLE_BLOCKS if self.is_portable else _MOST_BLOCKS

    def require(self, axis: int, blocks: int) -> None:
        if self._function.cluster_blocks and blocks != self.required[axis]:
            raise invalid_value(f"the clusters of {self._function.name} were fixed when it was compiled")
        x, y, z = (blocks if each == axis else size for each, size in enumerate(self.required))
        self.required = x, y, z

    def lack_of_shape(self) -> CudaError:
        return _refusal(f"{self._function.name} is declared with __cluster_dims__(), so its launch must give them")

    def shape_for(
        self, grid: Shape, asked: Shape, preferred: Shape = NO_CLUSTER, *, is_query: bool = False
    ) -> Shape | None:
        """None for a launch without clusters. Hopper checks a preferred shape, and does not use it."""
        name, shape = self._function.name, asked if any(asked) else self.required
        if not any(shape + preferred):
            return None
        require_architecture(settings.device, 90, "clusters")
        if any(self.required) and shape != self.required:
            raise _refusal(f"{name} requires clusters of {self.required}, not {shape}")
        if not _divides(shape, grid):
            raise _refusal(f"clusters of {shape} do not divide the grid {grid}")
        if any(preferred) and not (_divides(preferred, grid) and _divides(shape, preferred)):
            raise _refusal(f"preferred clusters of {preferred} must divide the grid and be a multiple of {shape}")
        blocks, bound = math.prod(shape), self._function.most_cluster_blocks
        if bound and blocks > bound:
            raise _refusal(f"the launch bounds of {name} allow {bound} blocks in a cluster, not {blocks}")
        if blocks > self.most_blocks and (self.is_portable or not is_query):
            hint = f"; NON_PORTABLE_CLUSTER_SIZE_ALLOWED raises that to {_MOST_BLOCKS}" * self.is_portable
            raise _refusal(f"a cluster has at most {self.most_blocks} blocks, not {blocks}{hint}")
        return shape
