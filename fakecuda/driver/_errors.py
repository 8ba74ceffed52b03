"""PyCUDA's exceptions, and how the runtime's errors become them."""

from __future__ import annotations

from collections.abc import Sequence
from types import TracebackType
from typing import Any

from fakecuda._runtime import Code, CudaError, add_note


class Error(Exception):
    __module__ = "pycuda._driver"

    def __reduce__(self) -> str | tuple[Any, ...]:
        # The module that these classes claim can be imported only after install().
        if globals().get(type(self).__name__) is type(self):
            return _unpickle, (type(self).__name__, self.args), vars(self)
        return super().__reduce__()


class LogicError(Error):
    __module__ = "pycuda._driver"


class LaunchError(Error):
    __module__ = "pycuda._driver"


class MemoryError(Error):
    __module__ = "pycuda._driver"


class RuntimeError(Error):
    __module__ = "pycuda._driver"


class CompileError(Error):
    __module__ = "pycuda.driver"

    def __init__(
        self, msg: str, command_line: Sequence[str] | None, stdout: str | None = None, stderr: str | None = None
    ) -> None:
        self.msg = msg
        self.command_line = command_line
        self.stdout = stdout
        self.stderr = stderr

    def __str__(self) -> str:
        sections = {"command: ": " ".join(self.command_line or ()), "stdout:\n": self.stdout, "stderr:\n": self.stderr}
        return self.msg + "".join(f"\n[{title}{text}]" for title, text in sections.items() if text)


class ArgumentError(TypeError):
    """What PyCUDA raises when an argument does not convert to the C++ type that it wants."""


def _unpickle(name: str, arguments: tuple[object, ...]) -> Error:
    kind: type[Error] = globals()[name]
    return kind.__new__(kind, *arguments)


_CLASS_OF_CODE = {
    Code.LAUNCH_FAILED: LaunchError,
    Code.LAUNCH_OUT_OF_RESOURCES: LaunchError,
    Code.LAUNCH_TIMEOUT: LaunchError,
    Code.OUT_OF_MEMORY: MemoryError,
    Code.NO_DEVICE: RuntimeError,
    Code.NO_BINARY_FOR_GPU: RuntimeError,
    Code.FILE_NOT_FOUND: RuntimeError,
    Code.NOT_READY: RuntimeError,
    Code.UNKNOWN: Error,
}


def failure(routine: str, code: Code, message: str | None = None) -> Error:
    """The exception for a failed call, with PyCUDA's own explanation if it has one."""
    text = f"{routine} failed: {code.text}" + ("" if message is None else f" - {message}")
    return _CLASS_OF_CODE.get(code, LogicError)(text)


def translate(routine: str, error: CudaError, log: str | None = None) -> Error:
    """`str` of the result is what a GPU gives. Our detail goes in a note, unless the refusal is ours alone."""
    if error.code is Code.NOT_SUPPORTED:
        return failure(routine, error.code, error.detail)
    result = failure(routine, error.code, log)
    if error.detail:
        add_note(result, error.detail)
    return result


def unsupported(routine: str, what: str) -> Error:
    return failure(routine, Code.NOT_SUPPORTED, f"fakecuda does not have {what}")


class reported_as:
    """Within `with reported_as("cuMemAlloc"):`, the runtime's errors are raised as those of that driver call."""

    __slots__ = ("_routine",)

    def __init__(self, routine: str) -> None:
        self._routine = routine

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        if isinstance(error, CudaError):
            raise translate(self._routine, error) from None
