"""Sparse, nested and quantized tensors. Their operators that have kernels of their own run on copies on the host."""

from __future__ import annotations

from typing import Any

import torch

from fakecuda._clients.pytorch import rules
from fakecuda._clients.pytorch.operators import Operator, map_tensors, names, tensors_in

_SPARSE = names("""
    _coalesce _sparse_csr_prod _sparse_csr_sum _sparse_log_softmax _sparse_log_softmax_backward_data
    _sparse_mask_projection _sparse_softmax _sparse_softmax_backward_data _sparse_sparse_matmul _sparse_sum_backward
    _to_sparse_bsc _to_sparse_bsr _to_sparse_csc _to_sparse_csr add addmm addmv baddbmm bmm hspmm index_select mm mul
    sparse_mask sparse_sampled_addmm sub triangular_solve
""")
# By dispatch key, the operators that launch a kernel.
WITH_KERNELS = {
    "SparseCUDA": _SPARSE,
    "SparseCsrCUDA": _SPARSE,
    "NestedTensorCUDA": names("""
        _native_multi_head_attention _softmax _transform_bias_rescale_qkv _transformer_encoder_layer_fwd add bmm mul
        native_layer_norm native_layer_norm_backward to_padded_tensor
    """),
    "QuantizedCUDA": names("dequantize fill index_select int_repr masked_fill max min quantized_max_pool2d relu"),
}


def run_on_copies(operator: Operator, positional: tuple[Any, ...], options: dict[str, Any]) -> Any:
    """The copies are work in the current stream, and the host waits for them."""
    arguments = dict(zip(operator.parameters, positional, strict=False), **options)
    operands = [(name, tensor) for name in operator.tensors for tensor in tensors_in(arguments.get(name))]
    device = torch.device("cuda", rules.device_of(operator, operands, arguments))
    on_host = {name: map_tensors(torch.Tensor.cpu, value) for name, value in arguments.items()}
    result = operator.on_cpu(on_host)
    for name in operator.written:
        _replace(arguments[name], on_host[name])
    return operator.returned(map_tensors(lambda tensor: tensor.to(device), operator.new_part(result)), arguments)


def _replace(tensor: torch.Tensor, values: torch.Tensor) -> None:
    if tensor.layout is torch.sparse_coo:
        tensor.sparse_resize_and_clear_(values.shape, values.sparse_dim(), values.dense_dim())
    elif tensor.layout is not torch.strided:
        tensor.resize_as_sparse_(values.to(tensor.device))
    elif not tensor.is_nested and tensor.shape != values.shape:
        tensor.resize_(values.shape)
    tensor.copy_(values.to(tensor.device))
