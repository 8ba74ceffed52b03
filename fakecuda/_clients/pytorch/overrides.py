"""Puts our kernels in the place of PyTorch's own for CUDA."""

from __future__ import annotations

import functools
import warnings
from collections.abc import Callable
from typing import Any

import torch

from fakecuda._abi.c_calls import CFunction
from fakecuda._abi.collector_pause import collector_pause
from fakecuda._clients import import_hook
from fakecuda._clients.pytorch import (
    allocator_lock,
    calls,
    collectives,
    copies,
    exact_tensors,
    extensions,
    other_layouts,
    views,
)
from fakecuda._clients.pytorch.operators import Operator, family_of, has_cpu_kernel, names, overload_named
from fakecuda._clients.pytorch.stand_ins import STAND_INS
from fakecuda._runtime import Computation

_NAMESPACES = ("aten", "quantization", "quantized", "symm_mem")
# These launch no kernel of their own: they allocate, make views, copy through libcudart, or call other operators.
_KEPT = names("""
    _efficientzerotensor _fused_sdp_choice _local_scalar_dense _nested_compute_contiguous_strides_offsets
    _nested_view_from_buffer _reshape_alias _scaled_dot_product_cudnn_attention
    _scaled_dot_product_cudnn_attention_backward _scaled_dot_product_efficient_attention
    _scaled_dot_product_efficient_attention_backward _scaled_dot_product_flash_attention
    _scaled_dot_product_flash_attention_backward _use_cudnn_ctc_loss
    _use_miopen_ctc_loss as_strided empty empty_strided is_set_to record_stream resize_ set_
    unfold view view_as_complex view_as_real
""")
# These have no CUDA kernel, but would choose among cuDNN's.
_COMPOSITES = ("aten::_convolution", "aten::convolution")

_libraries: dict[str, Any] = {}  # the kernels last as long as these


def install() -> None:
    registered = torch._C._dispatch_get_registrations_for_dispatch_key
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # that a kernel is overridden
        for name in (*registered("CUDA"), *_COMPOSITES):
            namespace, _, overload = name.partition("::")
            if namespace in _NAMESPACES and overload.partition(".")[0] not in _KEPT:
                _register(name, "CUDA", _Kernel(name, "CUDA"))
        for key, families in other_layouts.WITH_KERNELS.items():
            for name in registered(key):
                if name.startswith("aten::") and family_of(name) in families:
                    _register(name, key, _Kernel(name, key))
        _register("aten::copy_", "CUDA", copies.copy)
    _keep_from_dynamo(_Kernel.__call__, copies.copy, CFunction.run)
    exact_tensors.lend_tensors()
    _keep_cudnn_off()
    torch._C._cuda_sleep = _sleep
    collectives.avoid_nccl()
    allocator_lock.release_gil_while_waiting()
    import_hook.after_import("torch.utils.cpp_extension", extensions.use_toolkit)


def _register(name: str, dispatch_key: str, kernel: Callable[..., Any]) -> None:
    namespace = name.partition("::")[0]
    if namespace not in _libraries:
        # Unlike torch.library's, it leaves the program free to register its own, and stays through `atexit`.
        _libraries[namespace] = torch._C._dispatch_library("IMPL", namespace, "", __file__, 0)
    _libraries[namespace].impl(name, dispatch_key, kernel, False)


class _Kernel:
    """Most operators are never called, so nothing is looked up until then."""

    def __init__(self, name: str, dispatch_key: str) -> None:
        self._name, self._dispatch_key = name, dispatch_key

    def __call__(self, /, *arguments: Any, **options: Any) -> Any:
        return self._run(arguments, options)

    @functools.cached_property
    def _run(self) -> Callable[[tuple[Any, ...], dict[str, Any]], Any]:
        operator = Operator(overload_named(self._name), STAND_INS)
        if self._dispatch_key != "CUDA":
            return functools.partial(_on_copies, operator)
        if operator.stand_in is None and not has_cpu_kernel(self._name):
            raise NotImplementedError(f"fakecuda does not implement {self._name}, which PyTorch has only for a GPU")
        if operator.family.startswith("_foreach_"):
            return functools.partial(_one_by_one, operator.overload)
        return functools.partial(_as_device_work, operator)


def _one_by_one(overload: Any, arguments: tuple[Any, ...], options: dict[str, Any]) -> Any:
    """The CPU's kernel calls the plain operator for each tensor, as CUDA's does for lists that it cannot fuse."""
    return overload.redispatch(views.CPU_KEYS, *arguments, **options)


def _on_copies(operator: Operator, arguments: tuple[Any, ...], options: dict[str, Any]) -> Any:
    with views.no_torch_function(), views.plain_dispatch():
        return other_layouts.run_on_copies(operator, arguments, options)


def _as_device_work(operator: Operator, arguments: tuple[Any, ...], options: dict[str, Any]) -> Any:
    with collector_pause, views.no_torch_function(), views.plain_dispatch():
        return calls.Call(operator, arguments, options).submit()


def _keep_from_dynamo(*functions: Callable[..., Any]) -> None:
    """It would compile them, and all that they call, when compiled code runs an operator eagerly."""
    frames = torch._C._dynamo.eval_frame
    skip = frames._FrameExecStrategy(frames._FrameAction.SKIP, frames._FrameAction.SKIP)
    for function in functions:
        frames.set_code_exec_strategy(function.__code__, skip)


def _sleep(cycles: int) -> None:
    """Tests call it to keep a stream busy, which queued work does here until something waits for it."""
    calls.current_stream(torch.cuda.current_device()).submit(Computation("sleep", lambda: None))


def _keep_cudnn_off() -> None:
    """Batch norms and recurrent layers then take PyTorch's own paths. Programs often turn it on, so that is ignored."""

    def ignore(is_enabled: bool) -> None:
        pass

    torch._C._set_cudnn_enabled(False)
    torch._C._set_cudnn_enabled = vars(type(torch.backends.cudnn))["enabled"].setter = ignore
