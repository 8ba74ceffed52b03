"""What a matmul does to its result before storing it: bias, activations, and their gradients."""

from __future__ import annotations

import enum
from typing import Any

import numpy as np

from fakecuda._math import BFLOAT16, Call, DType, Operand, Values, dtype_of, matrix, vector
from fakecuda._math.elements import FLOAT8_TYPES
from fakecuda._runtime import invalid_value
from fakecuda._runtime.errors import not_supported, unsupported
from fakecuda.cublas._arithmetic import FLOAT
from fakecuda.cublas.lt._library import types


class Step(enum.IntFlag):
    """The bits of `cublasLtEpilogue_t`."""

    RELU = 2
    BIAS = 4
    DRELU = 8
    BGRAD = 16
    GELU = 32
    DGELU = 64
    AUX = 128
    BGRADA = 256
    BGRADB = 512


_SERVED = frozenset(each & ~1 for each in types.cublasLtEpilogue_t)
_GRADIENTS = Step.BGRAD | Step.BGRADA | Step.BGRADB
_MASK_ALIGNMENT = 128  # bits
_SLOPE, _CUBIC = (2 / np.pi) ** 0.5, 0.044715  # of GELU's approximation by tanh


class Epilogue:
    """Checks a descriptor's epilogue against the problem, whose D is a batch of `shape`."""

    def __init__(self, operation: Any, shape: tuple[int, ...], a: DType, d: DType, is_row_major: bool) -> None:
        if operation.epilogue & ~1 not in _SERVED:
            raise invalid_value(f"{operation.epilogue} is not an epilogue")
        self.steps = steps = Step(operation.epilogue & ~1)
        self._operation, self._shape, self._d = operation, shape, d
        self.bias: Operand | None = None
        self.aux: Operand | None = None
        if steps and (d.kind == "c" or d == np.int32 or (d == np.int8 and steps & ~(Step.BIAS | Step.RELU))):
            raise not_supported("the type of D does not allow this epilogue")
        if is_row_major and steps & ~(Step.RELU | Step.GELU):
            raise not_supported("a bias or an auxiliary matrix needs a column-major D")
        if (steps & Step.BGRADA and operation.transa) or (steps & Step.BGRADB and not operation.transb):
            raise not_supported("BGRADA needs an A that is not transposed, and BGRADB a B that is")
        is_float8 = a in FLOAT8_TYPES
        if is_float8 and steps & Step.AUX:
            raise unsupported("an auxiliary matrix in a product of 8-bit floats")
        self._bias_type = BFLOAT16 if is_float8 and d != np.float16 else FLOAT if d == np.int8 else d
        if steps & (Step.BIAS | _GRADIENTS) and operation.bias_data_type >= 0:
            if dtype_of(operation.bias_data_type) not in (self._bias_type, *([np.float16] * is_float8)):
                raise invalid_value("the bias must have the type of D")
            self._bias_type = dtype_of(operation.bias_data_type)
        ld, is_mask = operation.epilogue_aux_ld, steps & (Step.RELU | Step.DRELU)
        if steps & Step.AUX and (ld < shape[1] or (is_mask and ld % _MASK_ALIGNMENT)):
            raise invalid_value(f"the auxiliary leading dimension cannot be {ld}")

    def declare(self, call: Call) -> None:
        operation, steps, (count, m, n) = self._operation, self.steps, self._shape
        if bool(operation.bias_pointer) != bool(steps & (Step.BIAS | _GRADIENTS)):
            raise invalid_value("the bias pointer must be set if the epilogue uses it, and only then")
        activations = Step.RELU | Step.GELU | Step.AUX
        if steps & activations and bool(operation.epilogue_aux_pointer) != bool(steps & Step.AUX):
            raise not_supported("the auxiliary pointer must be set if the epilogue uses it, and only then")
        if steps & (Step.BIAS | _GRADIENTS):
            bias = vector("the bias", operation.bias_pointer, self._bias_type, n if steps & Step.BGRADB else m)
            self.bias = (call.reads if steps & Step.BIAS else call.writes)(
                bias.batched(count, operation.bias_batch_stride)
            )
        if steps & Step.AUX:
            bits = 8 if steps & (Step.RELU | Step.DRELU) else 1  # a ReLU's mask is measured in bits
            dtype, ld = np.dtype(np.uint8) if bits > 1 else self._d, operation.epilogue_aux_ld // bits
            aux = matrix("the auxiliary matrix", operation.epilogue_aux_pointer, dtype, -(-m // bits), n, ld)
            aux = aux.batched(count, operation.epilogue_aux_batch_stride // bits)
            self.aux = (call.reads if steps & (Step.DRELU | Step.DGELU) else call.writes)(aux)

    def apply(self, values: Values, a: Values, b: Values) -> None:
        """In place. `a` and `b` are the factors, after their transposes."""
        steps, bias, aux = self.steps, self.bias, self.aux
        if bias and steps & Step.BIAS:
            values += bias.load()[..., None]
        if steps & Step.RELU:
            if aux:
                aux.store(np.packbits(values >= 0, axis=-2, bitorder="little"))
            np.maximum(values, 0, out=values)
        elif steps & Step.GELU:
            if aux:
                aux.store(values)
            values *= _half_of_one_plus_tanh(values)
        elif aux and steps & Step.DRELU:
            values[np.unpackbits(aux.view(), axis=-2, count=values.shape[-2], bitorder="little") == 0] = 0
        elif aux and steps & Step.DGELU:
            inputs = aux.load()
            gate = _half_of_one_plus_tanh(inputs)
            values *= gate + 2 * gate * (1 - gate) * inputs * _SLOPE * (1 + 3 * _CUBIC * inputs * inputs)
        if bias and steps & _GRADIENTS:
            bias.store(b.sum(-2) if steps & Step.BGRADB else (a if steps & Step.BGRADA else values).sum(-1))


def _half_of_one_plus_tanh(values: Values) -> Values:
    gate: Values = values * values
    gate *= _SLOPE * _CUBIC
    gate += _SLOPE
    gate *= values
    np.tanh(gate, out=gate)
    gate += 1
    gate *= 0.5
    return gate
