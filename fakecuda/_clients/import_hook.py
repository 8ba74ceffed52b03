"""Runs a function just before or just after a module's first import. Looking a module up runs nothing."""

from __future__ import annotations

import sys
from importlib.machinery import ModuleSpec
from types import ModuleType

TYPE_CHECKING = False  # `typing` would slow every start
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_before: dict[str, list[Callable[..., object]]] = {}
_after: dict[str, list[Callable[[ModuleType], object]]] = {}


def before_import(name: str, action: Callable[..., object]) -> None:
    """If `action` raises, so does the import, and the next attempt runs it again."""
    _before.setdefault(name, []).append(action)
    _put_finder_first()


def after_import(name: str, action: Callable[[ModuleType], object]) -> None:
    """`action` gets the module before whatever imports it does, or now if it has been imported."""
    if (module := sys.modules.get(name)) is not None:
        action(module)
    else:
        _after.setdefault(name, []).append(action)
        _put_finder_first()


def _put_finder_first() -> None:
    if _FINDER not in sys.meta_path[:1]:
        sys.meta_path[:] = [_FINDER, *(finder for finder in sys.meta_path if finder is not _FINDER)]


class _Finder:
    def __init__(self) -> None:
        self._searching: set[str] = set()  # other finders, such as Numba's, ask every finder again

    def find_spec(self, name: str, path: Any, target: ModuleType | None = None) -> ModuleSpec | None:
        if (name not in _before and name not in _after) or name in self._searching:
            return None
        self._searching.add(name)
        try:
            finders = [finder for finder in sys.meta_path if hasattr(finder, "find_spec")]
            spec = next(filter(None, (finder.find_spec(name, path, target) for finder in finders)), None)
        finally:
            self._searching.discard(name)
        if spec is not None and spec.loader is not None:  # a folder that only has a client's name has no loader
            spec.loader = _Loader(spec.loader)  # type: ignore[assignment]
        return spec


class _Loader:
    def __init__(self, loader: Any) -> None:
        self._loader = loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def create_module(self, spec: ModuleSpec) -> Any:
        for action in _before.get(spec.name, []):
            action()
        _before.pop(spec.name, None)
        return self._loader.create_module(spec)

    def exec_module(self, module: Any) -> None:
        name = module.__spec__.name
        module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        for action in _after.get(name, []):
            action(sys.modules.get(name, module))
        _after.pop(name, None)


_FINDER = _Finder()
