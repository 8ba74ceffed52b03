"""The tensor cores' operations. Each reads the registers of all lanes, so a `SyncWarp` comes before it."""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum

from fakecuda._ptx.ir.operations import Op


class MatrixElement(IntEnum):
    """As in csrc/matrix.h."""

    F16 = 0
    BF16 = 1
    TF32 = 2
    E4M3 = 3
    E5M2 = 4
    F32 = 5
    S8 = 6
    U8 = 7
    S4 = 8
    U4 = 9
    B1 = 10
    S32 = 11
    F64 = 12


class Rounding(IntEnum):
    """As in csrc/host.h."""

    RN = 0
    RM = 1
    RP = 2
    RZ = 3


class IntegerSum(IntEnum):
    WRAPPING = 0
    SATURATING = 1
    XOR_COUNT = 2


class RowsToTiles(Op):
    """From the row of 16 bytes that each lane loaded to the fragments of ldmatrix."""

    signature = "r{1,4}=rrrr"


class TilesToRows(Op):
    """From the fragments of stmatrix to the row that each lane stores."""

    signature = "rrrr=r{1,4}"


class TransposeTiles(Op):
    """Each as 8 x 8 elements of 16 bits."""

    signature = "r+=r+"


@dataclass(eq=False, repr=False, kw_only=True)
class MatrixProduct(Op):
    """D = A x B + C in the layout of mma. The sources are the fragments of A, B and C, then the sparsity metadata."""

    a_type: MatrixElement
    b_type: MatrixElement
    accumulator: MatrixElement
    a_registers: int
    b_registers: int
    rounding: Rounding  # of doubles
    integer_sum: IntegerSum
    selector: int | None  # of the lanes that hold the metadata; None if A is dense
    signature = "r+=r+|l+=l+r"


@dataclass(eq=False, repr=False, kw_only=True)
class QuadPairProduct(Op):
    """Volta's m8n8k4: four products of halves, each in eight of the lanes."""

    a_by_columns: bool
    b_by_columns: bool
    c_is_f32: bool
    d_is_f32: bool
    signature = "(r{4}|r{8})=rrrr(r{4}|r{8})"
