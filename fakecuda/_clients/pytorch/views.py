"""CPU tensors on the bytes of CUDA tensors. They keep no tensor alive, so the allocator reuses blocks as on a GPU."""

from __future__ import annotations

import contextlib
import ctypes
import functools
from collections.abc import Iterator
from typing import Any, NamedTuple

import torch

from fakecuda._runtime import Span, find
from fakecuda._runtime.memory import host_access

_Key = torch._C.DispatchKey
CPU = torch.device("cpu")
CPU_KEYS = torch._C.DispatchKeySet(_Key.CPU)
_INCLUDED = torch._C.DispatchKeySet(_Key.BackendSelect)
_EXCLUDED = functools.reduce(
    torch._C.DispatchKeySet.add,
    (_Key.AutogradOther, _Key.AutogradNestedTensor, _Key.ADInplaceOrView, _Key.AutocastCPU, _Key.AutocastCUDA),
    torch._C.DispatchKeySet(_Key.AutogradFunctionality).add(_Key.Python),
)
# Work runs on whichever thread waits for it, which may be under autocast, vmap or a mode.
plain_dispatch = functools.partial(torch._C._ForceDispatchKeyGuard, _INCLUDED, _EXCLUDED)
no_torch_function = torch._C.DisableTorchFunction


@functools.lru_cache(maxsize=4096)
def _storage(address: int, size: int) -> Any:
    """One for all views, since that is how kernels find operands that overlap."""
    return torch._C._construct_storage_from_data_pointer(address, CPU, size)


@functools.lru_cache(maxsize=4096)
def _whole(address: int, size: int, dtype: torch.dtype) -> torch.Tensor:
    return torch.empty(0, dtype=dtype, device=CPU).set_(_storage(address, size), 0, (0,), (1,))


def view_of(tensor: torch.Tensor) -> torch.Tensor:
    """Its storage cannot grow."""
    if tensor._is_zerotensor():  # it has no bytes
        return torch.zeros_like(tensor, device=CPU)
    storage = tensor.untyped_storage()
    whole = _whole(storage.data_ptr(), storage.nbytes(), tensor.dtype)
    view = whole.as_strided(tensor.shape, tensor.stride(), tensor.storage_offset())
    if tensor.is_conj() or tensor.is_neg():
        torch._C._set_conj(view, tensor.is_conj())
        torch._C._set_neg(view, tensor.is_neg())
    return view


def span_of(tensor: torch.Tensor) -> Span:
    width = size = tensor.element_size()
    if tensor.is_contiguous():
        return Span(tensor.data_ptr(), tensor.nbytes)
    axes: list[tuple[int, int]] = []
    for stride, count in sorted(zip(tensor.stride(), tensor.shape, strict=True)):
        if count > 1 and stride:
            if stride * size <= width and not axes:
                width += (count - 1) * stride * size
            else:
                axes.insert(0, (count, stride * size))
    return Span(tensor.data_ptr(), width, tuple(axes))


class Layout(NamedTuple):
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    dtype: torch.dtype

    @classmethod
    def of(cls, tensor: torch.Tensor) -> Layout:
        return cls(tensor.shape, tensor.stride(), tensor.dtype)

    @property
    def extent(self) -> int:
        """In elements."""
        steps = zip(self.shape, self.strides, strict=True)
        return 0 if 0 in self.shape else 1 + sum((count - 1) * stride for count, stride in steps)

    def filled(self, value: int) -> torch.Tensor:
        storage = torch.full((self.extent,), value, dtype=self.dtype, device=CPU)
        return storage.as_strided(self.shape, self.strides)

    def give_to(self, tensor: torch.Tensor) -> None:
        """As an operator resizes its `out`."""
        tensor.resize_(self.extent).as_strided_(self.shape, self.strides)


def is_plain(tensor: torch.Tensor) -> bool:
    """Whether its elements lie in its own storage, as strides say."""
    return tensor.layout is torch.strided and not (tensor.is_quantized or tensor.is_nested)


def on_host(tensor: torch.Tensor) -> torch.Tensor:
    return view_of(tensor) if tensor.is_cuda else tensor


def store(destination: torch.Tensor, values: torch.Tensor) -> None:
    """Into a dense CUDA tensor, on this thread."""
    if values.stride() != destination.stride() or values.is_conj() or values.is_neg():
        values = torch.empty_like(destination, device=CPU).copy_(values)
    ctypes.memmove(destination.data_ptr(), values.data_ptr(), destination.nbytes)


@contextlib.contextmanager
def opened(spans: list[Span]) -> Iterator[None]:
    """Device memory for this thread, and the spans for the kernel's worker threads too."""
    with host_access.device_access(), contextlib.ExitStack() as undo:
        for span in spans:
            if (allocation := find(span.address)) is not None and allocation.is_on_device:
                host_access.open_to_all_threads(span.address, span.extent)
                undo.callback(host_access.close_to_other_threads, span.address, span.extent)
        yield
