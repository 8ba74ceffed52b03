"""The kit for a library with a C interface: its types, and how calls from C and from Python reach one function."""

from fakecuda._abi.addresses import BufferAddress, ParameterArray
from fakecuda._abi.c_calls import caller
from fakecuda._abi.functions import Address, Capacity, InOut, OptionalOutput, Scattered, Variant, Wanted, needs
from fakecuda._abi.kinds import Handle, Pointer
from fakecuda._abi.library import Library
from fakecuda._abi.structs import Struct
from fakecuda._abi.types import Types

__all__ = [
    "Address",
    "BufferAddress",
    "Capacity",
    "Handle",
    "InOut",
    "Library",
    "OptionalOutput",
    "ParameterArray",
    "Pointer",
    "Scattered",
    "Struct",
    "Types",
    "Variant",
    "Wanted",
    "caller",
    "needs",
]
