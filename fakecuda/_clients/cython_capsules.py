"""The capsules in a Cython module's `__pyx_capi__`, from which other modules take its C functions."""

from __future__ import annotations

import ctypes

_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(("PyCapsule_GetName", ctypes.pythonapi))
_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)
point_to = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.py_object, ctypes.c_void_p)(
    ("PyCapsule_SetPointer", ctypes.pythonapi)
)


def signature(capsule: object) -> str:
    return str(_name(capsule).decode())


def address(capsule: object) -> int:
    return int(_pointer(capsule, _name(capsule)))
