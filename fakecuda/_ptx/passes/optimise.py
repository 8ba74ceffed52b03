"""The passes that only make a kernel faster. Its results keep their bits without them."""

from __future__ import annotations

from fakecuda._ptx.ir import Kernel
from fakecuda._ptx.passes.borrowing import borrow_loads
from fakecuda._ptx.passes.cheapening import trust_shift_counts, widen_halves
from fakecuda._ptx.passes.copies import remove_copies
from fakecuda._ptx.passes.folding import fold_indices
from fakecuda._ptx.passes.merging import merge_loads
from fakecuda._ptx.passes.nans import relax_nans
from fakecuda._ptx.passes.narrowing import narrow_addresses
from fakecuda._ptx.passes.pairing import pair_operations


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
        borrow_loads(routine)
