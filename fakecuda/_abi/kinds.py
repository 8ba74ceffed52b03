"""How each kind of C value is stored, and how Python code sees it: as NVIDIA's `cuda.bindings` shows it."""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Sequence
from enum import IntEnum
from typing import Any, ClassVar

from fakecuda._abi.addresses import BufferAddress, address_of, ctypes_address, kernel_parameters_address


class Kind:
    """`to_c` adds to `keep` whatever must stay alive for as long as its result is in use."""

    def __init__(self, ctype: Any) -> None:
        self.ctype = ctype

    def to_python(self, stored: Any) -> Any:
        return stored

    def to_c(self, value: Any, keep: list[object]) -> Any:
        return value

    def normalize(self, value: Any, keep: list[object]) -> Any:
        """`value` as it would come back from C."""
        return self.to_python(self.to_c(value, keep))


class Integer(Kind):
    """Plain integers, enums and handles: `show` makes the Python value."""

    def __init__(self, ctype: Any, show: Callable[[int], Any] = int) -> None:
        super().__init__(ctype)
        self._show = show

    def to_python(self, stored: int) -> Any:
        return self._show(stored)

    def to_c(self, value: Any, keep: list[object]) -> int:
        if not hasattr(type(value), "__int__"):  # which is all that Cython asks for, so a float is truncated
            raise TypeError(f"expected an integer, got {type(value).__name__}")
        number = int(value)
        if self.ctype(number).value != number:
            raise OverflowError(f"{number} does not fit in {self.ctype.__name__.removeprefix('c_')}")
        return number


def enumeration(members: type[IntEnum]) -> Integer:
    by_value: dict[int, int] = {member.value: member for member in members}
    # C code can pass any number, and the function that gets it must be the one to refuse it.
    return Integer(
        ctypes.c_uint if max(by_value) >= 1 << 31 else ctypes.c_int, lambda stored: by_value.get(stored, stored)
    )


class Handle(int):
    """An opaque handle, such as a stream."""

    stored_as: ClassVar[Integer]

    def __new__(cls, init_value: int = 0, _ptr: int = 0) -> Handle:
        number = cls.stored_as.ctype.from_address(_ptr).value if _ptr else cls.stored_as.to_c(init_value, [])
        return super().__new__(cls, number)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self:#x}>"

    def getPtr(self) -> int:
        """The address of a C variable that holds the handle."""
        return ctypes.addressof(self.__dict__.setdefault("_variable", self.stored_as.ctype(self)))


class Opaque(Integer):
    def __init__(self, handle_class: type[Handle]) -> None:
        super().__init__(handle_class.stored_as.ctype, handle_class)

    def to_c(self, value: Any, keep: list[object]) -> int:
        value = getattr(value, "_runtime", value)  # PyCUDA's streams, events and arrays wrap the runtime's
        return super().to_c(0 if value is None else getattr(value, "handle", value), keep)


class Address(Kind):
    """void *"""

    def __init__(self, convert: Callable[[Any, list[object]], int] = address_of) -> None:
        super().__init__(ctypes.c_uint64)
        self._convert = convert

    def to_c(self, value: Any, keep: list[object]) -> int:
        return self._convert(value, keep)


class Callback(Kind):
    """A function pointer. Python code may also give any callable."""

    # C may call these at any later time, so they are never freed; there is one for each distinct callable.
    _thunks: ClassVar[dict[tuple[Any, Any], Any]] = {}

    def __init__(self, signature: Any) -> None:
        super().__init__(ctypes.c_uint64)
        self._signature = signature

    def to_c(self, value: Any, keep: list[object]) -> int:
        if not callable(value):
            return address_of(value, keep)
        is_foreign = isinstance(type(value), type(self._signature))  # ctypes' function types share a metaclass
        key = (self._signature, id(value) if is_foreign else value)
        thunk = self._thunks.setdefault(key, value if is_foreign else self._signature(value))
        return ctypes.cast(thunk, ctypes.c_void_p).value or 0


class Text(Kind):
    """const char *"""

    _interned: ClassVar[dict[bytes, bytes]] = {}

    def __init__(self) -> None:
        super().__init__(ctypes.c_char_p)

    def normalize(self, value: Any, keep: list[object]) -> bytes:
        if not isinstance(value, bytes | bytearray):
            raise TypeError(f"expected bytes, got {type(value).__name__}")
        return bytes(value)

    def to_c(self, value: bytes, keep: list[object]) -> bytes:
        return self._interned.setdefault(value, value)  # C keeps names and messages for good


class Pointer(int):
    """The address of an array of values, or of one."""

    element: Kind
    length: int | None = None  # known only if Python code gave the array

    def __getitem__(self, index: int) -> Any:
        return self.read(index + 1)[index]

    def read(self, count: int) -> list[Any]:
        if count and (not self or (self.length is not None and count > self.length)):
            raise ValueError(f"the array has {self.length or 0} items, not {count}")
        return [self.element.to_python(stored) for stored in (self.element.ctype * count).from_address(self)]

    def write(self, values: Sequence[Any]) -> None:
        memory = (self.element.ctype * len(values)).from_address(self)
        for index, value in enumerate(values):
            memory[index] = self.element.to_c(value, [])


class PointerTo(Kind):
    def __init__(self, element: Kind) -> None:
        super().__init__(ctypes.c_uint64)
        self.element = element

    def to_python(self, stored: int) -> Pointer:
        pointer = Pointer(stored)
        pointer.element = self.element
        if isinstance(stored, BufferAddress):
            pointer.length = stored.size // ctypes.sizeof(self.element.ctype)
        return pointer

    def to_c(self, value: Any, keep: list[object]) -> int:
        if isinstance(value, list | tuple):
            value = (self.element.ctype * len(value))(*(self.element.to_c(item, keep) for item in value))
        if isinstance(value, self.element.ctype) and isinstance(self.element, Aggregate):
            keep.append(value)
            return ctypes_address(value)
        return address_of(value, keep)


KERNEL_PARAMETERS = Address(kernel_parameters_address)


class FixedArray(Kind):
    def __init__(self, element: Kind, length: int) -> None:
        super().__init__(element.ctype * length)
        self._element = element

    def to_python(self, stored: Any) -> list[Any]:
        return [self._element.to_python(item) for item in stored]

    def to_c(self, value: Any, keep: list[object]) -> Any:
        if len(value) != self.ctype._length_:
            raise IndexError(f"expected {self.ctype._length_} items, got {len(value)}")
        return self.ctype(*(self._element.to_c(item, keep) for item in value))


class Characters(Kind):
    """A char array: a string that ends at its first zero, or raw bytes."""

    def __init__(self, length: int, is_string: bool) -> None:
        super().__init__(ctypes.c_ubyte * length)
        self._is_string = is_string

    def to_python(self, stored: Any) -> bytes:
        return bytes(stored).partition(b"\0")[0] if self._is_string else bytes(stored)

    def to_c(self, value: bytes, keep: list[object]) -> Any:
        return self.ctype(*value)


class Aggregate(Kind):
    """A struct or union."""

    def to_c(self, value: Any, keep: list[object]) -> Any:
        if not isinstance(value, self.ctype):
            value = self.ctype._from_value(value)
        keep.append(value)
        return value
