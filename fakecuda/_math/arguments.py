"""Serves functions whose long prototypes differ in detail, by giving one Python function the arguments by name."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Collection
from types import SimpleNamespace
from typing import Any

from fakecuda._math.library import MathLibrary

Arguments = SimpleNamespace


def by_name(
    library: MathLibrary, template: str, serve: Callable[[Arguments], Any], outputs: Collection[str] = ()
) -> None:
    """`serve` returns the outputs. Every other pointer is an `Address`, and `dtype` is that of the form's letter."""
    header = library.types.header
    function, letter = header.forms[template][0]
    parameters = header.functions[function][1]
    inputs = {name: "Address" if pointers else "int" for name, _, pointers, _ in parameters if name not in outputs}
    names = ["dtype"] * bool(letter) + list(inputs)

    def implementation(*values: Any) -> Any:
        return serve(Arguments(**dict(zip(names, values, strict=True))))

    implementation.__annotations__ = inputs
    signature = inspect.Signature([inspect.Parameter(name, inspect.Parameter.POSITIONAL_ONLY) for name in names])
    vars(implementation)["__signature__"] = signature
    library.forms(template)(implementation)
