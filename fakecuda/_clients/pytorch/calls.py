"""One call of an operator on CUDA tensors, as work in PyTorch's current stream.

Queued work needs its results allocated first, and only a rehearsal on made-up values tells their shapes. So a call is
queued only where that can show: in a capture, or if the device has other streams. Elsewhere it runs at once, after the
work before it, which is one of the orders that a GPU may choose.
"""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable
from typing import Any

import torch

from fakecuda import _runtime as rt
from fakecuda._clients.pytorch import generators, kernels, rules, views
from fakecuda._clients.pytorch.operators import Arguments, Operator, map_tensors, tensors_in
from fakecuda._clients.pytorch.queued import QueuedCall, assertion
from fakecuda._clients.pytorch.views import Layout, on_host, view_of
from fakecuda._runtime.memory import host_access
from fakecuda._runtime.state import observers, scheduler, state
from fakecuda._runtime.streams.library_calls import LibraryCall, Use
from fakecuda._settings import settings

_ONE_THREAD = 2048  # elements, below which no pointwise kernel or reduction uses worker threads
_PER_THREAD = 2  # the highest of the default streams' handles
_OVERLAP = "single memory location"  # in an error that made-up operands cannot cause, and that the host finds
_DeviceError = getattr(torch, "AcceleratorError", RuntimeError)


class Call:
    def __init__(self, operator: Operator, positional: tuple[Any, ...], options: Arguments) -> None:
        self.operator = operator
        self.arguments = arguments = dict(zip(operator.parameters, positional, strict=False), **options)
        self.operands: rules.Operands = []
        self.size = 0  # of the largest operand
        for name in operator.tensors:
            value = arguments.get(name)
            if isinstance(value, int | float | complex) and not operator.takes_numbers:
                value = arguments[name] = self._as_tensor(value)
                continue
            for tensor in tensors_in(value):
                self.operands.append((name, tensor))
                self.size = max(self.size, tensor.numel())
        self.device = rules.device_of(operator, self.operands, arguments)
        rules.check(operator, self.operands, arguments)
        self.source = generators.source_for(operator, arguments, self.device) if operator.is_random else None

    def _as_tensor(self, number: complex) -> torch.Tensor:
        """PyTorch has wrapped a number as a tensor, which reaches Python as the number again."""
        others = [self.arguments.get(name) for name in self.operator.tensors if name != "condition"]
        other = next(iter(tensors_in(others)), number)
        exact = torch.tensor(number, dtype=_EXACT_DTYPES[type(number)], device=views.CPU)
        return exact.to(torch.result_type(other, number))

    def submit(self) -> Any:
        try:
            stream = current_stream(self.device)
            if rules.waits_for_device(self.operator, self.arguments):
                self._wait()
            elif stream.capture is not None or not _can_run_now(stream):
                arguments = self._on_host()
                if (plan := self._rehearse(arguments, stream)) is not None:
                    return self._queue(stream, plan, arguments)
                scheduler.wait([stream.mark()])
            return self._run_now(stream)
        except rt.CudaError as error:
            raise _DeviceError(f"CUDA error: {error} (in {self.operator.name})") from None

    def _wait(self) -> None:
        """Through PyTorch, which raises the device's errors and has a mode that warns of waits."""
        torch.cuda.current_stream(self.device).synchronize()

    def _on_host(self) -> Arguments:
        arguments = self.arguments.copy()
        for name in self.operator.tensors:
            if name in arguments:
                arguments[name] = map_tensors(on_host, arguments[name])
        if "device" in arguments:
            arguments["device"] = views.CPU
        return arguments

    def _rehearse(self, arguments: Arguments, stream: rt.Stream) -> kernels.Plan | None:
        """Outside a capture, a call that has no plan can still run on its real values, and fail by those."""
        if self.operator.written and stream.capture is None and self._writes_an_input():
            return None  # only the real operands show whether they overlap in a way that is refused
        with contextlib.suppress(*kernels.FAILURES if stream.capture is None else ()):
            if (plan := kernels.rehearse(self.operator, arguments)) is not None or stream.capture is None:
                return plan
            raise NotImplementedError(f"fakecuda cannot capture {self.operator.name}")
        return None

    def _writes_an_input(self) -> bool:
        written = self.operator.written
        storages = [(name in written, tensor.untyped_storage().data_ptr()) for name, tensor in self.operands]
        targets = {address for writes, address in storages if writes and address}
        return any(address in targets for writes, address in storages if not writes)

    def _uses(self, new: Any) -> list[Use]:
        written = self.operator.written
        tensors = [(name, tensor, name in written) for name, tensor in self.operands]
        tensors += [("result", tensor, True) for tensor in tensors_in(new) if views.is_plain(tensor)]
        return [
            Use(name, span, writes, may_be_unwritten=True)
            for name, tensor, writes in tensors
            if tensor.is_cuda and (span := views.span_of(tensor)).address and tensor.numel()
        ]

    def _results(self, result: Any, make: Callable[[Any], torch.Tensor], kind: type) -> tuple[Any, Any]:
        """What the call returns, and the new part of that. `make` gives a CUDA tensor for each `kind` in `result`."""
        new = map_tensors(make, self.operator.new_part(result), kind)
        return self.operator.returned(new, self.arguments), new

    def _allocate(self, layout: Layout) -> torch.Tensor:
        return torch.empty_strided(layout.shape, layout.strides, dtype=layout.dtype, device=_cuda(self.device))

    def _queue(self, stream: rt.Stream, plan: kernels.Plan, arguments: Arguments) -> Any:
        for name, layout in plan.resized.items():
            layout.give_to(self.arguments[name])
            arguments[name] = view_of(self.arguments[name])
        for name, tensor in self.operands:
            if tensor.is_cpu and arguments[name] is tensor:  # a launch takes the value along
                arguments[name] = tensor.clone()
        returned, new = self._results(plan.result, self._allocate, Layout)
        work = QueuedCall(self.operator, arguments, list(map(view_of, tensors_in(new))), self._uses(new), self.source)
        stream.submit(work if stream.capture else work.draw())
        return returned

    def _run_now(self, stream: rt.Stream) -> Any:
        if state.captures:
            stream.refuse_implicit_wait()
        if stream.context.fault is not None:
            self._wait()
        arguments = self._on_host()
        if self.operator.is_random:
            arguments["generator"] = generators.draw_from(self.source)
        try:
            returned, new = self._compute(arguments)
        except kernels.FAILURES as error:
            if _OVERLAP not in str(error) and self._is_asserted():
                stream.context.fail(rt.CudaError(rt.Code.ASSERT, f"{self.operator.name}: {assertion(error).detail}"))
                self._wait()
            raise
        if observers:  # they learn of it afterwards, since only now are its results known
            stream.submit(work := LibraryCall(self.operator.name, lambda: None, self._uses(new)))
            scheduler.wait([work])
        return returned

    def _is_asserted(self) -> bool:
        """Whether a GPU finds the error in a kernel: that is one which other values would not cause."""
        with contextlib.suppress(*kernels.FAILURES):
            return rules.asserts(self.operator, self.arguments) and bool(
                kernels.rehearse(self.operator, self._on_host())
            )
        return False

    def _compute(self, arguments: Arguments) -> tuple[Any, Any]:
        operator = self.operator
        is_planned = self.size >= kernels.LARGE and operator.out_variant is not None
        key = kernels.signature(operator, arguments) if is_planned else None
        if (plan := kernels.plans.get(key)) is not None and not rules.waits_for_device(operator, self.arguments):
            returned, new = self._results(plan.result, self._allocate, Layout)
            with self._device_access(new):
                kernels.run_into(operator, arguments, list(map(view_of, tensors_in(new))))
            return returned, new
        with self._device_access(None):
            result, resized = kernels.run(operator, arguments)
            if is_planned:
                kernels.remember(key, result, resized)
            for name, tensor in resized.items():
                Layout.of(tensor).give_to(self.arguments[name])
                views.store(self.arguments[name], tensor)
            return self._results(result, self._to_device, torch.Tensor)

    def _device_access(self, new: Any) -> contextlib.AbstractContextManager[None]:
        if host_access.has_key() and not self._stays_on_one_thread():
            return views.opened([use.span for use in self._uses(new)])
        return host_access.device_access()

    def _stays_on_one_thread(self) -> bool:
        shapes = {tensor.shape for _, tensor in self.operands if tensor.dim()}
        return self.operator.is_simple_loop and self.size < _ONE_THREAD and len(shapes) <= 1

    def _to_device(self, tensor: torch.Tensor) -> torch.Tensor:
        if not views.is_plain(tensor):
            return tensor.to(_cuda(self.device))
        views.store(copy := torch.empty_like(tensor, device=_cuda(self.device)), tensor)
        return copy


_EXACT_DTYPES = {bool: torch.bool, int: torch.int64, float: torch.float64, complex: torch.complex128}


def _can_run_now(stream: rt.Stream) -> bool:
    """It runs the work before, unless that waits for the host or for another stream."""
    if len(stream.context.streams) > 1 and settings.schedule.name != "eager":
        return False
    if scheduler.busy:
        scheduler.settle([marker := stream.mark()])
        return marker.done
    return True


@functools.cache
def _cuda(index: int) -> torch.device:
    return torch.device("cuda", index)


def current_stream(device: int) -> rt.Stream:
    handle = torch._C._cuda_getCurrentRawStream(device)
    if handle > _PER_THREAD:
        return rt.by_handle(rt.Stream, handle)
    context = rt.implicit_primary_context(state.devices.get(device) or rt.device(device))
    return context.per_thread_stream if handle == _PER_THREAD else context.default_stream
