"""Starts fakecuda's import hook, then runs the `sitecustomize` that this one shadows.

Any Python that inherits PYTHONPATH runs this, so it keeps to Python 2's syntax, and fakecuda may be absent.
"""
# ruff: noqa: ANN202
# mypy: allow-untyped-defs, allow-untyped-calls

import os
import sys


def _run_shadowed():
    folder, own, search_path = os.path.dirname(os.path.abspath(__file__)), sys.modules.pop(__name__), sys.path[:]
    places = [index for index, entry in enumerate(search_path) if os.path.abspath(entry) == folder]
    for index in reversed(places):
        del sys.path[index]
    try:
        __import__(__name__)
    except ImportError as error:
        if getattr(error, "name", __name__) != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, own)
        for index in places:
            sys.path.insert(index, search_path[index])


def _watch_imports():
    try:
        from fakecuda._clients import watch_imports
    except (ImportError, SyntaxError):
        return
    watch_imports()


try:
    _watch_imports()
finally:
    _run_shadowed()
