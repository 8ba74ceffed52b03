"""What a lowering works with: the current instruction, and its operands as registers."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from fakecuda._ptx.errors import PtxError, UnsupportedPtxError
from fakecuda._ptx.ir import (
    KERNEL_FRAME,
    LOCAL_WINDOW,
    RANK_SHIFT,
    SHARED_WINDOW,
    BasicBlock,
    Kernel,
    Preset,
    Register,
    Routine,
    Space,
)
from fakecuda._ptx.lowering.emitter import Emitter, lane_bits
from fakecuda._ptx.lowering.special_registers import read_special
from fakecuda._ptx.module import Module
from fakecuda._ptx.parsing.expressions import literal_bits
from fakecuda._ptx.parsing.unit import is_defined
from fakecuda._ptx.syntax import (
    TYPE_BITS,
    Address,
    FloatBits,
    Function,
    Label,
    LexicalScope,
    Negated,
    Offset,
    Operand,
    Statement,
    Variable,
    Vector,
)

_SPACES = {"global": Space.GLOBAL, "const": Space.GLOBAL, "shared": Space.SHARED, "local": Space.LOCAL}
_COMPONENTS = {"": "", **dict(zip("xyzwrgba", "xyzwxyzw", strict=True))}
WINDOWS = {Space.SHARED: SHARED_WINDOW, Space.LOCAL: LOCAL_WINDOW}


class Builder(Emitter):
    statement: Statement
    words: list[str]  # the opcode, split at its dots

    def __init__(
        self,
        module: Module,
        kernel: Kernel,
        routine: Routine,
        routine_of: Callable[[Function], Routine],
    ) -> None:
        super().__init__(kernel, routine)
        self.module = module
        self.routine_of = routine_of
        self.outgoing_offsets: dict[Variable, int] = {}  # of the parameters of calls, from the top of the stack
        self.label_blocks: dict[Label, BasicBlock] = {}
        self._kernel_parameters = set(routine.function.parameters if routine.function.is_kernel else ())
        self._registers: dict[tuple[Variable, str], Register] = {}
        self._named: dict[tuple[LexicalScope, str], Register] = {}  # saves looking a name up again
        self._extensions: list[tuple[str, Register, Register]] = []

    def begin(self, statement: Statement) -> None:
        self.statement = self.origin = statement
        self.words = statement.opcode.split(".")

    def finish(self) -> None:
        for opcode, result, value in self._extensions:
            self.compute(opcode, value, into=result)
        self._extensions.clear()

    def operands(self, *counts: int) -> tuple[Operand, ...]:
        """The instruction's operands, of which there must be one of `counts`."""
        operands = self.statement.operands
        if len(operands) not in counts:
            raise PtxError(f"{self.statement.opcode} takes {' or '.join(map(str, counts))} operands")
        return operands

    def types(self) -> list[str]:
        return [word for word in self.words if word in TYPE_BITS]

    def type(self) -> str:
        types = self.types()
        if not types:
            raise PtxError(f"{self.statement.opcode} needs a type")
        return types[-1]

    def choice(self, options: Iterable[str], default: str | None = None) -> str:
        """The one of `options` that is among the modifiers."""
        chosen = next((option for option in options if option in self.words[1:]), default)
        if chosen is None:
            raise self.unsupported()
        return chosen

    def allow(self, *groups: Iterable[str]) -> None:
        """Refuse the instruction if it has a modifier that is neither a type nor in one of `groups`."""
        if set(self.words[1:]).difference(TYPE_BITS, *groups):
            raise self.unsupported()

    def unsupported(self) -> UnsupportedPtxError:
        return UnsupportedPtxError(f"the instruction {self.statement.opcode} is not supported")

    def find(self, name: str) -> Variable | Label | Function | None:
        return self.statement.scope.find(name) or self.module.resolve(self.routine.function.unit, name)

    def label(self, operand: Operand) -> BasicBlock:
        label = self.find(operand) if isinstance(operand, str) else None
        if not isinstance(label, Label):
            raise PtxError(f"{operand} is not a label")
        return self.label_blocks.setdefault(label, BasicBlock())

    def register_variable(self, operand: Operand) -> Variable | None:
        """The declaration of `operand` if it is a register."""
        variable = self.statement.scope.find(operand.partition(".")[0]) if isinstance(operand, str) else None
        return variable if isinstance(variable, Variable) and variable.space == "reg" else None

    def register(self, operand: Operand) -> Register:
        """A declared register. The components of a vector, and the halves of a .b128, are `name.x` and so on."""
        register = self._find_register(operand) if isinstance(operand, str) else None
        if register is None:
            raise PtxError(f"{operand} is not a declared register")
        return register

    def _find_register(self, name: str) -> Register | None:
        key = self.statement.scope, name
        register = self._named.get(key)
        if register is None and (variable := self.register_variable(name)):
            register = self._named[key] = self.declared_register(variable, name)
        return register

    def declared_register(self, variable: Variable, operand: str) -> Register:
        name, _, component = operand.partition(".")
        is_compound = variable.components > 1 or variable.type == "b128"
        if component not in _COMPONENTS or bool(component) != is_compound:
            raise PtxError(f"{operand} is not a scalar register")
        number = name.removeprefix(variable.name).lstrip("0")  # %r01 is %r1
        key = variable, f"{number}.{_COMPONENTS[component]}"
        if key not in self._registers:
            self._registers[key] = Register(64 if variable.type == "b128" else lane_bits(variable.type), operand)
        return self._registers[key]

    def elements(self, operand: Operand, count: int) -> tuple[Operand, ...]:
        """The `count` parts of `{a, b}`, of a vector register or of a .b128 register; or a lone operand."""
        if isinstance(operand, Vector):
            items = operand.items
        elif count > 1 and isinstance(operand, str):
            items = tuple(operand if operand == "_" else f"{operand}.{component}" for component in "xyzw"[:count])
        else:
            items = (operand,)
        if len(items) != count:
            raise PtxError(f"expected a vector of {count} elements")
        return items

    def result(self, operand: Operand, ptx_type: str) -> Register:
        """Where to put a value of this type. A wider register gets it, extended, when the instruction ends."""
        bits = lane_bits(ptx_type)
        register = Register(bits) if operand == "_" else self.register(operand)
        if register.bits == bits:
            return register
        if (bits, register.bits) != (32, 64):
            raise PtxError(f"{operand} cannot hold a .{ptx_type}")
        value = Register(32)
        self._extensions.append(("cvt.s64.s32" if ptx_type[0] == "s" else "cvt.u64.u32", register, value))
        return value

    def source(self, operand: Operand, ptx_type: str) -> Register:
        """A register that holds `operand` as a value of this type. Bits above the type's may be junk."""
        bits = lane_bits(ptx_type)
        if isinstance(operand, str) and (register := self._find_register(operand)):
            if register.bits < bits:
                raise PtxError(f"{operand} is too narrow for .{ptx_type}")
            return self.resize(register, bits)
        if isinstance(operand, int | float | FloatBits):
            return self.constant(literal_bits(operand, ptx_type), bits)
        if isinstance(operand, Negated) and bits == 1:
            return self.compute("not.pred", self.source(operand.name, "pred"))
        if isinstance(operand, str) and (special := read_special(self, operand)):
            return self.resize(special, bits)
        if isinstance(operand, str | Offset):
            return self.resize(self._symbol_value(operand, bits), bits)
        raise PtxError(f"an operand cannot stand for a .{ptx_type}")

    def _symbol_value(self, operand: str | Offset, bits: int) -> Register:
        name, amount, in_elements, subscript = Offset(operand, 0) if isinstance(operand, str) else operand
        if self.register_variable(name):
            register = self.register(name)
            return self.compute(f"add.s{register.bits}", register, amount)
        symbol = self.find(name)
        if isinstance(symbol, Function):
            return self.constant(self.module.function_address(symbol), 64)
        if not isinstance(symbol, Variable):
            raise PtxError(f"{name} is not declared")
        base, offset = self.locate(symbol)
        if base.bits > bits:
            raise UnsupportedPtxError(f"the address of {name} needs a 64-bit register")
        stride = max(TYPE_BITS[symbol.type] // 8, 1) if in_elements else 1  # a scalar's, also in an array of vectors
        if subscript:
            index = self.source(subscript, "s32")
            base = self.compute("mad.wide.s32" if base.bits == 64 else "mad.lo.s32", index, stride, base)
        offset += amount * stride
        return self.compute(f"add.s{base.bits}", base, offset) if offset else base

    def space_of(self, variable: Variable) -> Space:
        if variable.space != "param":
            return _SPACES[variable.space]
        return Space.GLOBAL if self.is_kernel_parameter(variable) else Space.LOCAL

    def is_kernel_parameter(self, variable: Variable) -> bool:
        return variable in self._kernel_parameters

    def locate(self, variable: Variable) -> tuple[Register, int]:
        """The address of a variable in its own state space, as a register and an offset."""
        if self.is_kernel_parameter(variable):
            return self.kernel.preset(64, Preset.PARAMETER_ADDRESS), variable.offset
        if variable in self.outgoing_offsets:
            return self.routine.stack_top, self.outgoing_offsets[variable]
        if variable in self.routine.local_offsets:
            offset = self.routine.local_offsets[variable]
            return (
                (self.constant(KERNEL_FRAME + offset), 0)
                if self.routine is self.kernel.main
                else (self.routine.frame, offset)
            )
        if variable.space == "shared" and is_defined(variable):
            address = self.kernel.shared_addresses.setdefault(variable, Register(32, variable.name, Preset.CONSTANT))
            if self.kernel.maps_shared:
                address = self.compute(
                    "mad.lo.s32", self.kernel.preset(32, Preset.CLUSTER_RANK), 1 << RANK_SHIFT, address
                )
            return address, 0
        return self.kernel.relocation(64, self.module.symbol_of(variable)), 0

    def space(self) -> Space:
        """The state space among the modifiers."""
        for word in self.words:
            name = word.partition(":")[0]
            if name in _SPACES:
                return _SPACES[name]
            if name == "param":
                return Space.GLOBAL if self.routine.function.is_kernel else Space.LOCAL
        return Space.GENERIC

    def address(self, operand: Operand, space: Space) -> tuple[Space, tuple[Register, int]]:
        """The space, register and offset of `[base+offset]` or `array[index]`. Shared and local ones have 32 bits."""
        array = self.find(operand.name) if isinstance(operand, Offset) and operand.in_elements else None
        if isinstance(operand, Offset) and isinstance(array, Variable) and array.space != "reg":
            return self.space_of(array), (self._symbol_value(operand, 64), 0)
        if not isinstance(operand, Address):
            raise PtxError("expected an address in brackets")
        base, offset = self.constant(0, 64), operand.offset
        if operand.base and self.register_variable(operand.base):
            base = self.register(operand.base)
        elif operand.base:
            variable = self.find(operand.base)
            if not isinstance(variable, Variable):
                raise PtxError(f"{operand.base} is not a declared variable")
            space = self.space_of(variable)
            base, start = self.locate(variable)
            offset += start
        if not -(1 << 47) < offset < 1 << 47:
            raise PtxError("the offset is out of range")
        return space, (self.resize(base, 32 if space in WINDOWS else 64), offset)

    def accessed_address(self, operand: Operand) -> tuple[Space, tuple[Register, int]]:
        """In the instruction's state space. One that may be in another block's shared memory becomes generic."""
        space, (base, offset) = self.address(operand, self.space())
        if space is Space.SHARED and self.kernel.maps_shared and "shared::cluster" in self.words:
            return Space.GENERIC, (self.compute("add.s64", self.resize(base, 64), SHARED_WINDOW), offset)
        return space, (base, offset)

    def whole_address(self, operand: Operand, space: Space) -> Register:
        """With its offset added. The low half of a generic address in the shared window is the shared one."""
        found, (base, offset) = self.address(operand, space)
        if found is not space:
            raise PtxError(f"{self.statement.opcode} needs an address in {space.name.lower()} memory")
        return self.compute(f"add.s{base.bits}", base, offset) if offset else base
