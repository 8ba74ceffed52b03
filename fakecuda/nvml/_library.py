"""NVML as a library of the kit: its statuses and its handles. csrc/nvml/library.py has what the build needs."""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from typing import Any

from fakecuda._abi import Library, Types
from fakecuda._abi.functions import Implementation
from fakecuda._hardware.cards import Card
from fakecuda._runtime import Code, CudaError
from fakecuda._settings import settings

types = Types("fakecuda.nvml")
Status = types.nvmlReturn_t
_FIRST_HANDLE = 0x5E00_0000_0100
_HANDLE_STEP = 0x100
_STATUSES = {
    Code.NOT_INITIALIZED: Status.NVML_ERROR_DRIVER_NOT_LOADED,  # a bad setting
    Code.DEINITIALIZED: Status.NVML_ERROR_UNINITIALIZED,
    Code.INVALID_VALUE: Status.NVML_ERROR_INVALID_ARGUMENT,
    Code.NOT_SUPPORTED: Status.NVML_ERROR_NOT_SUPPORTED,
}


class Failure(CudaError):
    """Callers expect these, so none is explained."""

    def __init__(self, status: int, *outputs: object) -> None:
        super().__init__(Code.UNKNOWN, outputs=outputs)
        self.status = status


class _Nvml(Library):
    users = 0  # calls of nvmlInit that no nvmlShutdown has ended

    def fail(self, function: str, error: CudaError) -> Any:
        if error.code is Code.NOT_SUPPORTED and function.startswith("nvmlDeviceGet"):
            error = CudaError(error.code)  # cards lack sensors too, so monitors ask for all and show N/A
        return super().fail(function, error)


def _status_of(error: CudaError) -> int:
    return error.status if isinstance(error, Failure) else int(_STATUSES.get(error.code, Status.NVML_ERROR_UNKNOWN))


def _check_initialized() -> None:
    if not library.users:
        raise Failure(Status.NVML_ERROR_UNINITIALIZED)


library = _Nvml(
    types,
    status_of=_status_of,
    initialize=_check_initialized,
    without_initializing={
        "nvmlErrorString",
        "nvmlInit",
        "nvmlInit_v2",
        "nvmlInitWithFlags",
        "nvmlSystemGetCudaDriverVersion",
        "nvmlSystemGetCudaDriverVersion_v2",
    },
)
api = library.api


def also(*names: str) -> Callable[[Implementation], Implementation]:
    """As `api`, for a function that serves these names too."""

    def register(implementation: Implementation) -> Implementation:
        library.implementations.update(dict.fromkeys(names, implementation))
        return api(implementation)

    return register


def cards() -> list[Card]:
    return [Card(number, settings.device) for number in range(settings.devices)]


def handle_of(card: Card) -> int:
    return _FIRST_HANDLE + card.number * _HANDLE_STEP


def card_of(handle: int) -> Card:
    for card in cards():
        if handle_of(card) == handle:
            return card
    raise Failure(Status.NVML_ERROR_INVALID_ARGUMENT)


def fitted(text: str, length: int) -> bytes:
    """For the caller's buffer of that length."""
    data = text.encode() + b"\0"
    if len(data) > length:
        raise Failure(Status.NVML_ERROR_INSUFFICIENT_SIZE)
    return data


def check_version(struct: Any, version: int) -> None:
    """The caller says which layout of the struct it has."""
    if struct.version != version << 24 | ctypes.sizeof(struct):
        raise Failure(Status.NVML_ERROR_ARGUMENT_VERSION_MISMATCH)
