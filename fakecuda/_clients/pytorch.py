"""PyTorch's own kernels are machine code, so it stays on the CPU."""

from __future__ import annotations

import functools
from typing import Any, NoReturn

from fakecuda._clients import import_hook


def refuse(reason: str) -> None:
    import_hook.after_import("torch", functools.partial(_hide_devices, reason))


def _hide_devices(reason: str, torch: Any) -> None:
    if getattr(getattr(torch, "version", None), "cuda", None) is None:
        return

    def fail() -> NoReturn:
        raise RuntimeError(f"fakecuda: {reason}, so keep its tensors on the CPU")

    torch._C._cuda_init = fail
    torch._C._cuda_getDeviceCount = lambda: 0
    torch.cuda._device_count_nvml = lambda: 0  # it asks NVML through ctypes, where we cannot tell who is calling
