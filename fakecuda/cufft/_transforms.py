"""What a plan computes, and where the elements are."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from fakecuda._math import DType, Failure, Operand, real_dtype
from fakecuda._runtime import invalid_value
from fakecuda.cufft._library import Status

FORWARD, INVERSE = -1, 1


class Layout(NamedTuple):
    """cuFFT's advanced layout of one side, in elements."""

    embed: Sequence[int]
    stride: int
    distance: int

    def check(self, side: str) -> None:
        if self.stride <= 0 or self.distance <= 0:
            raise invalid_value(f"{side}stride is {self.stride} and {side}dist {self.distance}; both must be positive")
        if min(self.embed[1:], default=0) < 0:
            raise Failure(Status.CUFFT_INVALID_SIZE, f"{side}nembed is {list(self.embed)}")

    def strides(self) -> tuple[int, ...]:
        """With the batch's first."""
        return (self.distance, *(self.stride * math.prod(self.embed[axis + 1 :]) for axis in range(len(self.embed))))


class Transform(NamedTuple):
    lengths: tuple[int, ...]
    batch: int
    input_type: DType
    output_type: DType
    layouts: tuple[Layout, Layout] | None = None

    def checked(self) -> Transform:
        if len(self.lengths) > 1 and self.lengths[-1] <= 0 and not self.layouts:  # cuFFT takes it for a lower rank
            return self._replace(lengths=self.lengths[:-1]).checked()
        if min(self.batch, *self.lengths) <= 0:
            raise Failure(Status.CUFFT_INVALID_SIZE, f"the lengths are {list(self.lengths)} and the batch {self.batch}")
        for layout, side in zip(self.layouts or (), "io", strict=False):
            layout.check(side)
        if self.is_half and not all(map(_is_power_of_two, self.lengths)):
            detail = f"the lengths are {list(self.lengths)}, and half precision needs powers of two"
            raise Failure(Status.CUFFT_NOT_SUPPORTED, detail)
        return self

    @property
    def complex_type(self) -> DType:
        return self.output_type if _is_real(self.input_type) else self.input_type

    @property
    def is_half(self) -> bool:
        return self.complex_type.itemsize == 4

    @property
    def direction(self) -> int | None:
        """None if it is complex on both sides, and so goes either way."""
        return FORWARD if _is_real(self.input_type) else INVERSE if _is_real(self.output_type) else None

    @property
    def spectrum(self) -> tuple[int, ...]:
        """The shape of the complex side."""
        return (*self.lengths[:-1], self.lengths[-1] // 2 + 1) if self.direction else self.lengths

    @property
    def overwrites_input(self) -> bool:
        """A GPU transforms all but the last axis of a half spectrum where it lies."""
        return self.direction == INVERSE and sum(length > 1 for length in self.lengths) > 1

    @property
    def work_size(self) -> int:
        kind = self.direction is None, self.complex_type.itemsize == 16
        if all(length <= _longest_in_one_pass(_is_power_of_two(length), *kind) for length in self.lengths):
            return 0
        return self.batch * math.prod(self.spectrum) * self.complex_type.itemsize

    def operands(self, idata: int, odata: int) -> list[Operand]:
        operands = []
        for side, (name, address) in enumerate({"idata": idata, "odata": odata}.items()):
            dtype = self.output_type if side else self.input_type
            shape = embed = self.lengths if _is_real(dtype) else self.spectrum
            if _is_real(dtype) and idata == odata:  # each row has room for its spectrum
                embed = (*shape[:-1], 2 * self.spectrum[-1])
            layout = self.layouts[side] if self.layouts else Layout(embed, 1, math.prod(embed))
            if address % (alignment := self.complex_type.itemsize):
                raise invalid_value(f"{name} is not aligned to {alignment} bytes, which real data must be too")
            operands.append(Operand(name, address, dtype, (self.batch, *shape), layout.strides()))
        return operands


def _is_real(dtype: DType) -> bool:
    return bool(real_dtype(dtype) == dtype)


def _longest_in_one_pass(is_power_of_two: bool, is_complex: bool, is_double: bool) -> int:
    """An H100 needs no work area for an axis of up to this length, and has no simple rule for longer ones."""
    if is_power_of_two:
        return 4096 if is_double and not is_complex else 16384
    return 2048 if is_complex else 127


def _is_power_of_two(length: int) -> bool:
    return not length & (length - 1)
