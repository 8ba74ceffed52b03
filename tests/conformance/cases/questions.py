"""Cases written as lists of Python expressions, each of which is the key of its own result."""

import contextlib
import io

import numpy as np
import pycuda.driver as cuda


def ask(questions, describe=lambda value: value, **names):
    """For each expression, split at semicolons and lines: its value, or what it raised. `:=` names a value."""
    names = {"np": np, "cuda": cuda, **names}
    answers = {}
    for question in filter(None, map(str.strip, questions.replace("\n", ";").split(";"))):
        key = question
        while key in answers:
            key += " again"
        try:
            with contextlib.redirect_stdout(io.StringIO()):  # PyCUDA's `dot` prints the name of a folder
                answers[key] = _storable(describe(eval(f"({question})", names)))
        except Exception as error:
            answers[key] = _describe_error(error)
    return answers


def _describe_error(error):
    """The driver's own words are compared, up to the compiler's log."""
    is_drivers = isinstance(error, cuda.Error) and not isinstance(error, cuda.CompileError)
    return type(error).__name__ + (f": {str(error).partition(' - ')[0]}" if is_drivers else "")


def _storable(value):
    if isinstance(value, np.ndarray | np.generic) and not value.dtype.hasobject:
        return np.array(value)
    return _plain(value)


def _plain(value):
    if isinstance(value, np.ndarray | np.generic):
        return _plain(value.tolist())
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    return value if isinstance(value, bool | int | float | str | None) else f"a {type(value).__name__}"


def for_each(variants, answers):
    """The answers for each variant, under keys that name it."""
    return {f"{variant}: {key}": value for variant in variants for key, value in answers(variant).items()}
