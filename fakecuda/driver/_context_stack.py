"""PyCUDA's own stack of contexts. It tells the driver only of the top, and does not see what others make current."""

from __future__ import annotations

from fakecuda import _runtime
from fakecuda._runtime import Code
from fakecuda._runtime.state import this_thread
from fakecuda.driver._errors import failure, translate
from fakecuda.driver._unpopped import abort_if_left_pushed


def top() -> _runtime.Context | None:
    pushed = this_thread.pushed_by_pycuda
    if pushed and not pushed[-1].is_held:
        pop()
    return pushed[-1].latest if pushed else None


def push(context: _runtime.Context, is_current_already: bool = False) -> None:
    if top() is not None:
        _runtime.set_current_context(context)
    elif not is_current_already:
        _runtime.push_context(context)
    this_thread.pushed_by_pycuda.append(context)
    abort_if_left_pushed()


def pop() -> None:
    pushed = this_thread.pushed_by_pycuda
    pushed.pop()
    while pushed and not pushed[-1].is_held:
        pushed.pop()
    _runtime.set_current_context(pushed[-1].latest if pushed else None)


def owning_context() -> _runtime.Context:
    """The context for a new stream, event or other object, which PyCUDA refuses unless it has pushed one itself."""
    if top() is None:
        try:
            _runtime.check_process()
        except _runtime.CudaError as error:
            raise translate("explicit_context_dependent", error) from None
        raise failure("explicit_context_dependent", Code.INVALID_CONTEXT, "no currently active context?")
    return _runtime.current_context()


def allocating_context() -> _runtime.Context:
    """The same for memory and modules, for which PyCUDA asks the driver first."""
    _runtime.current_context().check()
    return owning_context()
