"""What CUDA's kernels refuse and the CPU's accept. Most of the tables come from running both on an H100."""

from __future__ import annotations

import re
import warnings

import torch

from fakecuda._clients.pytorch.operators import Arguments, Operator, names, tensors_in

Operands = list[tuple[str, torch.Tensor]]  # each with its parameter's name

_BINARY = names("""
    __ilshift__ __irshift__ __lshift__ __rshift__ add atan2 bitwise_and bitwise_left_shift bitwise_or
    bitwise_right_shift bitwise_xor copysign div eq floor_divide fmax fmin fmod ge gt heaviside hypot le logical_and
    logical_or logical_xor lt maximum minimum mul ne pow remainder rsub special_xlog1py special_zeta sub where xlogy
""")
# The parameters that may be host tensors with no dimensions. Those operators take any input so, as do polynomials.
_HOST_SCALARS = {
    "_index_put_impl": "values",
    "addcmul": "tensor2",
    "fill": "value",
    "index_fill": "value",
    "lerp": "weight",
    "masked_fill": "value",
    **dict.fromkeys(names("_fused_adagrad _fused_adam _fused_adamw _fused_sgd"), "lr"),
}
_INDEXING = names("_index_put_impl index")
_HOST_TENSORS = names("input_lengths target_lengths philox_seed philox_offset")

_INTEGERS = {torch.uint8, torch.int8, torch.int16, torch.int32, torch.int64, torch.bool}
_HALVES = {torch.float16, torch.bfloat16}
_FLOAT8 = {torch.float8_e4m3fn, torch.float8_e5m2}
_COMPLEX = {torch.complex32, torch.complex64, torch.complex128}
_MISSING_DTYPES = {
    **dict.fromkeys(
        names("""
            _addmm_activation _convolution addbmm addmm addmv avg_pool2d avg_pool2d_backward avg_pool3d
            avg_pool3d_backward baddbmm bmm convolution dot max_pool2d_with_indices max_pool3d_with_indices mm
            mse_loss_backward vdot
        """),
        _INTEGERS | _FLOAT8,
    ),
    "abs": _FLOAT8,
    **dict.fromkeys(names("_upsample_bicubic2d_aa _upsample_bilinear2d_aa"), _INTEGERS),
    **dict.fromkeys(names("upsample_bicubic2d upsample_bilinear2d"), _INTEGERS),
    **dict.fromkeys(names("histc igamma igammac"), _HALVES),
    **dict.fromkeys(names("embedding_dense_backward native_dropout_backward"), _INTEGERS | _COMPLEX),
    **dict.fromkeys(names("index_reduce silu_backward"), _COMPLEX),
    "_embedding_bag_per_sample_weights_backward": {torch.bfloat16},
}
_ONE_DTYPE = names("_convolution convolution native_group_norm native_layer_norm")

_NONDETERMINISTIC = names("""
    _adaptive_avg_pool2d_backward _adaptive_avg_pool3d_backward _ctc_loss_backward _upsample_bicubic2d_aa_backward
    _upsample_bilinear2d_aa_backward adaptive_max_pool2d_backward avg_pool3d_backward fractional_max_pool2d_backward
    fractional_max_pool3d_backward grid_sampler_2d_backward grid_sampler_3d_backward reflection_pad1d_backward
    reflection_pad2d_backward reflection_pad3d_backward upsample_bicubic2d_backward upsample_bilinear2d_backward
    upsample_linear1d_backward upsample_trilinear3d_backward
""")
# On a GPU a kernel of these finds a bad index or probability, and its assertion ends the context.
_ASSERTING = re.compile(
    r"_assert_async|_?embedding.*|_?index.*|bernoulli|binary_cross_entropy|gather|masked_scatter|max_unpool.d"
    r"|multi.*_loss.*|multinomial|nll_loss.*|put|scatter.*|take"
)


def _integer_product(arguments: Arguments) -> str | None:
    rows, sizes = len(arguments["self"]), arguments["mat2"].shape
    return (
        "needs more than 16 rows, and other sizes that are multiples of 8" if rows <= 16 or _any_off(sizes, 8) else None
    )


def _scaled_product(arguments: Arguments) -> str | None:
    left, right = arguments["self"], arguments["mat2"]
    if torch.cuda.get_device_capability(left.device) < (8, 9):
        return "needs a compute capability of 8.9 or more"
    if left.stride(-1) != 1 or right.stride(0) != 1:
        return "multiplies only a row-major matrix by a column-major one"
    if left.dtype == right.dtype == torch.float8_e5m2:
        return "cannot multiply two Float8_e5m2 matrices"
    return "needs a second matrix whose sizes are divisible by 16" if _any_off(right.shape, 16) else None


def _half_transform(arguments: Arguments) -> str | None:
    sizes = [arguments["self"].shape[dim] for dim in arguments["dim"]]
    sizes[-1:] = [arguments["last_dim_size"]] if "last_dim_size" in arguments else sizes[-1:]
    is_refused = arguments["self"].dtype.to_real() == torch.float16 and any(size & (size - 1) for size in sizes)
    return "supports only sizes that are powers of two in half precision" if is_refused else None


def _least_squares(arguments: Arguments) -> str | None:
    return None if arguments.get("driver") in (None, "gels") else "has no `driver` but `gels`"


def _any_off(sizes: tuple[int, ...], multiple: int) -> bool:
    return any(size % multiple for size in sizes)


_OWN_RULES = {
    "linalg_lstsq": _least_squares,
    "_int_mm": _integer_product,
    "_scaled_mm": _scaled_product,
    **dict.fromkeys(names("_fft_c2c _fft_c2r _fft_r2c"), _half_transform),
}
_CHECKED = {*_MISSING_DTYPES, *_ONE_DTYPE, *_NONDETERMINISTIC, *_OWN_RULES}


def device_of(operator: Operator, operands: Operands, arguments: Arguments) -> int:
    """The one that the call runs on."""
    for _, tensor in operands:
        if tensor.is_cuda:
            device = tensor.get_device()
            break
    else:  # a factory
        index = arguments["device"].index
        return int(torch.cuda.current_device() if index is None else index)
    for name, tensor in operands:
        if tensor.get_device() != device and not (tensor.is_cpu and _may_be_on_host(operator, name, tensor)):
            if operator.family in _INDEXING and name == "self":
                where = f"({tensor.device})"
                raise RuntimeError(
                    f"indices should be either on cpu or on the same device as the indexed tensor {where}"
                )
            raise RuntimeError(
                f"Expected all tensors to be on the same device, but found at least two devices, cuda:{device} and "
                f"{tensor.device}! (when checking argument {name} of {operator.name})"
            )
    return int(device)


def _may_be_on_host(operator: Operator, name: str, tensor: torch.Tensor) -> bool:
    family = operator.family
    if name in _HOST_TENSORS or (family in _INDEXING and name == "indices") or (family, name) == ("bernoulli", "p"):
        return True
    takes_any = family in _BINARY or "_polynomial_" in family
    return not tensor.dim() and name not in operator.written and (takes_any or _HOST_SCALARS.get(family) == name)


def check(operator: Operator, operands: Operands, arguments: Arguments) -> None:
    if (family := operator.family) not in _CHECKED:
        return
    first = operands[0][1]
    if family in _OWN_RULES and (problem := _OWN_RULES[family](arguments)):
        raise RuntimeError(f"{family} on CUDA {problem}")
    if first.dtype in _MISSING_DTYPES.get(family, ()) and first.numel():
        raise NotImplementedError(f"\"{family}_cuda\" not implemented for '{_type_name(first.dtype)}'")
    if family in _ONE_DTYPE:
        for _, tensor in operands:
            if tensor.dtype != first.dtype:
                raise RuntimeError(
                    f"expected scalar type {_type_name(first.dtype)} but found {_type_name(tensor.dtype)}"
                )
    if family in _NONDETERMINISTIC and torch.are_deterministic_algorithms_enabled():
        message = (
            f"{family}_cuda does not have a deterministic implementation, but you set "
            "'torch.use_deterministic_algorithms(True)'"
        )
        if not torch.is_deterministic_algorithms_warn_only_enabled():
            raise RuntimeError(message)
        warnings.warn(message, stacklevel=1)


def _type_name(dtype: torch.dtype) -> str:
    return str(torch.empty(0, dtype=dtype, device="cpu").type()).removeprefix("torch.").removesuffix("Tensor")


def waits_for_device(operator: Operator, arguments: Arguments) -> bool:
    """Whether the host needs values from the device before the call can return."""
    if operator.family not in _INDEXING:
        return operator.depends_on_values and arguments.get("output_size") is None
    indices = tensors_in(arguments["indices"])
    if any(index.is_cpu and index.dim() for index in indices):  # their copy waits
        return True
    values = arguments.get("values")
    is_fill = values is not None and values.is_cpu and len(indices) == 1 and not arguments.get("accumulate")
    return _has_mask(arguments) and not is_fill


def _has_mask(arguments: Arguments) -> bool:
    return any(index.dtype in (torch.bool, torch.uint8) for index in tensors_in(arguments.get("indices")))


def asserts(operator: Operator, arguments: Arguments) -> bool:
    return not _has_mask(arguments) and _ASSERTING.fullmatch(operator.family) is not None
