"""The three fused attentions: their arguments, and the layouts of their results.

The tensors in which a GPU keeps the state of its dropout hold our seed.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor

from fakecuda._clients.pytorch.stand_ins.attention_math import Attention

_HALVES = (torch.float16, torch.bfloat16)
_FROM_TOP_LEFT, _FROM_BOTTOM_RIGHT = 1, 2
_ROWS_ROUNDED_TO = 32  # in the efficient attention's totals


def _seed(generator: torch.Generator) -> Tensor:
    return torch.randint(2**31, (), generator=generator)


def _like(original: Tensor, values: Tensor) -> Tensor:
    """With the original's order of axes."""
    order = sorted(range(original.dim()), key=lambda axis: -original.stride(axis))
    return torch.empty_permuted(values.shape, order, dtype=original.dtype).copy_(values)


def _check(name: str, tensors: tuple[Tensor, ...], dtypes: tuple[torch.dtype, ...], *unsupported: Any) -> None:
    if tensors[0].dtype not in dtypes or len({tensor.dtype for tensor in tensors}) > 1:
        raise RuntimeError(f"{name} attention needs a query, key and value that all have one of the dtypes {dtypes}")
    if any(tensor.stride(-1) != 1 for tensor in tensors):
        raise RuntimeError(f"{name} attention needs tensors whose last dimension is contiguous")
    if any(option is not None and option is not False for option in unsupported):
        what = "a debug mask, ALiBi slopes, paging or unused keys"
        raise NotImplementedError(f"fakecuda does not implement {name} attention with {what}")


def _sequences(query_starts: Tensor | None, key_starts: Tensor | None) -> Iterator[tuple[Any, Any]]:
    """Indices that make a batch of each sequence in packed queries and keys; or of all, if they are not packed."""
    if query_starts is None or key_starts is None:
        yield ..., ...
        return
    bounds = (itertools.pairwise(starts.tolist()) for starts in (query_starts, key_starts))
    for queries, keys in zip(*bounds, strict=True):
        yield (None, slice(*queries)), (None, slice(*keys))


def _flash(
    tensors: tuple[Tensor, ...], scale: float | None, p: float, seed: int, is_causal: bool, *window: int | None
) -> Attention:
    query, key, value = (tensor.transpose(1, 2) for tensor in tensors)
    attention = Attention(query, key, value, scale, p, seed)
    attention.before, attention.after = (None if side is None or side < 0 else side for side in window)
    attention.after, attention.aligns_ends = 0 if is_causal else attention.after, True
    return attention


def flash_forward(*arguments: Any, generator: torch.Generator) -> tuple[Tensor, ...]:
    query, key, value, query_starts, key_starts, _, _, p, is_causal, debugs, scale, left, right, *others = arguments
    _check("flash", (query, key, value), _HALVES, debugs, *others[:3])
    seed, output = int(_seed(generator)), torch.zeros_like(query)
    totals = torch.zeros(query.shape[:-1], dtype=torch.float32)
    for number, (rows, columns) in enumerate(_sequences(query_starts, key_starts)):
        tensors = query[rows], key[columns], value[columns]
        results = _flash(tensors, scale, p, seed + number, is_causal, left, right).forward()
        output[rows], totals[rows] = (each.transpose(1, 2) for each in results)
    totals = totals.masked_fill(totals == -math.inf, math.inf).mT.contiguous()
    state, unused = torch.tensor([seed, 0], dtype=torch.uint64), torch.tensor(0, dtype=torch.uint64)
    return output, totals, state, unused, query.new_empty(0)


def flash_backward(*arguments: Any) -> tuple[Tensor, ...]:
    gradient, query, key, value, _, _, query_starts, key_starts, _, _, p, is_causal, state, _, scale, *window = (
        arguments
    )
    for_query, for_key, for_value = map(torch.zeros_like, (query, key, value))
    for number, (rows, columns) in enumerate(_sequences(query_starts, key_starts)):
        seed = state.tolist()[0] + number if p else 0
        attention = _flash((query[rows], key[columns], value[columns]), scale, p, seed, is_causal, *window[:2])
        results = attention.backward(gradient[rows].transpose(1, 2))[:3]
        for_query[rows], for_key[columns], for_value[columns] = (each.transpose(1, 2) for each in results)
    return for_query, for_key, for_value


def _efficient(
    tensors: tuple[Tensor, ...], bias: Tensor | None, scale: float | None, p: float, seed: int, mask: int, window: Any
) -> Attention:
    query, key, value = (tensor.transpose(1, 2) for tensor in tensors)
    attention = Attention(query, key, value, scale, p, seed)
    attention.bias, attention.aligns_ends = bias, mask == _FROM_BOTTOM_RIGHT
    attention.before = window - 1 if window else None
    attention.after = 0 if mask in (_FROM_TOP_LEFT, _FROM_BOTTOM_RIGHT) else None
    return attention


def _in_first(index: Any) -> Any:
    """The efficient attention packs its sequences into a batch of one."""
    return index if index is ... else (slice(None), index[1])


def efficient_forward(*arguments: Any, generator: torch.Generator) -> tuple[Any, ...]:
    query, key, value, bias, query_starts, key_starts, most_queries, most_keys, p, mask, *others = arguments
    wants_totals, scale, used_keys, window = others[:4]
    _check("efficient", (query, key, value), (*_HALVES, torch.float32), used_keys)
    if query_starts is None:
        most_queries, most_keys = query.shape[1], key.shape[1]
    seed, output, all_totals = _seed(generator), query.new_zeros(*query.shape[:3], value.shape[3]), []
    length = -(-most_queries // _ROWS_ROUNDED_TO) * _ROWS_ROUNDED_TO
    for number, indices in enumerate(_sequences(query_starts, key_starts)):
        rows, columns = map(_in_first, indices)
        tensors = query[rows], key[columns], value[columns]
        values, totals = _efficient(tensors, bias, scale, p, int(seed) + number, mask, window).forward()
        output[rows] = values.transpose(1, 2)
        all_totals.append(torch.constant_pad_nd(totals, (0, length - totals.shape[2]), math.inf))
    totals = torch.cat(all_totals)[..., : length * wants_totals].contiguous()
    return output, totals, seed, torch.zeros_like(seed), most_queries, most_keys or 0


def efficient_backward(*arguments: Any) -> tuple[Tensor | None, ...]:
    gradient, query, key, value, bias, _, query_starts, key_starts, _, _, _, p, seed, _, mask, *others = arguments
    wants_bias, scale, _, window = others[:4]
    for_query, for_key, for_value = (tensor.new_zeros(tensor.shape) for tensor in (query, key, value))
    for_bias = None
    for number, indices in enumerate(_sequences(query_starts, key_starts)):
        rows, columns = map(_in_first, indices)
        tensors = query[rows], key[columns], value[columns]
        attention = _efficient(tensors, bias, scale, p, int(seed) + number if p else 0, mask, window)
        *results, for_bias = attention.backward(gradient[rows].transpose(1, 2), wants_bias)
        for_query[rows], for_key[columns], for_value[columns] = (each.transpose(1, 2) for each in results)
    return for_query, for_key, for_value, None if for_bias is None else for_bias.to(bias.dtype)


def _cudnn(
    tensors: tuple[Tensor, Tensor, Tensor], bias: Tensor | None, scale: float | None, p: float, seed: int, causal: bool
) -> Attention:
    if tensors[0].dim() != 4:
        raise NotImplementedError("fakecuda does not implement cuDNN's attention on packed sequences")
    attention = Attention(*tensors, scale, p, seed)
    attention.bias, attention.after = (
        bias[:, None] if bias is not None and bias.dim() == 3 else bias,
        0 if causal else None,
    )
    return attention


def cudnn_forward(*arguments: Any, generator: torch.Generator) -> tuple[Any, ...]:
    query, key, value, bias, _, _, _, _, wants_totals, p, is_causal, debugs, scale, *others = arguments
    _check("cuDNN's", (query, key, value), _HALVES, debugs, *others)
    seed = _seed(generator)
    output, totals = _cudnn((query, key, value), bias, scale, p, int(seed), is_causal).forward()
    sizes, state = (query.shape[2], key.shape[2]), (seed, torch.zeros_like(seed))
    return _like(query, output), totals[..., None] if wants_totals else None, None, None, *sizes, *state, None


def cudnn_backward(*arguments: Any) -> tuple[Tensor, ...]:
    gradient, query, key, value, _, _, seed, _, bias, _, _, _, _, p, is_causal, scale = arguments[:16]
    results = _cudnn((query, key, value), bias, scale, p, int(seed) if p else 0, is_causal).backward(gradient)
    return tuple(map(_like, (query, key, value), results[:3]))
