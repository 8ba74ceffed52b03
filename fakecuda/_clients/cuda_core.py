"""cuda.core stands on cuda.bindings. Only its caches of compiled programs need a change."""

from __future__ import annotations

import sys
from types import ModuleType

from fakecuda._clients import import_hook
from fakecuda._settings import settings


def serve() -> None:
    import_hook.after_import("cuda.core.utils", _separate_caches)


def _separate_caches(utilities: ModuleType) -> None:
    """Our cubins are not a GPU's, so they get other keys. A folder of their own covers keys that the user makes up."""
    suffix = "-fakecuda-debug" if settings.debug else "-fakecuda"
    for name, constant in (
        ("make_program_cache_key", "_KEY_SCHEMA_VERSION"),
        ("FileStreamProgramCache", "_ENTRIES_SUBDIR"),
    ):
        if not hasattr(utilities, name):
            continue  # older releases have no cache
        module = sys.modules[getattr(utilities, name).__module__]
        if not hasattr(module, constant):
            raise ImportError(
                f"fakecuda cannot keep this cuda.core's {name} apart from a real GPU's: pip install 'cuda-core<1.4'"
            )
        setattr(module, constant, f"{getattr(module, constant)}{suffix}")
