"""From a kernel's PTX to its records."""

from __future__ import annotations

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from fakecuda._ptx.errors import PtxError
from fakecuda._ptx.interpreter.encoding import encode
from fakecuda._ptx.interpreter.folding import fold_indices
from fakecuda._ptx.interpreter.listing import Listing
from fakecuda._ptx.interpreter.load_aliasing import alias_loads
from fakecuda._ptx.interpreter.merging import merge_loads
from fakecuda._ptx.interpreter.nans import relax_nans
from fakecuda._ptx.interpreter.pairing import pair_operations
from fakecuda._ptx.interpreter.strength_reduction import trust_shift_counts, widen_halves
from fakecuda._ptx.interpreter.waits import isolate_waits
from fakecuda._ptx.ir import Kernel, Routine
from fakecuda._ptx.lowering import lower_kernel
from fakecuda._ptx.module import Module
from fakecuda._ptx.observing import Probes, is_verifying
from fakecuda._ptx.passes.constants import fold_literals
from fakecuda._ptx.passes.contraction import contract
from fakecuda._ptx.passes.copies import remove_copies
from fakecuda._ptx.passes.frames import build_frames
from fakecuda._ptx.passes.layout import lay_out
from fakecuda._ptx.passes.narrowing import narrow_addresses
from fakecuda._ptx.passes.polling import mark_polling_loops
from fakecuda._ptx.passes.products import await_products
from fakecuda._ptx.passes.stack_limit import count_stack

if TYPE_CHECKING:
    from fakecuda._ptx.verifier import Verifier

Pass = Callable[[Kernel], None]


def _on_routines(transform: Callable[[Routine], None]) -> Pass:
    return _on_routines_of_kernel(lambda _, routine: transform(routine))


def _on_routines_of_kernel(transform: Callable[[Kernel, Routine], None]) -> Pass:
    def run(kernel: Kernel) -> None:
        for routine in kernel.routines:
            transform(kernel, routine)

    return run


_SEMANTICS: dict[str, Pass] = {
    "layout": _on_routines(lay_out),
    "await-products": _on_routines_of_kernel(await_products),
    "fold-literals": _on_routines(fold_literals),
    "contract": _on_routines(contract),
    "mark-polling": mark_polling_loops,
}
# These only make a kernel faster. Its results keep their bits without them.
_OPTIMISATIONS: dict[str, Pass] = {
    "narrow": _on_routines_of_kernel(narrow_addresses),
    "widen-halves": _on_routines(widen_halves),
    "remove-copies": _on_routines(remove_copies),
    "fold-indices": _on_routines_of_kernel(fold_indices),
    "relax-nans": _on_routines(relax_nans),
    "pair": _on_routines_of_kernel(pair_operations),
    "trust-shifts": _on_routines_of_kernel(trust_shift_counts),
    "merge-loads": _on_routines(merge_loads),
    "alias-loads": _on_routines(alias_loads),
}
_PREPARATIONS: dict[str, Pass] = {
    "stack-limit": count_stack,
    "frames": build_frames,
    "isolate-waits": _on_routines(isolate_waits),
}
STEPS = ("lower", *_SEMANTICS, *_OPTIMISATIONS, *_PREPARATIONS, "encode")  # of a kernel that nothing observes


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
    *,
    optimise: bool = True,
    instrument: Pass | None = None,
    probes: Probes | None = None,
    after_step: Callable[[str, Kernel], None] = lambda step, kernel: None,
) -> Listing:
    """`instrument` may add operations to the blocks, once they are in their final order.

    `after_step` sees the kernel after each of `STEPS` but the last, whose result is returned.
    """
    if name not in module.kernels:
        raise PtxError(f"there is no kernel named {name!r}")
    verifier = _verifier()
    kernel = lower_kernel(module, module.kernels[name])
    for step, run in _passes(optimise, instrument, probes):
        run(kernel)
        after_step(step, kernel)
        if verifier:
            verifier.check(step, kernel)
    listing = encode(kernel)
    if verifier:
        verifier.check_listing(listing)
    return listing


def _verifier() -> Verifier | None:
    if not is_verifying():
        return None
    from fakecuda._ptx.verifier import Verifier

    return Verifier()


def _passes(optimise: bool, instrument: Pass | None, probes: Probes | None) -> Iterator[tuple[str, Pass]]:
    yield "lower", lambda kernel: None  # so that its result is seen like the others
    if probes:
        yield "mark-instructions", probes.before_layout
    yield from _SEMANTICS.items()
    if probes:
        yield "insert-probes", probes.after_layout
    if instrument:
        yield "insert-checks", instrument
    if optimise:
        yield from _OPTIMISATIONS.items()
    yield from _PREPARATIONS.items()
