"""Loads, stores, atomics and fences, with their place in PTX's memory model."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum, IntEnum, auto

from fakecuda._ptx.ir.operations import Op
from fakecuda._ptx.machine import Entry, Space
from fakecuda._ptx.registers import Register


class Order(IntEnum):
    """Those from RELAXED on are strong: they may race with each other."""

    WEAK = 0
    VOLATILE = 1
    RELAXED = 2
    ACQUIRE = 3
    RELEASE = 4
    ACQ_REL = 5
    SC = 6


class Scope(IntEnum):
    """The threads towards which an order holds."""

    THREAD = 0  # of a weak access
    CTA = 1
    CLUSTER = 2
    GPU = 3
    SYS = 4


class AccessKind(Enum):
    """What an access is part of."""

    DATA = auto()  # ld, st, atom or red
    CONSTANT = auto()  # ld.const
    STACK = auto()  # parameters, and registers that are saved around a call
    MATRIX = auto()
    SURFACE = auto()
    MBARRIER = auto()


class Caching(Enum):
    DEFAULT = auto()
    HINTED = auto()  # in a way that changes no result
    BYPASS_L1 = auto()  # .cg or .cv


class AtomicOperation(Enum):
    ADD = "add"
    MIN = "min"
    MAX = "max"
    AND = "and"
    OR = "or"
    XOR = "xor"
    INC = "inc"
    DEC = "dec"
    EXCH = "exch"
    CAS = "cas"
    MBARRIER = "mbarrier"


@dataclass(eq=False, repr=False)
class Access(Op):
    """Of consecutive elements at `address + offset`. Shared and local addresses have 32 bits."""

    kind: AccessKind
    space: Space
    offset: int
    size: int  # the bytes of one element
    order: Order = Order.WEAK
    scope: Scope = Scope.THREAD
    # From the interpreter's fold-indices pass: `index` times this is added too. It is negative if the index is signed.
    scale: int = field(default=0, kw_only=True)

    @property
    def address(self) -> Register:
        return self.sources[0]

    @address.setter
    def address(self, register: Register) -> None:
        self.sources[0] = register

    @property
    def index(self) -> Register | None:
        return self.sources[-1] if self.scale else None

    @property
    def values(self) -> list[Register]:
        """What it stores, or combines with memory."""
        return self.sources[1 : -1 if self.scale else None]

    @property
    def width(self) -> int:
        """The bytes of all the elements."""
        return self.size

    @property
    def is_strong(self) -> bool:
        return self.order >= Order.RELAXED


@dataclass(eq=False, repr=False, kw_only=True)
class Load(Access):
    """Has a result for each element."""

    is_signed: bool = False
    caching: Caching = Caching.DEFAULT
    stride: int = 0  # from the interpreter's merge-loads pass: the bytes between elements that are not one vector
    aliased: int = 0  # from its alias-loads pass: a bit for each result whose readers may read memory itself
    signature = "(r{1,8}|l{1,4})=[rl]r?"

    @property
    def width(self) -> int:
        return self.size * len(self.results)

    @property
    def observes(self) -> bool:
        return self.order is not Order.WEAK or self.caching is Caching.BYPASS_L1


class Store(Access):
    """Has a value for each element."""

    signature = "=[rl](r{1,8}|l{1,2})r?"

    @property
    def width(self) -> int:
        return self.size * len(self.values)


@dataclass(eq=False, repr=False, kw_only=True)
class Atomic(Access):
    """Of one element. It has no result if the old value is unused; one of 16 bytes has two registers for each value."""

    operation: AtomicOperation
    entry: Entry | None  # how the old value and the operands combine; None for 16 bytes
    alignment: int  # the first element of a vector checks that of the whole
    vector_length: int = 1  # of the instruction, which has an operation for each element
    signature = "(r?|l{0,2})=[rl](r{1,2}|l{1,4})r?"

    @property
    def is_128_bit(self) -> bool:
        return self.size == 16

    @property
    def observes(self) -> bool:
        return self.kind in (AccessKind.DATA, AccessKind.MBARRIER)


@dataclass(eq=False, repr=False)
class Fence(Op):
    """An access that acquires has one after it, and one that releases has one before it, with the access's order."""

    order: Order
    scope: Scope
