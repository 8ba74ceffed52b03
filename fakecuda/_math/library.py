"""A math library as a library of the ABI kit: its statuses, and one function for all the forms of a template."""

from __future__ import annotations

import functools
import threading
from collections.abc import Callable, Mapping
from importlib import import_module
from typing import Any

import numpy as np

from fakecuda._abi import Library, Types
from fakecuda._abi.functions import Implementation
from fakecuda._runtime import Code, CudaError

_ELEMENTS = {"S": np.float32, "D": np.float64, "C": np.complex64, "Z": np.complex128, "H": np.float16}


class _Serving(threading.local):
    function = ""  # the one that the program has called


serving = _Serving()


class Failure(CudaError):
    """For a status of the library's own, which no `Code` stands for."""

    def __init__(self, status: int, detail: str = "", outputs: tuple[object, ...] = ()) -> None:
        super().__init__(Code.INVALID_VALUE, detail, outputs)
        self.status = status


class BadArgument(CudaError):
    """An invalid value of the parameter that has this name."""

    def __init__(self, parameter: str, detail: str) -> None:
        super().__init__(Code.INVALID_VALUE, detail)
        self.parameter = parameter


class MathLibrary(Library):
    """`statuses` names the status for each `Code`. Any other, such as a kernel's fault, gets that of `Code.UNKNOWN`."""

    def __init__(self, package: str, statuses: Mapping[Code, str]) -> None:
        super().__init__(Types(package), self._status_for)
        self._by_code = {code: self._statuses[name] for code, name in statuses.items()}

    def _status_for(self, error: CudaError) -> int:
        if isinstance(error, Failure):
            return error.status
        return int(self._by_code.get(error.code, self._by_code[Code.UNKNOWN]))

    def api(self, implementation: Implementation) -> Implementation:
        name = implementation.__name__
        if name in self.types.header.forms:
            return self.forms(name)(implementation)
        self._register(name, super().api(implementation))
        return implementation

    def forms(
        self, *templates: str, element: object = None, **keywords: object
    ) -> Callable[[Implementation], Implementation]:
        """Serves every form of these names, spelt as in the template. The keywords are passed on.

        The dtype of a form's letter is a first argument, and so is an `element` for a name that has no letter.
        """

        def register(implementation: Implementation) -> Implementation:
            for template in templates:
                for name, letter in self.types.header.forms[template]:
                    dtype = np.dtype(_ELEMENTS[letter]) if letter else element
                    self._register(name, implementation, *([] if dtype is None else [dtype]), **keywords)
            return implementation

        return register

    def _register(self, name: str, implementation: Callable[..., Any], /, *first: object, **keywords: object) -> None:
        @functools.wraps(implementation)
        def serve(*arguments: Any) -> Any:
            serving.function = name
            return implementation(*first, *arguments, **keywords)

        self.implementations[name] = serve

    def module_attribute(self, name: str) -> Any:
        """For the package's `__getattr__`."""
        return sorted(self.names()) if name == "__all__" else self.attribute(name)


def scipy(module: str) -> Any:
    """Such as "linalg.lapack". Ask before the work is submitted, so that it is the call which fails."""
    try:
        return import_module(f"scipy.{module}")
    except ModuleNotFoundError:
        raise CudaError(Code.NOT_SUPPORTED, "it is computed by SciPy: pip install 'fakecuda[math]'") from None
