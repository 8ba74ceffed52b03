"""Runs each configuration of an autotuned kernel on the same input, and compares what they store."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from typing import Any

import torch

# As a part of a tensor's largest result, by an element's bytes. Configurations add in different orders, and a kernel
# with a wide result may still compute in half precision.
_TOLERANCES = {1: 0.25, 2: 0.03}
_WIDE_TOLERANCE = 0.01


class Comparison:
    def __init__(self, kernel_name: str, arguments: dict[str, Any]) -> None:
        self._kernel_name = kernel_name
        self._tensors = {name: tensor for key, value in arguments.items() for name, tensor in _storages(key, value)}
        self._inputs = self._read()
        self._last = self._inputs
        self._first: tuple[object, dict[str, torch.Tensor]] | None = None

    def _read(self) -> dict[str, torch.Tensor]:
        return {name: tensor.to("cpu", copy=True) for name, tensor in self._tensors.items()}

    def run(self, config: object, trial: Callable[[], list[float]]) -> list[float]:
        """The last trial's results stay, as they do on a GPU."""
        self._write(self._inputs, self._last)
        times = trial()
        results = self._read()
        if times[0] == math.inf:  # it does not fit the device
            self._write(self._last, results)
            return times
        self._last = results
        first_config, expected = self._first = self._first or (config, results)
        for name, result in results.items():
            if difference := _difference(self._inputs[name], expected[name], result):
                raise AssertionError(
                    f"fakecuda: two configurations of {self._kernel_name} disagree on `{name}`, and a GPU may choose "
                    f"either: {difference}\n  first:  {first_config}\n  second: {config}"
                )
        return times

    def _write(self, wanted: dict[str, torch.Tensor], present: dict[str, torch.Tensor]) -> None:
        for name, tensor in self._tensors.items():
            if _changes(wanted[name], present[name]).any():
                tensor.copy_(wanted[name])


def _storages(name: str, value: Any) -> Iterator[tuple[str, torch.Tensor]]:
    """All of each tensor's storage, since a kernel gets only a pointer."""
    if isinstance(value, tuple):
        for index, item in enumerate(value):
            yield from _storages(f"{name}[{index}]", item)
    elif isinstance(value, torch.Tensor):
        if value.numel():
            yield name, torch.empty(0, dtype=value.dtype, device=value.device).set_(value.untyped_storage())
    elif isinstance(getattr(value, "base", None), torch.Tensor):  # a descriptor, or `triton.reinterpret`
        yield from _storages(name, value.base)


def _changes(one: torch.Tensor, other: torch.Tensor) -> torch.Tensor:
    return (one.view(torch.uint8) != other.view(torch.uint8)).view(len(one), -1).any(1)


def _difference(start: torch.Tensor, first: torch.Tensor, second: torch.Tensor) -> str | None:
    differs = _changes(first, second)
    if not differs.any():
        return None
    if first.is_floating_point():
        stored = first.double()[_changes(start, first)].nan_to_num(0, 0, 0).abs()
        tolerance = _TOLERANCES.get(first.element_size(), _WIDE_TOLERANCE) * (stored.max() if len(stored) else 0)
        differs &= ~torch.isclose(first.double(), second.double(), rtol=0, atol=float(tolerance), equal_nan=True)
    places = differs.nonzero().flatten()
    if not len(places):
        return None
    at = int(places[0])
    return (
        f"{len(places)} of {len(first)} elements differ, and element {at} is {first[at].item()} or {second[at].item()}"
    )
