"""`copy_`. Between devices, or to and from the host, PyTorch's own kernel calls cudaMemcpyAsync, with its rules."""

from __future__ import annotations

import torch

from fakecuda._abi.collector_pause import collector_pause
from fakecuda._clients.pytorch import views
from fakecuda._clients.pytorch.calls import Call
from fakecuda._clients.pytorch.operators import Operator

_COPY = torch.ops.aten.copy_.default
_ON_ONE_DEVICE = Operator(_COPY, {})


def copy(destination: torch.Tensor, source: torch.Tensor | complex, non_blocking: bool = False) -> torch.Tensor:
    with collector_pause, views.no_torch_function(), views.plain_dispatch():
        if not isinstance(source, torch.Tensor):
            return destination.fill_(source)
        if source.is_cpu or destination.is_cpu:
            return _by_pytorch(destination, source, non_blocking)
        if source.device != destination.device:
            return _between_devices(destination, source, non_blocking)
        Call(_ON_ONE_DEVICE, (destination, source), {}).submit()
        return destination


def _by_pytorch(destination: torch.Tensor, source: torch.Tensor, non_blocking: bool) -> torch.Tensor:
    _COPY.redispatch(views.CPU_KEYS, destination, source, non_blocking)  # one kernel serves every device
    return destination


def _between_devices(destination: torch.Tensor, source: torch.Tensor, non_blocking: bool) -> torch.Tensor:
    """With peer access it would launch a kernel for anything but a plain copy of bytes."""
    is_plain = (source.shape, source.dtype) == (destination.shape, destination.dtype)
    if is_plain and source.is_contiguous() and destination.is_contiguous():
        return _by_pytorch(destination, source, non_blocking)
    staged = source.new_empty(destination.shape, dtype=destination.dtype).copy_(source)
    return destination.copy_(_by_pytorch(destination.new_empty(destination.shape), staged, non_blocking))
