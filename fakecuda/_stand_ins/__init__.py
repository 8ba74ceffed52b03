"""A `pycuda` package and the toolkit's commands that lead to fakecuda, for processes that know nothing of it."""

from __future__ import annotations

import os
import sys

from fakecuda._errors import UsageError
from fakecuda._native.installation import library_path

STAND_INS = os.path.dirname(os.path.abspath(__file__))


def stand_in_variables() -> dict[str, str]:
    """What makes a process and its children find our `pycuda`, import hook, commands and libraries first."""
    if ":" in STAND_INS or ":" in library_path() or ";" in library_path():
        raise UsageError(f"no search path can hold {STAND_INS!r}: install fakecuda in a folder with no ':' or ';'")
    return {
        "FAKECUDA_PYTHON": sys.executable,
        "PYTHONPATH": _prepended(os.path.join(STAND_INS, "python"), os.environ.get("PYTHONPATH", "")),
        "PATH": _prepended(os.path.join(STAND_INS, "bin"), os.environ.get("PATH", os.defpath)),
        "LD_LIBRARY_PATH": _prepended(os.path.dirname(library_path()), os.environ.get("LD_LIBRARY_PATH", "")),
    }


def show_hidden_devices() -> str | None:
    """Clear a CUDA_VISIBLE_DEVICES that hides every device, as machines with no GPU often set. Returns what to say."""
    if (value := os.environ.get("CUDA_VISIBLE_DEVICES")) is None:
        return None
    from fakecuda._hardware.visibility import visible_devices
    from fakecuda._settings import settings

    if visible_devices(value, settings.devices):
        return None
    del os.environ["CUDA_VISIBLE_DEVICES"]
    return f"fakecuda: CUDA_VISIBLE_DEVICES={value!r} would hide every device, so it is cleared for this run"


def _prepended(folder: str, search_path: str) -> str:
    others = search_path.split(os.pathsep) if search_path else []
    return os.pathsep.join([folder, *(other for other in others if other != folder)])
