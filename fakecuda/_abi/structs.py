"""C's structs and unions as Python classes."""

from __future__ import annotations

import ctypes
import operator
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

from fakecuda._abi import kinds


class Struct:
    """What every struct and union has. Each field is a property over a ctypes field named `_field`."""

    field_names: tuple[str, ...] = ()

    def __new__(cls: Any, _ptr: int = 0, **values: Any) -> Any:
        """With `_ptr`, it is a view of the struct at that address."""
        return cls.from_address(_ptr) if _ptr else super().__new__(cls)

    def __init__(self, _ptr: int = 0, **values: Any) -> None:
        for name, value in values.items():
            setattr(self, name, value)

    def __setattr__(self, name: str, value: Any) -> None:
        if not hasattr(type(self), name):  # ctypes would accept a misspelt field, and no call would see it
            raise AttributeError(f"{type(self).__name__} has no field {name!r}")
        super().__setattr__(name, value)

    def __repr__(self) -> str:
        shown = (f"{name}={getattr(self, name)!r}" for name in self.field_names if "reserved" not in name)
        return f"{type(self).__name__}({', '.join(shown)})"

    @classmethod
    def _from_value(cls, value: Any) -> Any:
        """For a caller's value of another class."""
        raise TypeError(f"expected {cls.__name__}, got {type(value).__name__}")

    def getPtr(self: Any) -> int:
        return ctypes.addressof(self)

    def copy(self: Any) -> Any:
        return type(self).from_buffer_copy(self)

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...


class Field(NamedTuple):
    name: str  # empty for an anonymous struct or union
    kind: kinds.Kind
    offset: int


def make_struct(name: str, base: type[Struct], fields: list[Field], is_union: bool, size: int | None) -> Any:
    stored = [f"_{field.name or index}" for index, field in enumerate(fields)]
    properties = {}
    for stored_as, field in zip(stored, fields, strict=True):
        if field.name:
            properties[field.name] = _field_property(stored_as, field.kind)
        else:
            properties |= {member: _member_property(stored_as, member) for member in field.kind.ctype.field_names}
    places = ((name, field.kind.ctype, field.offset) for name, field in zip(stored, fields, strict=True))
    namespace = {**properties, "field_names": tuple(properties), "_fields_": with_padding(places, size, is_union)}
    layout: type = ctypes.Union if is_union else ctypes.Structure
    return type(layout)(name, (base, layout), namespace)


def with_padding(
    fields: Iterable[tuple[str, Any, int]], size: int | None = None, is_union: bool = False
) -> list[tuple[str, Any]]:
    """The `_fields_` that put each ctypes type at its offset, since ctypes knows nothing of `_Alignas`."""
    padded, end = [], 0
    for name, ctype, offset in fields:
        if offset % ctypes.alignment(ctype):
            raise NotImplementedError(f"{name} is a field of a packed struct")
        if offset >= end + ctypes.alignment(ctype):
            padded.append((f"__before{name}", ctypes.c_ubyte * (offset - end)))
        padded.append((name, ctype))
        end = max(end, offset + ctypes.sizeof(ctype))
    if size is not None and size > end:
        padded.append(("__after", ctypes.c_ubyte * (size if is_union else size - end)))
    return padded


def _field_property(stored_as: str, kind: kinds.Kind) -> property:
    def store(struct: Any, value: Any) -> None:
        keep: list[object] = []
        converted = kind.to_c(value, keep)
        setattr(struct, stored_as, converted)
        if keep:
            _given_by_python(struct)[ctypes.addressof(struct), stored_as] = converted, keep

    def load(struct: Any) -> Any:
        return kind.to_python(getattr(struct, stored_as))

    def load_address(struct: Any) -> Any:
        """The address that Python code gave knows the size of what it points to."""
        given, _ = _given_by_python(struct).get((ctypes.addressof(struct), stored_as), (None, None))
        return given if given == load(struct) else load(struct)

    return property(load_address if isinstance(kind, kinds.Address) else load, store)


def _given_by_python(struct: Any) -> Any:
    """Keeps alive what the fields point to. A nested struct is a passing view, so the outermost one holds this."""
    while struct._b_base_ is not None:
        struct = struct._b_base_
    return struct.__dict__.setdefault("_given", {})


def _member_property(stored_as: str, member: str) -> property:
    """A member of an anonymous struct or union."""
    return property(
        operator.attrgetter(f"{stored_as}.{member}"),
        lambda struct, value: setattr(getattr(struct, stored_as), member, value),
    )
