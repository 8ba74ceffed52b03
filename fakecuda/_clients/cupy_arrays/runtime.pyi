from types import ModuleType

__pyx_capi__: dict[str, object]

def attach(module: ModuleType, version: int) -> None: ...
