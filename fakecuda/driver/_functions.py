"""Kernels, and the ways to launch them."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable
from typing import Any

from fakecuda import _runtime
from fakecuda._pvt_struct import packer
from fakecuda._runtime import Code, CudaError, Dim3, observers
from fakecuda._runtime.state import this_thread
from fakecuda.driver._arguments import ArgumentHandler, format_of_types, pack_call
from fakecuda.driver._constants import function_attribute
from fakecuda.driver._contexts import Context, cache_preference
from fakecuda.driver._conversions import Uncopyable, instance, signed, unsigned
from fakecuda.driver._errors import ArgumentError, failure, reported_as, translate
from fakecuda.driver._streams import Event, Stream, runtime_stream


def _dim3(what: str, shape: Any) -> Dim3:
    sizes: tuple[int, ...] = instance(shape, tuple)
    if len(sizes) > 3:
        raise failure("function::launch_kernel", Code.INVALID_HANDLE, f"too many {what} dimensions in kernel launch")
    for size in sizes:
        if type(size) is not int or size >> 32:
            unsigned(size, 32, TypeError)
    x, y, z, *_ = *sizes, 1, 1, 1
    return x, y, z


class Function(Uncopyable):
    """Attributes can be read as lower-case properties: `function.num_regs`."""

    arg_format: str
    texrefs: list[Any]

    def __init__(self, kernel: _runtime.Kernel, module: object) -> None:
        self._runtime = kernel
        self._module = module  # collecting it would unload the kernel
        self._checked_block: Dim3 | None = None
        self._last_shape: tuple[Any, ...] = ((), (), 0, (1, 1, 1), (1, 1, 1), 0)  # as given, and as converted

    def __call__(self, *args: Any, **kwargs: Any) -> float | None:
        """Launch with `block`, and optionally `grid`, `shared`, `stream`, `texrefs` and `time_kernel`."""
        if extra := [name for name in kwargs if name not in _CALL_DEFAULTS]:
            raise ValueError(f"extra keyword arguments: {','.join(extra)}")
        grid, block, shared, stream, texrefs, timed = (_CALL_DEFAULTS | kwargs).values()
        if block is None:
            raise ValueError("must specify block size")
        self._set_block_shape(*block)
        format, packed = pack_call(args)
        for observer in observers:
            observer.passing(self._runtime, format, args)
        handlers = [argument for argument in args if isinstance(argument, ArgumentHandler)]
        for handler in handlers:
            handler.pre_call(stream)
        for texref in texrefs:
            self.param_set_texref(texref)
        if timed and stream is not None:
            raise AssertionError("Can't time the kernel on an asynchronous invocation")
        copies_back = [handler.post_call for handler in handlers if hasattr(handler, "post_call")]

        if timed:
            Context.synchronize()
        start = time.perf_counter()
        self._launch_kernel(grid, block, packed, shared, stream)
        if stream is None and (timed or copies_back):
            Context.synchronize()
        seconds = time.perf_counter() - start
        for copy_back in copies_back:
            copy_back(stream)
        return seconds if timed else None

    def prepare(self, arg_types: Iterable[Any], texrefs: list[Any] | None = None) -> Function:
        self.texrefs = [] if texrefs is None else texrefs
        self.arg_format = format_of_types(arg_types)
        return self

    def prepared_call(self, grid: Any, block: Any, *args: Any, shared_size: int = 0) -> None:
        self._launch_prepared(grid, block, args, shared_size, None)

    def prepared_async_call(
        self, grid: Any, block: Any, stream: Stream | None, *args: Any, shared_size: int = 0
    ) -> None:
        self._launch_prepared(grid, block, args, shared_size, stream)

    def prepared_timed_call(self, grid: Any, block: Any, *args: Any, shared_size: int = 0) -> Callable[[], float]:
        """Returns a function that waits for the kernel and gives its time in seconds."""
        start = Event().record()
        self._launch_kernel(grid, block, self._pack_prepared(args), shared_size, None)
        end = Event().record()
        return lambda: end.synchronize().time_since(start) / 1e3

    def _launch_prepared(
        self, grid: Any, block: Any, args: tuple[Any, ...], shared: int, stream: Stream | None
    ) -> None:
        context = self._runtime.module.context
        if block != self._checked_block or context.error or context not in this_thread.stack[-1:]:
            self._set_block_shape(*instance(block, tuple))
        self._launch_kernel(grid, block, self._pack_prepared(args), shared, stream)

    def _pack_prepared(self, args: tuple[Any, ...]) -> bytes:
        packed = packer(self.arg_format)(*args)
        for texref in self.texrefs:
            self.param_set_texref(texref)
        for observer in observers:
            observer.passing(self._runtime, self.arg_format, args)
        return packed

    def _set_block_shape(self, *block: int) -> None:
        if len(block) != 3:
            raise ArgumentError(f"a block has 3 dimensions, not {len(block)}")
        x, y, z = map(signed, block)
        with reported_as("cuFuncSetBlockShape"):
            context = _runtime.current_context()
            context.check()
            if context is not self._runtime.module.context:
                detail = f"{self._runtime.name} was loaded in a context that is not current in this thread"
                raise CudaError(Code.INVALID_HANDLE, detail)
            if block != self._checked_block:
                self._runtime.check_block((x, y, z))
                self._checked_block = x, y, z

    def _launch_kernel(self, grid: Any, block: Any, packed: bytes, shared: int, stream: Stream | None) -> None:
        kernel, last = self._runtime, self._last_shape
        # By identity, since (2.0, 1) equals (2, 1) and is refused.
        if grid is not last[0] or block is not last[1] or shared is not last[2]:
            converted = _dim3("grid", grid), _dim3("block", block), unsigned(shared, 32)
            last = self._last_shape = grid, block, shared, *converted
        try:
            _runtime.launch(runtime_stream(stream), kernel, last[3], last[4], packed, last[5])
        except CudaError as error:
            raise translate("cuLaunchKernel", error) from None

    def param_set_texref(self, texref: object, /) -> None:
        """The driver ignores this too: a module's texture references are always in use."""
        from fakecuda.driver._textures.references import TextureReference

        instance(texref, TextureReference)

    def get_attribute(self, attr: int, /) -> int:
        with reported_as("cuFuncGetAttribute"):
            self._runtime.module.context.check()
            return self._runtime.attribute(instance(attr, function_attribute))

    def set_attribute(self, attr: int, value: int, /) -> None:
        with reported_as("cuFuncSetAttribute"):
            self._runtime.set_attribute(instance(attr, function_attribute), signed(value))

    def set_cache_config(self, fc: int, /) -> None:
        with reported_as("cuFuncSetCacheConfig"):
            self._runtime.set_cache_config(cache_preference(fc))

    def __getattr__(self, name: str) -> Any:
        if name.upper() not in function_attribute.names:
            hint = ": call prepare() first" if name == "arg_format" else ""
            raise AttributeError(f"'Function' object has no attribute {name!r}{hint}")
        return self.get_attribute(function_attribute.names[name.upper()])


_CALL_DEFAULTS: dict[str, Any] = {
    "grid": (1, 1),
    "block": None,
    "shared": 0,
    "stream": None,
    "texrefs": (),
    "time_kernel": False,
}
