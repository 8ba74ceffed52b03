"""Starts pytest again if it has imported a client too early for us.

pytest 9 imports the classes that `filterwarnings` names before it loads any plugin, and other plugins may come first.
"""

from __future__ import annotations

import os
import sys

import pytest

from fakecuda._stand_ins import stand_in_variables

_CANNOT_BE_REDIRECTED = {"cuda.bindings.runtime", "cupy"}  # Numba and cuda.core import the first


def restart_if_late(config: pytest.Config) -> None:
    """With these variables, the import hook starts with Python. They also keep this from happening twice."""
    if not _CANNOT_BE_REDIRECTED.isdisjoint(sys.modules) and _is_whole_program(config):
        variables = stand_in_variables()
        if os.environ.get("PYTHONPATH") != variables["PYTHONPATH"]:
            sys.stdout.flush()
            os.execve(sys.executable, [sys.executable, *sys.orig_argv[1:]], {**os.environ, **variables})


def _is_whole_program(config: pytest.Config) -> bool:
    """A script that calls `pytest.main` must not run twice."""
    is_pytest = f"/{sys.argv[0]}".endswith(("/pytest", "/py.test", "/pytest/__main__.py"))
    return is_pytest and list(config.invocation_params.args) == sys.argv[1:]
