"""Registers. Literals, kernel parameters, addresses and special registers are registers that no operation writes."""

from __future__ import annotations

from enum import IntEnum


class Preset(IntEnum):
    """What a register that no operation writes holds."""

    CONSTANT = 0
    PARAMETER = 1  # see `Parameter`
    THREAD_INDEX = 2  # `value` is the axis, or 3 for the linear index
    BLOCK_INDEX = 3  # likewise
    BLOCK_SIZE = 4  # `value` is the axis
    GRID_SIZE = 5
    PARAMETER_ADDRESS = 6
    WORKSPACE_ADDRESS = 7  # the grid barrier of a cooperative launch
    DYNAMIC_SHARED_BYTES = 8
    MULTIPROCESSORS = 9
    GRID_NUMBER = 10
    CLUSTER_SIZE = 11  # `value` is the axis, or 3 for the number of blocks
    CLUSTER_RANK = 12
    HAS_CLUSTERS = 13  # whether the launch was given a shape for them


class Register:
    __slots__ = ("bits", "is_linkage", "name", "preset", "value")

    def __init__(self, bits: int, name: str = "", preset: Preset | None = None, value: int = 0) -> None:
        self.bits = bits  # 1, 32 or 64
        self.name = name  # in the PTX; empty if the decoder made it
        self.preset = preset
        self.value = value
        self.is_linkage = False  # it carries a value from one routine to another

    def __repr__(self) -> str:
        if self.preset is not None and not self.name:
            return f"{self.preset.name.lower()}({self.value:#x})"
        return self.name or f"%t{id(self) >> 4 & 0xFFFF:x}"


class Parameter(Register):
    """Some bytes of the kernel's arguments."""

    __slots__ = ("is_signed", "offset", "size")

    def __init__(self, bits: int, offset: int, size: int, is_signed: bool) -> None:
        super().__init__(bits, preset=Preset.PARAMETER)
        self.offset, self.size, self.is_signed = offset, size, is_signed


class Relocation(Register):
    """The address of a module's variable, which is known only when the kernel is loaded. `name` is the variable's key.

    In 32 bits it is the low half of the address.
    """

    __slots__ = ()

    def __init__(self, bits: int, symbol: str) -> None:
        super().__init__(bits, symbol, Preset.CONSTANT)


def is_number(register: Register) -> bool:
    """Whether its value is known. A constant with a name is an address or a size, which gets its value later."""
    return register.preset is Preset.CONSTANT and not register.name
