"""GPUArray's operators. Which kernel each one uses decides its rounding and its errors, so that follows PyCUDA."""

from __future__ import annotations

import struct
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from fakecuda._shortcuts.c_rules import real_part
from fakecuda.compyte.array import get_common_dtype
from fakecuda.elementwise import _arithmetic, _functions
from fakecuda.gpuarray._base import ArrayBase, require_contiguous

if TYPE_CHECKING:
    from typing_extensions import Self

    from fakecuda.driver import Stream


def _result_for(left: ArrayBase, right: ArrayBase) -> Any:
    """Only a 0-d array is broadcast."""
    if left.shape != right.shape and left.shape and right.shape:
        raise NotImplementedError(f"Broadcasting binary operator with shapes: {left.shape}, {right.shape}.")
    return (right if right.shape and not left.shape else left)._new_like_me(get_common_dtype(left, right))


def _require_shapes(left: ArrayBase, right: ArrayBase, out: ArrayBase) -> None:
    assert out.shape == (left.shape or right.shape) and right.shape in (out.shape, ()), (
        f"operands of shapes {left.shape} and {right.shape} do not give a result of shape {out.shape}"
    )


def _binary(operator: str, left: ArrayBase, right: ArrayBase, out: ArrayBase, over: ArrayBase, stream: Any) -> None:
    operation = _arithmetic.binary_op(left.dtype, right.dtype, out.dtype, operator, not left.shape, not right.shape)
    operation(left, right, out, over=over, stream=stream)


def _comparison(operator: str) -> Callable[[ArrayBase, Any], Any]:
    def compare(self: ArrayBase, other: Any) -> Any:
        """Ones and zeros, not booleans: in the arrays' common dtype, or against a scalar in the array's own."""
        require_contiguous(self)
        if isinstance(other, ArrayBase):
            require_contiguous(other)
            result = _result_for(self, other)
            _binary(operator, self, other, result, self, None)
            return result
        assert np.isscalar(other), f"a GPUArray is compared with a GPUArray or a scalar, not a {type(other).__name__}"
        result = self._new_like_me()
        _arithmetic.scalar_op(self.dtype, np.dtype(type(other)), result.dtype, operator)(self, other, result, over=self)
        return result

    return compare


class Operators(ArrayBase):
    __array_priority__ = 100  # so that NumPy's scalars leave the operation to the reflected methods

    copy: Callable[[], Any]

    def _widened_for(self, other: Any) -> Self:
        return self._new_like_me(get_common_dtype(self, other))

    # Libraries call these five directly.

    def _axpbyz(
        self,
        selffac: Any,
        other: ArrayBase,
        otherfac: Any,
        out: Any,
        add_timer: Any = None,
        stream: Stream | None = None,
    ) -> Any:
        """`out = selffac * self + otherfac * other`."""
        require_contiguous(self, other)
        _require_shapes(self, other, out)
        operation = _arithmetic.axpbyz(self.dtype, other.dtype, out.dtype, not self.shape, not other.shape)
        if add_timer is not None:
            raise struct.error("add_timer does not work in PyCUDA: record an Event before the call and one after it")
        operation(selffac, self, otherfac, other, out, over=out, stream=stream)
        return out

    def _axpbz(self, selffac: Any, other: Any, out: Any, stream: Stream | None = None) -> Any:
        """`out = selffac * self + other`, for a scalar `other`."""
        require_contiguous(self)
        _arithmetic.axpbz(self.dtype, out.dtype)(selffac, self, other, out, over=self, stream=stream)
        return out

    def _elwise_multiply(self, other: ArrayBase, out: Any, stream: Stream | None = None) -> Any:
        require_contiguous(self)
        _require_shapes(self, other, out)
        _binary("*", self, other, out, out, stream)
        return out

    def _div(self, other: ArrayBase, out: Any, stream: Stream | None = None) -> Any:
        require_contiguous(self, other)
        _require_shapes(self, other, out)
        _binary("/", self, other, out, out, stream)
        return out

    def _rdiv_scalar(self, other: Any, out: Any, stream: Stream | None = None) -> Any:
        """`out = other / self`."""
        require_contiguous(self)
        _arithmetic.rdivide(self.dtype, out.dtype)(self, other, out, over=self, stream=stream)
        return out

    def mul_add(
        self,
        selffac: Any,
        other: ArrayBase,
        otherfac: Any,
        add_timer: Any = None,
        stream: Stream | None = None,
        out: ArrayBase | None = None,
    ) -> Any:
        """`selffac * self + otherfac * other`, with no array in between."""
        result = self._widened_for(other) if out is None else out
        return self._axpbyz(selffac, other, otherfac, result, add_timer, stream=stream)

    def _plus(self, sign: int, other: Any) -> Any:
        if isinstance(other, ArrayBase):
            return self._axpbyz(1, other, sign, _result_for(self, other))
        if not np.isscalar(other):
            return NotImplemented
        return self.copy() if other == 0 else self._shifted(sign, other, self._widened_for(other))

    def _shifted(self, sign: int, other: Any, out: Any) -> Any:
        if isinstance(other, ArrayBase):
            return self._axpbyz(1, other, sign, out)
        return self._axpbz(1, other if sign > 0 else -other, out)

    def __add__(self, other: Any) -> Any:
        return self._plus(1, other)

    def __sub__(self, other: Any) -> Any:
        return self._plus(-1, other)

    def __iadd__(self, other: Any) -> Any:
        return self._shifted(1, other, self)

    def __isub__(self, other: Any) -> Any:
        return self._shifted(-1, other, self)

    __radd__ = __add__

    def __rsub__(self, other: Any) -> Any:
        return self._axpbz(-1, other, self._widened_for(other))

    def __pos__(self) -> Self:
        return self

    def __neg__(self) -> Any:
        return self._axpbz(-1, 0, self._new_like_me())

    def __abs__(self) -> Self:
        result = self._new_like_me(real_part(self.dtype)) if self.dtype.kind == "c" else self._new_like_me()
        _functions.unary("abs", self.dtype, result.dtype)(self, result, over=self)
        return result

    def __mul__(self, other: Any) -> Any:
        if isinstance(other, ArrayBase):
            return self._elwise_multiply(other, _result_for(self, other))
        return self._axpbz(other, 0, self._widened_for(other)) if np.isscalar(other) else NotImplemented

    def __rmul__(self, other: Any) -> Any:
        return self._axpbz(other, 0, self._widened_for(other))

    def __imul__(self, other: Any) -> Any:
        return self._elwise_multiply(other, self) if isinstance(other, ArrayBase) else self._axpbz(other, 0, self)

    def __truediv__(self, other: Any) -> Any:
        """Integer arrays divide as in C. Dividing by a scalar multiplies by its reciprocal."""
        if isinstance(other, ArrayBase):
            return self._div(other, _result_for(self, other))
        if not np.isscalar(other):
            return NotImplemented
        divisor: Any = other
        return self.copy() if divisor == 1 else self._axpbz(1 / divisor, 0, self._widened_for(divisor))

    def __rtruediv__(self, other: Any) -> Any:
        return self._rdiv_scalar(other, self._widened_for(other))

    def __itruediv__(self, other: Any) -> Any:
        if isinstance(other, ArrayBase):
            return self._div(other, self)
        return self if other == 1 else self._axpbz(1 / other, 0, self)

    __div__, __rdiv__, __idiv__ = __truediv__, __rtruediv__, __itruediv__

    def _raised(self, exponent: Any, out: Self) -> Self:
        require_contiguous(self)
        is_array = not np.isscalar(exponent)
        if isinstance(exponent, ArrayBase):
            require_contiguous(exponent)
            assert exponent.shape == self.shape, f"exponents of shape {exponent.shape} for bases of shape {self.shape}"
        exponent_dtype = exponent.dtype if is_array else get_common_dtype(self, exponent)
        _arithmetic.power(self.dtype, exponent_dtype, out.dtype, True, is_array)(self, exponent, out, over=self)
        return out

    def __pow__(self, other: Any) -> Self:
        return self._raised(other, self._widened_for(other))

    def __ipow__(self, other: Any) -> Self:
        return self._raised(other, self)

    def __rpow__(self, other: Any) -> Self:
        result, is_array = self._widened_for(other), not np.isscalar(other)
        base = other if is_array else result.dtype.type(other)
        _arithmetic.power(base.dtype, self.dtype, result.dtype, is_array, True)(base, self, result, over=self)
        return result

    __eq__: Any = _comparison("==")
    __ne__: Any = _comparison("!=")
    __lt__ = _comparison("<")
    __le__ = _comparison("<=")
    __gt__ = _comparison(">")
    __ge__ = _comparison(">=")

    def __hash__(self) -> int:
        raise TypeError("GPUArrays are not hashable.")
