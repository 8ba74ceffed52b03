"""The address spaces and the faults of the emulated device: what the executor needs to know with no decoder loaded."""

from __future__ import annotations

from enum import Enum, IntEnum
from typing import NamedTuple

# Generic addresses of shared and local memory lie in windows of 4 GB. All other addresses are the host's.
SHARED_WINDOW = 0x9000_0000_0000
LOCAL_WINDOW = 0x9001_0000_0000
ARRAY_BITS = 22  # the checker numbers shared and local arrays in the bits of their addresses above these
RANK_SHIFT = 27  # in a kernel that can reach its cluster's shared memory, an address has its block's rank from here up
RESERVED_SHARED_BYTES = 1024  # the system's, at the start of each block's shared memory
KERNEL_FRAME = 128  # a local address above zero: a GPU lets an index run a little below an array


class Entry(NamedTuple):
    """An instruction of the lane table."""

    name: str
    number: int
    result: str
    sources: tuple[str, ...]


class Space(IntEnum):
    GENERIC = 0
    GLOBAL = 1  # constants and kernel parameters too
    SHARED = 2
    LOCAL = 3


class Fault(IntEnum):
    """Why a kernel was stopped."""

    ILLEGAL_ADDRESS = 1
    MISALIGNED_ADDRESS = 2
    ASSERT = 3
    TRAP = 4
    ILLEGAL_INSTRUCTION = 5
    INVALID_ADDRESS_SPACE = 6
    INVALID_PC = 7
    STACK_OVERFLOW = 8
    DEADLOCK = 9
    OUT_OF_MEMORY = 10


class Cause(Enum):
    """What a `Fail` operation reports: the fault, and the words for it."""

    TRAP = Fault.TRAP, "a trap"
    BAD_CALLEE = Fault.INVALID_PC, "a call through a pointer to no function of this type"
    SURPLUS_ARRIVAL = Fault.TRAP, "more arrivals at an mbarrier than it was waiting for"
    NOT_COOPERATIVE = Fault.TRAP, "a grid's barrier in a launch that is not cooperative"
    REMOTE_SOURCE = Fault.ILLEGAL_INSTRUCTION, "a bulk copy from another block's shared memory"
    REMOTE_MBARRIER = Fault.ILLEGAL_INSTRUCTION, "mbarrier.init or a wait on another block's mbarrier"
    REMOTE_WIDE_ATOMIC = (
        Fault.ILLEGAL_INSTRUCTION,
        "a 64-bit atomic min, max, and, or or xor on another block's shared memory (an H100 loses such updates)",
    )
    MISALIGNED_PREFETCH = Fault.MISALIGNED_ADDRESS, "a bulk prefetch that does not start at a multiple of 16 bytes"
