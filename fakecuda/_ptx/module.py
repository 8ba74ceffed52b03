"""A module: one PTX text, or several that are linked."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from functools import cached_property

from fakecuda._ptx.errors import PtxError
from fakecuda._ptx.parsing.initializers import initial_bytes
from fakecuda._ptx.parsing.unit import is_defined, parse_unit
from fakecuda._ptx.syntax import Function, Unit, Variable

# A function's address only has to be distinct and far from data: calls compare it, and nothing reads through it.
_FIRST_FUNCTION_ADDRESS = 0x9100_0000_0000
_MOVED_OPERANDS = re.compile(r"\b(?:mov|selp)\.[usb](?:32|64)\s([^;]*)")
_WITHOUT_CONTRACTION = re.compile(r"(?<!\S)--?fmad[= ]false(?!\S)")
_UNOPTIMISED = re.compile(r"(?<!\S)((-O|--opt-level)[= ]?0|-g|--device-debug)(?!\S)")
SYMBOL = re.compile(r"(?<![\w$%.])[A-Za-z_$%][\w$]*")


class Module:
    def __init__(self, units: Sequence[Unit]) -> None:
        self.units = tuple(units)
        self.frames: dict[str, int] = {}  # the bytes of stack of each function on a GPU, where they are known
        self.version = max(unit.version for unit in units)
        self.target = max(unit.target for unit in units)
        self._exported: dict[str, Function | Variable] = {}
        for unit in units:
            for name, symbol in unit.symbols.items():
                if symbol.linkage and is_defined(symbol):
                    self._export(name, symbol)
        # A name that is private to each of several units is kept apart by a suffix.
        self._keys: dict[Function | Variable, str] = {symbol: name for name, symbol in self._exported.items()}
        taken = set(self._exported)
        for number, unit in enumerate(units):
            for name, symbol in unit.symbols.items():
                if not symbol.linkage and is_defined(symbol):
                    self._keys.setdefault(symbol, f"{name}@{number}" if name in taken else name)
                    taken.add(name)
        self.functions = {key: symbol for symbol, key in self._keys.items() if isinstance(symbol, Function)}
        self.kernels = {key: function for key, function in self.functions.items() if function.is_kernel}
        self.variables = {key: symbol for symbol, key in self._keys.items() if isinstance(symbol, Variable)}
        self._function_numbers = {function: number for number, function in enumerate(self.functions.values())}
        self.variable_numbers = {variable: number for number, variable in enumerate(self.variables.values())}

    def _export(self, name: str, symbol: Function | Variable) -> None:
        known = self._exported.setdefault(name, symbol)
        if isinstance(known, Variable) and isinstance(symbol, Variable) and known.linkage == symbol.linkage == "common":
            self._exported[name] = max(known, symbol, key=lambda variable: variable.size)
        if known is symbol or symbol.linkage != "visible":
            return
        if known.linkage == "visible":
            raise PtxError(f"multiple definition of {name!r}")
        self._exported[name] = symbol

    def resolve(self, unit: Unit | None, name: str) -> Function | Variable | None:
        """What `name` means in `unit`: its definition if there is one, or else its declaration."""
        symbol = unit.symbols.get(name) if unit else None
        if symbol is None or (not symbol.linkage and is_defined(symbol)):
            return symbol
        return self._exported.get(symbol.name, symbol)

    def functions_named_by(self, function: Function) -> list[Function]:
        """Itself, and all that its body names, directly or through other functions."""
        found, seen = [function], {function}
        for caller in found:
            for name in SYMBOL.finditer(caller.body or ""):
                if isinstance(callee := self.resolve(caller.unit, name[0]), Function) and callee not in seen:
                    seen.add(callee)
                    found.append(callee)
        return found

    def function_address(self, function: Function) -> int:
        """It is the same wherever the module is loaded."""
        if function not in self._function_numbers:
            raise PtxError(f"undefined reference to {function.name!r}")
        return _FIRST_FUNCTION_ADDRESS + 16 * self._function_numbers[function]

    def symbol_of(self, variable: Variable) -> str:
        """The key under which the loader has the address of a global or constant variable."""
        if variable not in self._keys or variable.space not in ("global", "const"):
            raise PtxError(f"undefined reference to {variable.name!r}")
        return self._keys[variable]

    def initial_bytes(self, variable: Variable, addresses: Mapping[str, int]) -> bytes:
        def address_of(name: str) -> int:
            symbol = (variable.scope and variable.scope.find(name)) or self.resolve(variable.unit, name)
            if not isinstance(symbol, Function | Variable):
                raise PtxError(f"the initializer of {variable.name} names {name!r}, which is not declared")
            if isinstance(symbol, Variable):
                return addresses[self.symbol_of(symbol)]
            return self.function_address(symbol) if is_defined(symbol) else 0  # such as __cxa_pure_virtual

        return initial_bytes(variable, address_of)

    @cached_property
    def indirect_targets(self) -> list[Function]:
        """The device functions whose address is taken anywhere: another kernel may have stored the pointer."""
        named: set[Function | Variable | None] = set()
        for function in self.functions.values():
            names = SYMBOL.findall(" ".join(_MOVED_OPERANDS.findall(function.body or "")))
            named.update(self.resolve(function.unit, name) for name in names)
        for variable in self.variables.values():
            named.update(self.resolve(variable.unit, found[0]) for found in SYMBOL.finditer(variable.initializer or ""))
        return [function for function in self.functions.values() if function in named and not function.is_kernel]


def parse(text: str, ptxas_options: Sequence[str] = ()) -> Module:
    unit = parse_unit(text)
    options = " ".join(ptxas_options)
    unit.is_optimised &= not _UNOPTIMISED.search(options)
    unit.contracts = unit.is_optimised and not _WITHOUT_CONTRACTION.search(options)
    return Module([unit])
