"""Loading and linking modules."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any

from fakecuda import _runtime
from fakecuda._runtime import Code, CudaError, current_context
from fakecuda._runtime.code.images import read_file, read_module_images
from fakecuda.driver._constants import jit_input_type, jit_option
from fakecuda.driver._context_stack import allocating_context
from fakecuda.driver._conversions import Uncopyable, host_span, instance
from fakecuda.driver._errors import failure, reported_as, translate
from fakecuda.driver._functions import Function

if TYPE_CHECKING:
    from fakecuda.driver._textures.references import SurfaceReference, TextureReference

MessageHandler = Callable[[bool, str, str], object]  # success, information, errors
Options = Iterable[tuple[int, int]]

_LOGGED_CODES = (
    Code.INVALID_IMAGE,
    Code.INVALID_PTX,
    Code.NO_BINARY_FOR_GPU,
    Code.NOT_SUPPORTED,
    Code.UNKNOWN,
    Code.UNSUPPORTED_PTX_VERSION,
)


class Module(Uncopyable):
    def __init__(self, module: _runtime.Module) -> None:
        self._runtime = module

    def __del__(self) -> None:
        self._runtime.collect()

    def get_function(self, name: str) -> Function:
        with reported_as("cuModuleGetFunction"):
            return Function(self._runtime.kernel(_name(name)), self)

    def get_global(self, name: str) -> tuple[int, int]:
        """The address and size of a `__device__`, `__constant__` or `__managed__` variable."""
        with reported_as("cuModuleGetGlobal"):
            variable = self._runtime.variable(_name(name))
        return variable.address, variable.size

    def get_texref(self, name: str) -> TextureReference:
        from fakecuda.driver._textures.references import TextureReference

        with reported_as("cuModuleGetTexRef"):
            return TextureReference._in_module(self, self._runtime.reference("texref", _name(name)))

    def get_surfref(self, name: str) -> SurfaceReference:
        from fakecuda.driver._textures.references import SurfaceReference

        with reported_as("cuModuleGetSurfRef"):
            return SurfaceReference._in_module(self, self._runtime.reference("surfref", _name(name)))


def _name(name: str) -> str:
    if not instance(name, str):
        raise _runtime.invalid_value("the name is empty")
    return name


def _contents(buffer: Any) -> bytes:
    return buffer if isinstance(buffer, bytes) else host_span(buffer).view().tobytes()


def _check_options(options: Options) -> None:
    for key, value in options:
        instance(key, jit_option, TypeError)
        instance(value, int, TypeError)


@contextlib.contextmanager
def _logged_as(routine: str, message_handler: MessageHandler | None) -> Iterator[None]:
    """The JIT's log goes to the handler and into the exception's text."""
    try:
        yield
    except CudaError as error:
        if message_handler is not None:
            message_handler(False, "", error.detail)
        if error.code in _LOGGED_CODES:
            raise failure(routine, error.code, error.detail) from None
        raise translate(routine, error, log="") from None


def _load(data: bytes, options: Options = ()) -> Module:
    context = allocating_context()
    return Module(_runtime.Module(context, read_module_images(data, options, context.device.profile)))


def module_from_buffer(buffer: Any, options: Options = (), message_handler: MessageHandler | None = None) -> Module:
    """Load PTX, a fat binary that holds PTX, or what `compiler.compile` returned."""
    data, options = _contents(buffer), list(options)
    _check_options(options)
    with _logged_as("cuModuleLoadDataEx", message_handler):
        module = _load(data, options)
    if message_handler is not None:
        message_handler(True, "", "")
    return module


def module_from_file(filename: str) -> Module:
    with reported_as("cuModuleLoad"):
        return _load(read_file(instance(filename, str)))


class Linker(Uncopyable):
    def __init__(
        self,
        message_handler: MessageHandler | None = None,
        options: Options | None = None,
        log_verbose: bool = False,
        /,  # PyCUDA's manual names them, but they are no keywords there
    ) -> None:
        from fakecuda._runtime.code import linker

        given = list(options or ())
        _check_options(given)
        self._message_handler = message_handler
        with _logged_as("cuLinkCreate", message_handler):
            self._runtime = linker.Linker(current_context(), given)

    def add_data(self, data: Any, input_type: int, name: str = "unknown") -> None:
        instance(input_type, jit_input_type)
        with _logged_as("cuLinkAddData", self._message_handler):
            self._runtime.add_data(_contents(data), input_type)

    def add_file(self, filename: str, input_type: int) -> None:
        instance(input_type, jit_input_type)
        with _logged_as("cuLinkAddFile", self._message_handler):
            self._runtime.add_file(instance(filename, str), input_type)

    def link_module(self) -> Module:
        with _logged_as("cuLinkComplete", self._message_handler):
            module = Module(self._runtime.complete(allocating_context()))
        if self._message_handler is not None:
            self._message_handler(True, "", "")
        return module
