"""Triton finds no active driver, and its interpreter goes on working."""

from __future__ import annotations

import functools
from typing import Any

from fakecuda._clients import import_hook, libraries


def refuse(reason: str) -> None:
    import_hook.after_import("triton.backends.nvidia.driver", functools.partial(_deactivate, reason))


def _deactivate(reason: str, driver: Any) -> None:
    def is_active() -> bool:
        libraries.say_once(f"{reason}. With TRITON_INTERPRET=1 it runs its kernels on the CPU")
        return False

    driver.CudaDriver.is_active = staticmethod(is_active)
