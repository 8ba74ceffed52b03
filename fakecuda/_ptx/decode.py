"""From a kernel's PTX to its records."""

from __future__ import annotations

import gc
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Protocol

from fakecuda._ptx.errors import PtxError
from fakecuda._ptx.interpreter.encoding import Listing, encode
from fakecuda._ptx.interpreter.optimise import optimise_kernel
from fakecuda._ptx.ir import Kernel
from fakecuda._ptx.lowering import lower_kernel
from fakecuda._ptx.module import Module
from fakecuda._ptx.passes.constants import fold_literals
from fakecuda._ptx.passes.contraction import contract
from fakecuda._ptx.passes.frames import build_frames
from fakecuda._ptx.passes.layout import lay_out
from fakecuda._ptx.passes.polling import mark_polling_loops
from fakecuda._ptx.passes.stack_limit import count_stack


class Probes(Protocol):
    """Operations that count, and change nothing. They go in first, so a kernel can be profiled and checked at once."""

    def before_layout(self, kernel: Kernel) -> None:
        """The layout drops the instructions that only jump."""

    def after_layout(self, kernel: Kernel) -> None: ...


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Decoding makes many objects and little garbage, so the collector would take a fifth of its time for nothing."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@_collector_paused()
def decode(
    module: Module,
    name: str,
    addresses: Mapping[str, int],
    *,
    optimise: bool = True,
    instrument: Callable[[Kernel], None] | None = None,
    probes: Probes | None = None,
) -> Listing:
    """`instrument` may add operations to the blocks, once they are in their final order."""
    if name not in module.kernels:
        raise PtxError(f"there is no kernel named {name!r}")
    kernel = lower_kernel(module, module.kernels[name], addresses)
    if probes:
        probes.before_layout(kernel)
    for routine in kernel.routines:
        lay_out(routine)
        fold_literals(routine)
        contract(routine)
    mark_polling_loops(kernel)
    if probes:
        probes.after_layout(kernel)
    if instrument:
        instrument(kernel)
    if optimise:
        optimise_kernel(kernel)
    count_stack(kernel, module.frames)
    build_frames(kernel)
    return encode(kernel)
