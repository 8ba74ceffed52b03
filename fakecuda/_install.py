"""Makes `import pycuda` give fakecuda, and leads CUDA's other clients to it."""

from __future__ import annotations

import os
import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType

TYPE_CHECKING = False  # `typing` would slow every start too
if TYPE_CHECKING:
    from typing import Any


def install() -> None:
    """From now on CUDA code runs on fakecuda, in this process and in those that it starts.

    `import pycuda.x` gives the module `fakecuda.x`, whether or not PyCUDA is installed.
    """
    from fakecuda._errors import UsageError
    from fakecuda._stand_ins import stand_in_variables

    install_in_process()
    try:  # noqa: SIM105
        os.environ.update(stand_in_variables())
    except UsageError:  # a folder that no search path can hold is no reason to stop this process
        pass


def install_in_process() -> None:
    """The file that `fakecuda pycuda install` leaves calls this, also after an upgrade, so its name must stay."""
    from fakecuda._clients import watch_imports

    imported = sys.modules.get("pycuda")
    if imported is not None and imported is not sys.modules["fakecuda"]:
        raise RuntimeError(
            f"the real PyCUDA is already imported (from {getattr(imported, '__file__', 'an unknown place')}). "
            "Call fakecuda.install() before the first `import pycuda`, or start the program with `fakecuda run`"
        )
    if _FINDER not in sys.meta_path:
        sys.meta_path.insert(0, _FINDER)
    watch_imports()
    if os.environ.get("FAKECUDA_CHECK"):
        from fakecuda._checker.session import start_if_asked

        start_if_asked()


class _AliasFinder:
    """Both names give one module object, so there is one runtime and one set of classes."""

    def find_spec(self, name: str, path: object, target: ModuleType | None = None) -> ModuleSpec | None:
        if name.partition(".")[0] != "pycuda":
            return None
        own = _own_spec(name)
        if own is None:
            return None
        alias = ModuleSpec(name, self, origin=own.origin)  # type: ignore[arg-type]
        alias.submodule_search_locations = own.submodule_search_locations
        return alias

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, placeholder: ModuleType) -> None:
        sys.modules[placeholder.__name__] = import_module(_own_name(placeholder.__name__))

    def get_code(self, name: str) -> object:
        """For `python -m pycuda.debug`."""
        own = _own_spec(name)
        return own.loader.get_code(own.name)  # type: ignore[union-attr]

    def find_distributions(self, context: Any) -> list[Any]:
        """For `importlib.metadata.version("pycuda")`. Listings and searches of given folders are left alone."""
        if (context.name or "").lower() != "pycuda" or context.path is not sys.path:
            return []
        from importlib.metadata import distributions

        return list(
            distributions(name="pycuda", path=[os.path.join(os.path.dirname(__file__), "_stand_ins", "python")])
        )


def _own_spec(name: str) -> ModuleSpec | None:
    from importlib.util import find_spec

    return find_spec(_own_name(name))


def _own_name(name: str) -> str:
    return "fakecuda" + name.removeprefix("pycuda")


_FINDER = _AliasFinder()
