"""NCCL holds only machine code, so PyTorch is led to the paths that it takes in a build without it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch

from fakecuda._clients import import_hook


def avoid_nccl() -> None:
    torch._C._broadcast = _broadcast
    torch._C._broadcast_coalesced = _broadcast_coalesced
    torch._C._broadcast_out = lambda tensor, outs: [out.copy_(tensor, non_blocking=True) for out in outs]
    import_hook.after_import("torch.cuda.nccl", lambda nccl: setattr(nccl, "is_available", lambda tensors: False))
    import_hook.after_import("torch.distributed.distributed_c10d", _prefer_gloo)


def _broadcast(tensor: torch.Tensor, devices: Sequence[int]) -> list[torch.Tensor]:
    return [tensor.to(torch.device("cuda", device), non_blocking=True) for device in devices]


def _broadcast_coalesced(tensors: Sequence[torch.Tensor], devices: Sequence[int], _: int) -> list[list[torch.Tensor]]:
    if any(tensor.get_device() != devices[0] for tensor in tensors):
        raise RuntimeError(f"All tensors must be on devices[0]: {devices[0]}")
    return [list(tensors), *([_broadcast(tensor.detach(), [each])[0] for tensor in tensors] for each in devices[1:])]


def _prefer_gloo(groups: Any) -> None:
    groups._NCCL_AVAILABLE = False
    groups.Backend.default_device_backend_map["cuda"] = "gloo"
