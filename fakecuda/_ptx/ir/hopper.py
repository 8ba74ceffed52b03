"""The operations of wgmma, setmaxnreg and tensor maps."""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum

from fakecuda._ptx.ir.asynchrony import AsyncOp
from fakecuda._ptx.ir.matrices import MatrixElement
from fakecuda._ptx.ir.operations import Op
from fakecuda._ptx.registers import Register

WARPGROUP_THREADS = 128
MOST_AWAITED = 256  # registers: more than a GPU's thread has


@dataclass(eq=False, repr=False, kw_only=True)
class WarpgroupProduct(AsyncOp):
    """Starts D = A x B + C.

    The sources are B's descriptor, whether C is added, the sparsity metadata, A's descriptor or registers, and C.
    """

    a_type: MatrixElement
    b_type: MatrixElement
    accumulator: MatrixElement
    selector: int | None  # of the lanes that hold the metadata; None if A is dense
    negates: bool
    saturates: bool
    transposes_a: bool
    transposes_b: bool
    number: int = 0  # from the await-products pass
    signature = "r{2,128}=lpr(l|rrrr)r{2,128}"

    @property
    def a_is_shared(self) -> bool:
        return self.sources[3].bits == 64

    @property
    def factors(self) -> list[Register]:
        """All sources but C."""
        return self.sources[: -len(self.results)]


@dataclass(eq=False, repr=False)
class AwaitProducts(Op):
    """Waits for all groups of products but the latest.

    The await-products pass gives it the sums that may be unfinished, as results and as sources. For each a constant
    follows, with a byte for each of its halves: which of the thread's elements of D that is a part of.
    """

    unfinished: int
    commits: bool = False  # first
    signature = f"r{{0,{MOST_AWAITED}}}=(rr)*"


@dataclass(eq=False, repr=False)
class DisturbProduct(Op):
    """The sums of the product with this number are about to be read. They become NaN if it is unfinished."""

    number: int


@dataclass(eq=False, repr=False)
class ResizeRegisters(Op):
    """Gives whether the block had the registers for it."""

    gain: int  # for each thread, since the kernel's start
    is_increase: bool
    signature = "p="

    @property
    def observes(self) -> bool:
        return True


class TensorAction(IntEnum):
    LOAD = 0
    STORE = 1
    REDUCE = 2
    PREFETCH = 3


@dataclass(eq=False, repr=False, kw_only=True)
class TensorCopy(AsyncOp):
    """Starts a copy between a tensor and shared memory.

    The sources are the map's address, the shared address, the mbarrier, a multicast's bit for each block, five
    coordinates and three im2col offsets. A reduction then has, for each data type, the number of its entry in the lane
    table plus one, or zero.
    """

    action: TensorAction
    rank: int
    is_im2col: bool
    is_multicast: bool
    signature = "=lr{11}(r{13})?"

    @property
    def writes_global(self) -> bool:
        return self.action in (TensorAction.STORE, TensorAction.REDUCE)


class FetchTensorMap(Op):
    """The block keeps the map at an address as it is now."""

    signature = "=l"


class AcquireTensorMap(Op):
    """The block forgets what it has kept of the map at an address."""

    signature = "=l"
