"""A library's enums, structs, handles and constants as Python objects, each made when it is first used."""

from __future__ import annotations

import ctypes
import functools
from collections.abc import Mapping
from enum import IntEnum
from importlib import import_module
from typing import Any, cast

from fakecuda._abi import kinds
from fakecuda._abi.header import Declaration, Declared, Header
from fakecuda._abi.structs import Field, Struct, make_struct

_INTEGERS = {
    "_Bool": ctypes.c_bool,
    "char": ctypes.c_byte,
    "signed char": ctypes.c_byte,
    "unsigned char": ctypes.c_ubyte,
    "short": ctypes.c_short,
    "unsigned short": ctypes.c_ushort,
    "int": ctypes.c_int,
    "unsigned int": ctypes.c_uint,
    "long": ctypes.c_long,
    "unsigned long": ctypes.c_ulong,
    "long long": ctypes.c_longlong,
    "unsigned long long": ctypes.c_ulonglong,
}
_REALS = {"float": ctypes.c_float, "double": ctypes.c_double}


class Types:
    """Every type and constant of the package's headers is an attribute. `bases` give some structs more behaviour."""

    def __init__(self, package: str, bases: Mapping[str, type[Struct]] | None = None) -> None:
        self.package = package
        self.header = cast(Header, import_module(f"{package}._declarations"))
        self._bases = bases or {}
        self._classes: dict[str, Any] = {}

    @functools.cached_property
    def names(self) -> frozenset[str]:
        header = self.header
        tables = (header.enums, header.records, header.aliases, header.callbacks, header.constants, header.renames)
        return frozenset(name for table in tables for name in table if "." not in name)

    def __getattr__(self, name: str) -> Any:
        if name not in self.names:
            raise AttributeError(f"{self.package} has no type or constant {name!r}")
        constants = self.header.constants
        value = constants[name] if name in constants else self._class_named(self.header.renames.get(name, name))
        return vars(self).setdefault(name, value)

    def kind_of(self, declared: Declared) -> kinds.Kind:
        name, base, pointers, lengths = declaration = Declaration(*declared)
        if (base, pointers, len(lengths)) == ("char", 0, 1):
            return kinds.Characters(lengths[0], is_string=name == "name")
        if lengths:
            return kinds.FixedArray(self.kind_of(declaration._replace(lengths=lengths[1:])), lengths[0])
        if (base, pointers) == ("void", 2) and name in ("args", "kernelParams"):
            return kinds.KERNEL_PARAMETERS
        target = self._unaliased(base)
        if pointers == 1 and (target == "void" or target.startswith("struct ")):
            return kinds.Address()
        if (base, pointers) == ("char", 1):
            return kinds.Text()
        if pointers:
            return kinds.PointerTo(self.kind_of(declaration._replace(pointers=pointers - 1)))
        if base in _INTEGERS:
            return kinds.Integer(_INTEGERS[base])
        if self._is_array(target):
            return self.kind_of(self.header.aliases[target])
        if target in _REALS:
            return kinds.Kind(_REALS[target])
        if target in self.header.callbacks:
            return kinds.Callback(self.function_type(target))
        python_class = self._class_named(base)
        if issubclass(python_class, IntEnum):
            return kinds.enumeration(python_class)
        return kinds.Opaque(python_class) if issubclass(python_class, kinds.Handle) else kinds.Aggregate(python_class)

    def function_type(self, callback: str) -> Any:
        """The ctypes class of a function pointer."""
        result, parameters = self.header.callbacks[callback]
        returned = None if is_void(result) else self.kind_of(result).ctype
        return ctypes.CFUNCTYPE(returned, *(self.kind_of(parameter).ctype for parameter in parameters))

    def is_status(self, declared: Declared) -> bool:
        _, base, pointers, _ = declared
        return not pointers and self._unaliased(base) == self._unaliased(self.header.status)

    def _is_array(self, name: str) -> bool:
        return name in self.header.aliases and bool(Declaration(*self.header.aliases[name]).lengths)

    def _unaliased(self, name: str) -> str:
        """A typedef of a pointer or of an integer is a handle, with a class of its own."""
        _, base, pointers, lengths = self.header.aliases.get(name, (name, name, 0, ()))
        return name if base == name or pointers or lengths or base in _INTEGERS else self._unaliased(base)

    def _class_named(self, name: str) -> Any:
        name = self._unaliased(name)
        if name not in self._classes:
            made = float if name in _REALS else self._make_class(name)
            self._classes.setdefault(name, made)  # racing threads must all get the same class
        return self._classes[name]

    def _make_class(self, name: str) -> Any:
        header = self.header
        if name in header.enums:
            make_enum: Any = IntEnum
            shown = header.status if name == self._unaliased(header.status) else name
            return make_enum(shown, header.enums[name], module=self.package)
        if name in header.records:
            is_union, size, members = header.records[name]
            fields = [Field(declared[0], self.kind_of(declared), offset) for declared, offset in members]
            struct = make_struct(name, self._bases.get(name, Struct), fields, is_union, size)
            struct.__module__ = self.package
            return struct
        if self._is_array(name):
            return self.kind_of(header.aliases[name]).ctype
        _, base, pointers, _ = header.aliases.get(name, (name, "void", 1, ()))
        ctype = ctypes.c_uint64 if pointers else _INTEGERS[base]
        return type(name, (kinds.Handle,), {"__module__": self.package, "stored_as": kinds.Integer(ctype)})


def is_void(declared: Declared) -> bool:
    _, base, pointers, _ = declared
    return base == "void" and not pointers
