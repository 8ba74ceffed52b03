"""The passes that only make a kernel faster. Its results keep their bits without them."""

from __future__ import annotations

from fakecuda._ptx.interpreter.folding import fold_indices
from fakecuda._ptx.interpreter.load_aliasing import alias_loads
from fakecuda._ptx.interpreter.merging import merge_loads
from fakecuda._ptx.interpreter.nans import relax_nans
from fakecuda._ptx.interpreter.pairing import pair_operations
from fakecuda._ptx.interpreter.strength_reduction import trust_shift_counts, widen_halves
from fakecuda._ptx.ir import Kernel
from fakecuda._ptx.passes.copies import remove_copies
from fakecuda._ptx.passes.narrowing import narrow_addresses


def optimise_kernel(kernel: Kernel) -> None:
    for routine in kernel.routines:
        narrow_addresses(kernel, routine)
        widen_halves(routine)
        remove_copies(routine)
        fold_indices(kernel, routine)
        relax_nans(routine)
        pair_operations(kernel, routine)
        trust_shift_counts(kernel, routine)
        merge_loads(routine)
        alias_loads(routine)
