"""An operator's call in a stream's queue or in a graph. Like a kernel's launch, it keeps no CUDA tensor alive."""

from __future__ import annotations

import torch

from fakecuda._clients.pytorch import generators, kernels, views
from fakecuda._clients.pytorch.operators import Arguments, Operator
from fakecuda._runtime import Code, CudaError
from fakecuda._runtime.streams.library_calls import LibraryCall, Use


class QueuedCall(LibraryCall):
    def __init__(
        self,
        operator: Operator,
        on_host: Arguments,
        targets: list[torch.Tensor],
        uses: list[Use],
        source: torch.Generator | None,
    ) -> None:
        super().__init__(operator.name, self._compute, uses)
        self._operator, self._on_host, self._targets, self._source = operator, on_host, targets, source

    def draw(self) -> QueuedCall:
        if self._operator.is_random:
            self._on_host = self._on_host | {"generator": generators.draw_from(self._source)}
        return self

    def __copy__(self) -> QueuedCall:
        """For a launch of its graph, in which a random operator draws new numbers."""
        return QueuedCall(self._operator, self._on_host, self._targets, self.uses, self._source).draw()

    def _compute(self) -> None:
        with views.no_torch_function(), views.plain_dispatch():
            try:
                kernels.run_into(self._operator, self._on_host, self._targets)
            except kernels.FAILURES as error:
                raise assertion(error) from None


def assertion(error: Exception) -> CudaError:
    return CudaError(Code.ASSERT, str(error).partition("\n")[0])
