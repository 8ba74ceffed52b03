"""Enumerations that behave as PyCUDA's, which are Boost.Python's rather than the `enum` module's."""

from __future__ import annotations

from typing import Any, ClassVar, TypeVar

_E = TypeVar("_E", bound="Enum")


class Enum(int):
    """The upper-case attributes of a subclass become its members. Any integer can be converted to it."""

    names: ClassVar[dict[str, Any]]
    values: ClassVar[dict[int, Any]]
    _name: str

    def __init_subclass__(cls) -> None:
        cls.__module__ = "pycuda._driver"
        cls.names, cls.values = {}, {}
        cls._define({name: value for name, value in vars(cls).items() if name.isupper()})

    @classmethod
    def _define(cls, members: dict[str, int]) -> None:
        for name, value in members.items():
            member = cls.names[name] = cls.values[value] = cls(value)
            member._name = name
            setattr(cls, name, member)

    @classmethod
    def _of(cls: type[_E], value: int) -> _E:
        """The member with that value, if there is one."""
        member: _E = cls.values.get(value, cls(value))
        return member

    @property
    def name(self) -> str:
        return self._name

    def __reduce__(self) -> tuple[Any, ...]:
        return _unnamed, (type(self).__name__, int(self))

    def __str__(self) -> str:
        return self.name if hasattr(self, "name") else repr(self)

    def __format__(self, specification: str) -> str:
        return format(int(self), specification) if specification else str(self)

    def __repr__(self) -> str:
        member = f".{self.name}" if hasattr(self, "name") else f"({int(self)})"
        return f"pycuda._driver.{type(self).__name__}{member}"


def _unnamed(kind: str, value: int) -> Enum:
    """A copy has lost its name in PyCUDA too. The module that the classes claim exists only after install()."""
    return next(each for each in Enum.__subclasses__() if each.__name__ == kind)(value)
