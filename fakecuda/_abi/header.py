"""What a library's C headers declare. The build reads them (csrc/bridge/headers.py) into its `_declarations` module."""

from __future__ import annotations

from typing import NamedTuple, Protocol

# The generated module has plain tuples, which cost almost nothing to import.
Declared = tuple[str, str, int, tuple[int, ...]]
Signature = tuple[Declared, tuple[Declared, ...]]  # the result and the parameters
Record = tuple[bool, int | None, tuple[tuple[Declared, int], ...]]  # is it a union; its size; its fields and offsets


class Declaration(NamedTuple):
    name: str  # empty for an anonymous struct or union
    base: str  # a built-in type, a name in the Header's tables, or `struct tag` if its members are not declared
    pointers: int
    lengths: tuple[int, ...]  # of an array, outermost first


class Header(Protocol):
    """A type with no name in C has one with a dot here."""

    status: str
    after_exit: tuple[str, ...]  # the functions that the stub answers itself once the runtime has ended
    leased: tuple[str, ...]  # the queries whose last answer the stub may repeat
    functions: dict[str, Signature]  # by the names that programs spell, without `_v2`
    enums: dict[str, dict[str, int]]
    records: dict[str, Record]
    aliases: dict[str, Declared]
    callbacks: dict[str, Signature]
    constants: dict[str, int]
    renames: dict[str, str]  # macros that stand for types
    versions: dict[str, tuple[tuple[int, bool, str], ...]]  # oldest first: since when, is it per-thread, its symbol
    forms: dict[str, tuple[tuple[str, str], ...]]  # by a name in a template: each function's name and letter
