"""CPU kernels for the operators that PyTorch has only for a GPU, by their overloads' names.

Each takes its schema's arguments in order, and a random one also a `generator`.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from fakecuda._clients.pytorch.stand_ins import algebra, attention, layers

STAND_INS: dict[str, Callable[..., Any]] = {
    "_cudnn_attention_backward": attention.cudnn_backward,
    "_cudnn_attention_forward": attention.cudnn_forward,
    "_efficient_attention_backward": attention.efficient_backward,
    "_efficient_attention_forward": attention.efficient_forward,
    "_flash_attention_backward": attention.flash_backward,
    "_flash_attention_forward": attention.flash_forward,
    "_fused_dropout": layers.fused_dropout,
    "_fused_rms_norm_backward": layers.rms_norm_backward,
    "_linalg_svd": algebra.singular_values,
    "_log_softmax_backward_data": layers.log_softmax_backward,
    "_masked_scale": layers.masked_scale,
    "_softmax_backward_data": layers.softmax_backward,
    "_thnn_fused_gru_cell": layers.gru_cell,
    "_thnn_fused_gru_cell_backward": layers.gru_cell_backward,
    "_thnn_fused_lstm_cell": layers.lstm_cell,
    "_thnn_fused_lstm_cell_backward_impl": layers.lstm_cell_backward,
    "addmm.dtype": algebra.add_product,
    "addmm.dtype_out": algebra.add_product,
    "baddbmm.dtype": algebra.add_product,
    "baddbmm.dtype_out": algebra.add_product,
    "bmm.dtype": algebra.product,
    "bmm.dtype_out": algebra.product,
    "histc": layers.histogram,
    "mm.dtype": algebra.product,
    "mm.dtype_out": algebra.product,
    "native_dropout": layers.dropout,
}
