"""BLAS's modes, and its ways of storing a matrix."""

from __future__ import annotations

from fakecuda._math import DType, Operand, Values, matrix, vector
from fakecuda._math.library import BadArgument
from fakecuda._runtime import invalid_value

# The letters are Fortran's, in the order of cuBLAS's enums.
_MODES = {"trans": "NTC", "uplo": "LU", "diag": "NU", "side": "LR"}


def mode(name: str, value: int) -> str:
    letters = _MODES[name.rstrip("ab")]
    if not 0 <= value < len(letters):
        raise BadArgument(name, f"{name} cannot be {int(value)}")
    return letters[value]


def applied(operation: str, values: Values) -> Values:
    """To each matrix of a batch."""
    if operation == "N":
        return values
    return (values.conj() if operation == "C" and values.dtype.kind == "c" else values).swapaxes(-1, -2)


def transposed(name: str, address: int, dtype: DType, operation: str, rows: int, columns: int, ld: int) -> Operand:
    """The matrix as it is stored, which has these dimensions after the operation."""
    return matrix(name, address, dtype, *((rows, columns) if operation == "N" else (columns, rows)), ld)


def triangle(name: str, address: int, dtype: DType, uplo: int, n: int, ld: int, diag: int = 0) -> Operand:
    return matrix(name, address, dtype, n, n, ld).triangle(mode("uplo", uplo) == "L", mode("diag", diag) == "N")


def band(address: int, dtype: DType, m: int, n: int, below: int, above: int, ld: int) -> Operand:
    """Each column is shifted so that the diagonal is in row `above`, and the corners are unused."""
    if min(m, below, above) < 0:
        raise invalid_value(f"A cannot have {m} rows, and {below} and {above} diagonals beside the main one")
    stored = matrix("A", address, dtype, below + above + 1, n, ld)
    return stored._replace(rows_in_use=lambda column: (above - column, above + m - column))


def half_band(address: int, dtype: DType, uplo: int, n: int, k: int, ld: int, diag: int = 0) -> Operand:
    is_lower = mode("uplo", uplo) == "L"
    stored = band(address, dtype, n, n, *((k, 0) if is_lower else (0, k)), ld)
    if mode("diag", diag) == "N":
        return stored
    return stored._replace(rows_in_use=lambda column: (1, n - column) if is_lower else (k - column, k))


def packed(name: str, address: int, dtype: DType, n: int) -> Operand:
    return vector(name, address, dtype, n * (n + 1) // 2 if n >= 0 else n)


def strided(name: str, address: int, dtype: DType, n: int, increment: int) -> Operand:
    """A vector of level 2."""
    if not increment:
        raise BadArgument(f"inc{name}", f"inc{name} is 0")
    return vector(name, address, dtype, n, increment)
