"""Dropout, recurrent cells, and other small parts of networks."""

from __future__ import annotations

import torch
from torch import Tensor


def dropout(values: Tensor, p: float, train: bool | None, *, generator: torch.Generator) -> tuple[Tensor, Tensor]:
    if train is False:
        return values.clone(), torch.ones_like(values, dtype=torch.bool)
    if not values.is_floating_point():
        raise NotImplementedError(f'"fused_dropout" not implemented for {values.dtype}')
    mask = torch.empty_like(values, dtype=torch.bool).bernoulli_(1 - p, generator=generator)
    return masked_scale(values, mask, 0 if p == 1 else 1 / (1 - p)), mask


def fused_dropout(values: Tensor, kept: float, *, generator: torch.Generator) -> tuple[Tensor, Tensor]:
    result, mask = dropout(values, 1 - kept, True, generator=generator)
    return result, mask.to(torch.uint8)


def masked_scale(values: Tensor, mask: Tensor, scale: float) -> Tensor:
    return (values * mask).mul_(scale)


def softmax_backward(gradient: Tensor, output: Tensor, dim: int, input_dtype: torch.dtype) -> Tensor:
    """Only CUDA's takes a half input to a float32 output."""
    return torch._softmax_backward_data(gradient, output, dim, gradient.dtype).to(input_dtype)


def log_softmax_backward(gradient: Tensor, output: Tensor, dim: int, input_dtype: torch.dtype) -> Tensor:
    return torch._log_softmax_backward_data(gradient, output, dim, gradient.dtype).to(input_dtype)


def histogram(values: Tensor, bins: int, least: float, most: float) -> Tensor:
    """Only CUDA's takes integers."""
    return torch.histc(values if values.is_floating_point() else values.double(), bins, least, most).to(values.dtype)


def rms_norm_backward(
    gradient: Tensor, values: Tensor, shape: list[int], rstd: Tensor, weight: Tensor | None, wanted: list[bool]
) -> tuple[Tensor | None, Tensor | None]:
    outer = values.shape[: values.dim() - len(shape)]
    inner = list(range(len(outer), values.dim()))
    rstd = rstd.reshape(*outer, *[1] * len(shape))
    normalized, scaled = values * rstd, gradient if weight is None else gradient * weight
    for_values = (scaled - normalized * (scaled * normalized).mean(inner, keepdim=True)) * rstd
    for_weight = (gradient * normalized).sum_to_size(shape) if wanted[1] and weight is not None else None
    return for_values.contiguous() if wanted[0] else None, for_weight


def _with_bias(gates: Tensor, bias: Tensor | None, state: Tensor, count: int) -> Tensor:
    if gates.shape != (len(state), count * state.shape[1]):
        raise RuntimeError(f"gates of shape {list(gates.shape)} do not fit a state of shape {list(state.shape)}")
    return gates if bias is None else gates + bias


def lstm_cell(
    from_input: Tensor, from_hidden: Tensor, cell: Tensor, input_bias: Tensor | None, hidden_bias: Tensor | None
) -> tuple[Tensor, Tensor, Tensor]:
    gates = _with_bias(from_input, input_bias, cell, 4) + _with_bias(from_hidden, hidden_bias, cell, 4)
    keep_new, keep_old, new, show = gates.tensor_split(4, 1)
    keep_new.sigmoid_(), keep_old.sigmoid_(), new.tanh_(), show.sigmoid_()
    next_cell = keep_old * cell + keep_new * new
    return show * next_cell.tanh(), next_cell, gates


def lstm_cell_backward(
    for_hidden: Tensor | None, for_next: Tensor | None, cell: Tensor, next_cell: Tensor, gates: Tensor, has_bias: bool
) -> tuple[Tensor | None, Tensor | None, Tensor | None]:
    if for_hidden is None and for_next is None:
        return None, None, None
    keep_new, keep_old, new, show = gates.tensor_split(4, 1)
    for_hidden, squashed = torch.zeros_like(cell) if for_hidden is None else for_hidden, next_cell.tanh()
    for_cell = for_hidden * show * (1 - squashed * squashed) + (0 if for_next is None else for_next)
    parts = (
        for_cell * new * keep_new * (1 - keep_new),
        for_cell * cell * keep_old * (1 - keep_old),
        for_cell * keep_new * (1 - new * new),
        for_hidden * squashed * show * (1 - show),
    )
    for_gates = torch.cat(parts, 1)
    return for_gates, for_cell * keep_old, for_gates.sum(0) if has_bias else None


def gru_cell(
    from_input: Tensor, from_hidden: Tensor, hidden: Tensor, input_bias: Tensor | None, hidden_bias: Tensor | None
) -> tuple[Tensor, Tensor]:
    input_reset, input_update, input_new = _with_bias(from_input, input_bias, hidden, 3).tensor_split(3, 1)
    hidden_reset, hidden_update, hidden_new = _with_bias(from_hidden, hidden_bias, hidden, 3).tensor_split(3, 1)
    reset, update = (input_reset + hidden_reset).sigmoid(), (input_update + hidden_update).sigmoid()
    new = (input_new + reset * hidden_new).tanh()
    return new + update * (hidden - new), torch.cat((reset, update, new, hidden, hidden_new), 1)


def gru_cell_backward(gradient: Tensor, workspace: Tensor, has_bias: bool) -> tuple[Tensor | None, ...]:
    reset, update, new, hidden, hidden_new = workspace.tensor_split(5, 1)
    for_new = gradient * (1 - update) * (1 - new * new)
    shared = for_new * hidden_new * reset * (1 - reset), gradient * (hidden - new) * update * (1 - update)
    for_gates = torch.cat((*shared, for_new), 1), torch.cat((*shared, for_new * reset), 1)
    return *for_gates, gradient * update, *(each.sum(0) if has_bias else None for each in for_gates)
