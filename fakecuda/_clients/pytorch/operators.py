"""What an operator's schema and tags say about running it on the CPU."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping
from typing import Any

import torch

Arguments = dict[str, Any]  # by their names in the schema

_CPU_KEYS = ("CPU", "CompositeExplicitAutograd", "CompositeExplicitAutogradNonFunctional", "CompositeImplicitAutograd")
_UNDECLARED_WRITES = ("running_mean", "running_var")  # by a batch norm that is training


def names(text: str) -> frozenset[str]:
    return frozenset(text.split())


def overload_named(name: str) -> Any:
    namespace, _, rest = name.partition("::")
    packet, _, overload = rest.partition(".")
    return getattr(getattr(getattr(torch.ops, namespace), packet), overload or "default")


def family_of(name: str) -> str:
    """Such as add, for aten::add_.Tensor."""
    packet = name.partition("::")[2].partition(".")[0]
    return packet if packet.endswith("__") else packet.removesuffix("_")


def has_cpu_kernel(name: str) -> bool:
    return any(torch._C._dispatch_has_kernel_for_dispatch_key(name, key) for key in _CPU_KEYS)


class Operator:
    def __init__(self, overload: Any, stand_ins: Mapping[str, Callable[..., Any]]) -> None:
        schema = overload._schema
        self.overload = overload
        self.name: str = overload.name()  # such as aten::add_.Tensor
        packet = schema.name.partition("::")[2]
        self.family = family_of(self.name)
        self.parameters: list[str] = [each.name for each in schema.arguments]
        self.defaults: Arguments = {
            each.name: each.default_value for each in schema.arguments if each.has_default_value()
        }
        tensors = [each for each in schema.arguments if "Tensor" in str(each.type)]
        self.tensors = [each.name for each in tensors]  # and lists of them
        self.outs = [each.name for each in tensors if each.is_out]
        self.written = [each.name for each in tensors if each.alias_info and each.alias_info.is_write]
        if "batch_norm" in packet and "backward" not in packet:
            self.written += [name for name in _UNDECLARED_WRITES if name in self.tensors and name not in self.written]
        by_alias = {frozenset(each.alias_info.before_set): each.name for each in tensors if each.alias_info}
        # For each result, the argument that it is.
        self.results: list[str | None] = [
            each.alias_info and by_alias.get(frozenset(each.alias_info.before_set)) for each in schema.returns
        ]
        tags = {tag.name for tag in overload.tags}
        self.is_simple_loop = bool(tags & {"pointwise", "reduction"}) or self.family in ("copy", "fill", "zero")
        self.is_random = "nondeterministic_seeded" in tags and "backward" not in packet
        self.depends_on_values = bool(tags & {"dynamic_output_shape", "data_dependent_output"})  # for its shapes
        self.takes_numbers: bool = torch._C._should_allow_numbers_as_tensors(packet)
        self.stand_in = stand_ins.get(self.name.partition("::")[2])

    def on_cpu(self, arguments: Arguments) -> Any:
        """A stand-in gets every argument in the schema's order, and a random one a generator too."""
        if self.stand_in is None:
            return self.overload(**arguments)
        given = self.defaults | arguments
        generator = {"generator": given["generator"]} if self.is_random else {}
        return self.stand_in(*(given[name] for name in self.parameters if name != "generator"), **generator)

    def new_part(self, result: Any) -> Any:
        """Of a result, with None for what is an argument."""
        if len(self.results) == 1:
            return None if self.results[0] else result
        return [None if name else each for name, each in zip(self.results, result or (), strict=True)]

    def returned(self, new: Any, arguments: Arguments) -> Any:
        """The whole result, from its new part."""
        if len(self.results) == 1:
            return arguments[self.results[0]] if self.results[0] else new
        return tuple(arguments[name] if name else each for name, each in zip(self.results, new, strict=True)) or None

    def given(self, arguments: Arguments, name: str) -> Any:
        return arguments.get(name, self.defaults.get(name))

    @functools.cached_property
    def out_variant(self) -> Operator | None:
        """The overload that does the same into `out`, if it does not merely copy the result there."""
        if self.written or self.stand_in or self.is_random:
            return None
        packet, own = self.overload.overloadpacket, [(each.name, each.type) for each in self.overload._schema.arguments]
        for other in (getattr(packet, name) for name in packet.overloads()):
            inputs = [(each.name, each.type) for each in other._schema.arguments if not each.is_out]
            is_out = len(other._schema.arguments) - len(inputs) == len(self.results)
            if is_out and inputs == own and torch._C._dispatch_has_kernel_for_dispatch_key(other.name(), "CPU"):
                return Operator(other, {})
        return None


def tensors_in(value: Any) -> list[torch.Tensor]:
    """Of an argument or a result."""
    if isinstance(value, torch.Tensor):
        return [value]
    return [tensor for item in value for tensor in tensors_in(item)] if isinstance(value, list | tuple) else []


def map_tensors(function: Callable[[Any], Any], value: Any, kind: type = torch.Tensor) -> Any:
    """`kind` is for what stands in their place."""
    if isinstance(value, kind):
        return function(value)
    if type(value) in (list, tuple):
        return type(value)([map_tensors(function, item, kind) for item in value])
    return value
