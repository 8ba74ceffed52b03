"""CUDA's kernels compute 16-bit floats in float32 and round once. Many of the CPU's round at every step."""

from __future__ import annotations

import functools
import re
from typing import Any

import torch

from fakecuda._clients.pytorch.operators import Arguments, Operator, map_tensors, names, tensors_in

_WIDER = {torch.float16: torch.float32, torch.bfloat16: torch.float32, torch.complex32: torch.complex64}
# The operators that accumulate. Those that only move or compare values are exact as they are.
_ACCUMULATING = re.compile(
    r"(nan)?sum|mean|prod|(_log)?cum(sum|prod|sumexp)|(std|var)(_mean)?|v?dot|trace|addr|addmv|(add|badd|addb|b)?mm"
    r"|_addmm_activation|linalg_(cross|vector_norm|matrix_exp)|(re)?norm|embedding_dense_backward|col2im|glu.*|_fft_.*"
    r"|.*(softmax|_loss|cross_entropy|avg_pool|pool.*_backward|pad.d_backward|unfold_backward|grid_sampler|conv[o2_]).*"
    r"|_?upsample_(.*_backward|.*linear.*|bicubic.*)|.*(batch|layer|group|weight|rms)_norm.*|_thnn_.*|rrelu_with_noise"
    r"|_embedding_bag.*|_native_multi_head_attention|_transformer_encoder_layer_fwd"
)
_ROUNDING_SCALARS = names("add div lerp pow rsub sub")  # the CPU would round their numbers first
_EXACT_INTEGERS = range(-256, 257)
# Operators that take float32 beside halves. For each result, the argument whose dtype it has; None is float32.
_RESULTS: dict[str, tuple[str | None, ...]] = {
    **dict.fromkeys(
        names("_batch_norm_with_update _fused_rms_norm _native_batch_norm_legit native_batch_norm native_layer_norm"),
        ("input", None, None, None),
    ),
    **dict.fromkeys(
        names("_fused_rms_norm_backward batch_norm_backward native_batch_norm_backward native_layer_norm_backward"),
        ("input", "weight", "weight"),
    ),
    "_weight_norm_interface": ("v", None),
    "_weight_norm_interface_backward": ("saved_v", "saved_g"),
    "batch_norm_update_stats": (None, None),
}


@functools.cache
def _accumulates(operator: Operator) -> bool:
    return _ACCUMULATING.fullmatch(operator.family) is not None and "out_dtype" not in operator.parameters


def widens(operator: Operator, arguments: Arguments) -> bool:
    if not (_accumulates(operator) or (operator.family in _ROUNDING_SCALARS and _has_fraction(arguments))):
        return False
    return any(tensor.dtype in _WIDER for name in operator.tensors for tensor in tensors_in(arguments.get(name)))


def _has_fraction(arguments: Arguments) -> bool:
    for value in arguments.values():
        if type(value) is float or (type(value) is int and value not in _EXACT_INTEGERS):
            return not arguments.get("rounding_mode")
    return False


def in_float32(operator: Operator, arguments: Arguments) -> Any:
    """For a call that `widens`."""
    tensors = [tensor for name in operator.tensors for tensor in tensors_in(arguments.get(name))]
    dtypes = [*(tensor.dtype for tensor in tensors), *(v for v in arguments.values() if isinstance(v, torch.dtype))]
    reals = {dtype.to_real() for dtype in dtypes if dtype.is_floating_point or dtype.is_complex}
    if arguments.get("half_to_float"):
        return operator.on_cpu(arguments | {"self": arguments["self"].float(), "half_to_float": False})
    sources = _RESULTS.get(operator.family)
    if len(reals) > 1 and (sources is None or arguments.get("input", tensors[0]).dtype not in _WIDER):
        return operator.on_cpu(arguments)  # it promotes them, or refuses as a GPU does
    wide = {name: _widen(value) for name, value in arguments.items()}
    result = operator.on_cpu(wide)
    for name in operator.written:
        for narrow, computed in zip(tensors_in(arguments.get(name)), tensors_in(wide.get(name)), strict=True):
            if computed is not narrow:
                narrow.resize_(computed.shape).copy_(computed)
    if sources is None:
        return map_tensors(functools.partial(_narrow, reals.pop()), result)
    likes = [arguments.get(name) if name else None for name in sources]
    return tuple(
        each if like is None or each is None else _narrow(like.dtype, each)
        for each, like in zip(result, likes, strict=False)
    )


def _widen(value: Any) -> Any:
    if isinstance(value, torch.dtype):
        return _WIDER.get(value, value)
    return map_tensors(lambda tensor: tensor.to(_WIDER.get(tensor.dtype, tensor.dtype)), value)


def _narrow(dtype: torch.dtype, tensor: torch.Tensor) -> torch.Tensor:
    if tensor.dtype == torch.complex64:
        return tensor.to(torch.complex32) if dtype == torch.float16 else tensor
    return tensor.to(dtype) if tensor.dtype == torch.float32 else tensor
