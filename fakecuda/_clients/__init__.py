"""Leads the packages that stand on CUDA's C libraries, such as Numba, to ours.

Every Python under `fakecuda run` imports this at start-up, so all else waits until a client is imported.
"""

from __future__ import annotations

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec

from fakecuda._clients import import_hook
from fakecuda._clients.table import CLIENTS

_is_watching = False


def watch_imports() -> None:
    """Run each client's adapter when the client is first imported, or now if it has been."""
    global _is_watching
    if _is_watching:
        return
    _is_watching = True
    import_hook.after_import("ctypes", _redirect_ctypes)
    for client in CLIENTS:
        if isinstance(getattr(sys.modules.get(client.module), "__spec__", None), ModuleSpec):  # and so no mock
            import_module("fakecuda._clients.activation").activate_late(client)
        else:
            import_hook.before_import(
                client.module, lambda client=client: import_module("fakecuda._clients.activation").activate(client)
            )


def _redirect_ctypes(ctypes: object) -> None:
    from fakecuda._clients.libraries import redirect_ctypes, redirect_find_library

    redirect_ctypes(ctypes)
    import_hook.after_import("ctypes.util", redirect_find_library)
