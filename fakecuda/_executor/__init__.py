"""Runs decoded kernels: Cython with no GIL, over the SIMD lane loops of csrc/."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from fakecuda._executor.cpu import cpu_level, cpu_levels, use_cpu_level
from fakecuda._executor.launch import Launch
from fakecuda._executor.listing_cache import cached_listing
from fakecuda._executor.memory.address_space import AddressSpace
from fakecuda._executor.memory.heap import Heap
from fakecuda._executor.program import Program
from fakecuda._executor.reports import Fault, FaultKind, Position, Status
from fakecuda._ptx.observing import Probes, is_verifying
from fakecuda._timing import timed

if TYPE_CHECKING:
    from fakecuda._compile import Cache
    from fakecuda._ptx import Module
    from fakecuda._ptx.interpreter.listing import Listing
    from fakecuda._ptx.ir import Kernel

__all__ = [
    "AddressSpace",
    "Fault",
    "FaultKind",
    "Heap",
    "Launch",
    "Position",
    "Probes",
    "Program",
    "Status",
    "cpu_level",
    "cpu_levels",
    "load",
    "use_cpu_level",
]


@timed("decoding")
def load(
    module: Module,
    name: str,
    addresses: Mapping[str, int],
    *,
    optimise: bool = True,
    instrument: Callable[[Kernel], None] | None = None,
    probes: Probes | None = None,
    cache: Cache | None = None,
) -> Program:
    """The kernel `name`. `addresses` says where each global and constant variable of the module is.

    It is decoded only if neither this process nor `cache` has it.
    """

    def decode() -> Listing:
        from fakecuda._ptx.decode import decode

        return decode(module, name, optimise=optimise, instrument=instrument, probes=probes)

    # Checks and probes make tables of their own from the operations, which a listing does not have.
    if instrument or probes or is_verifying():
        return Program(decode(), addresses, optimise)
    return Program(cached_listing(module, name, optimise, cache, decode), addresses, optimise)
