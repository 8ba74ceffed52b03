"""A library: its types, the Python functions behind its entry points, and how they fail."""

from __future__ import annotations

import copy
import sys
from collections.abc import Callable, Collection
from typing import Any

from fakecuda._abi.explanations import explain
from fakecuda._abi.functions import Function, Implementation
from fakecuda._abi.python_calls import python_function
from fakecuda._abi.types import Types
from fakecuda._runtime import Code, CudaError

libraries: dict[str, Library] = {}  # by package


class Library:
    """
    status_of: the status for an error. A function that is not implemented fails with `Code.NOT_SUPPORTED`.
    on_failure: is told each status that is an error.
    initialize: runs before every function but those in `without_initializing`.
    attach: is told the `attachment` of each copy of the stub, at least once, before that copy's first call.
    """

    def __init__(
        self,
        types: Types,
        status_of: Callable[[CudaError], int],
        *,
        on_failure: Callable[[Any], None] | None = None,
        initialize: Callable[[], None] | None = None,
        without_initializing: Collection[str] = (),
        attach: Callable[[int], None] | None = None,
    ) -> None:
        self.types = types
        self.initialize = initialize
        self.without_initializing = without_initializing
        self.attach = attach
        self.implementations: dict[str, Callable[..., Any]] = {}
        self._status_of = status_of
        self._on_failure = on_failure
        self._statuses = getattr(types, types.header.status)
        self.success = self._statuses(0)
        libraries[types.package] = self

    def api(self, implementation: Implementation) -> Implementation:
        """Makes it the function of that name; `functions.py` has the rules."""
        if implementation.__name__ not in self.types.header.functions:
            raise NameError(f"the headers of {self.types.package} do not declare {implementation.__name__}")
        self.implementations[implementation.__name__] = implementation
        return implementation

    def variant(self, package: str) -> Library:
        """For a table that `extends` this library's. It has the same functions, until its `api` replaces some."""
        variant = libraries[package] = copy.copy(self)
        variant.implementations = dict(self.implementations)
        return variant

    def why_missing(self, function: str) -> str:
        """An older version is what a program gets by looking up a plain name, such as cuMemAlloc, by mistake."""
        base = function.rpartition("_v")[0]
        if base in self.implementations and base in self.types.header.versions:
            newest = [symbol for _, per_thread, symbol in self.types.header.versions[base] if not per_thread][-1]
            return f"fakecuda does not implement this old version of {base}: use the symbol {newest}"
        return "fakecuda does not implement this function"

    def fail(self, function: str, error: CudaError) -> Any:
        """The status that the function returns."""
        status = self._statuses(self._status_of(error))
        if error.code is not Code.NOT_READY:
            if self._on_failure:
                self._on_failure(status)
            explain(function, status.name, error)
        return status

    def names(self) -> set[str]:
        return {*self.types.names, *self.types.header.functions}

    def attribute(self, name: str) -> Any:
        """A function, a type or a constant as Python code uses it, for the package's `__getattr__`."""
        if name in self.types.header.functions:
            value = python_function(Function(self, name))
        elif name in self.types.names:
            value = getattr(self.types, name)
        else:
            raise AttributeError(f"module {self.types.package!r} has no attribute {name!r}")
        return vars(sys.modules[self.types.package]).setdefault(name, value)
