"""Runs an operator's CPU kernel: on views of device memory, or on made-up values to learn what it returns."""

from __future__ import annotations

import contextlib
from typing import Any, NamedTuple

import torch

from fakecuda._clients.pytorch import precision
from fakecuda._clients.pytorch.operators import Arguments, Operator, map_tensors, tensors_in
from fakecuda._clients.pytorch.views import Layout, is_plain

LARGE = 1 << 15  # elements, from which it pays to spare a result its copy
FAILURES = (RuntimeError, IndexError, ValueError, TypeError)
_MOST_PLANS = 4096
_DATA = frozenset({bool, int, float, complex, str, torch.dtype, torch.layout, torch.memory_format})


class Plan(NamedTuple):
    """What a call gives, whatever its operands hold."""

    result: Any  # with a Layout for each tensor
    resized: dict[str, Layout]  # by the names of the arguments


plans: dict[object, Plan] = {}  # by `signature`


def _run(operator: Operator, arguments: Arguments) -> Any:
    if precision.widens(operator, arguments):
        return precision.in_float32(operator, arguments)
    return operator.on_cpu(arguments)


def run(operator: Operator, arguments: Arguments) -> tuple[Any, Arguments]:
    """The result, and the new values of the arguments that the kernel has resized, which a view cannot be."""
    if not operator.written:
        return _run(operator, arguments), {}
    # A failed resize leaves its tensor changed.
    before = {name: each.detach() for name in operator.written if isinstance(each := arguments.get(name), torch.Tensor)}
    own = {name: tensor.clone() for name, tensor in before.items() if not tensor.numel()}
    try:
        result = _run(operator, arguments | own)
    except RuntimeError as error:
        if "not resizable" not in str(error):
            raise
        own = {name: tensor.clone() for name, tensor in before.items()}
        result = _run(operator, arguments | own)
    after = arguments | own
    resized = {}
    for name, tensor in before.items():
        if after[name].shape != tensor.shape or (name not in own and after[name].stride() != tensor.stride()):
            resized[name] = after[name].clone()
        elif name in own:
            tensor.copy_(own[name])
    return result, resized


def run_into(operator: Operator, arguments: Arguments, targets: list[torch.Tensor]) -> None:
    """`targets` are views for the new tensors of the call's plan."""
    if targets and targets[0].numel() >= LARGE and not precision.widens(operator, arguments):
        direct = operator.out_variant
        if direct is not None and len(direct.outs) == len(targets):
            outs = {name: target.detach() for name, target in zip(direct.outs, targets, strict=True)}
            direct.on_cpu(arguments | outs)
            for out, target in zip(outs.values(), targets, strict=True):
                if out.stride() != target.stride():
                    target.copy_(out.clone())
            return
    new = tensors_in(operator.new_part(_run(operator, arguments)))
    if [tensor.shape for tensor in new] != [target.shape for target in targets]:
        raise NotImplementedError("fakecuda cannot queue it, since its shapes depend on its values")
    for target, tensor in zip(targets, new, strict=True):
        target.copy_(tensor)


def signature(operator: Operator, arguments: Arguments) -> object:
    return operator, torch.get_default_dtype(), *arguments, *map(_describe, arguments.values())


def _describe(value: Any) -> object:
    if isinstance(value, torch.Tensor):
        return value.shape, value.stride(), value.dtype
    if type(value) in _DATA:
        return type(value), value
    return tuple(map(_describe, value)) if isinstance(value, list | tuple) else None


def remember(key: object, result: Any, resized: Arguments) -> Plan | None:
    if not all(map(is_plain, tensors_in(result))):
        return None
    if len(plans) >= _MOST_PLANS:
        plans.clear()
    layouts = {name: Layout.of(tensor) for name, tensor in resized.items()}
    plan = plans[key] = Plan(map_tensors(lambda tensor: Layout.of(torch.empty_like(tensor)), result), layouts)
    return plan


def rehearse(operator: Operator, arguments: Arguments) -> Plan | None:
    """None for a sparse result, say. What it raises is most likely caused by the shapes and dtypes."""
    key = signature(operator, arguments)
    if (plan := plans.get(key)) is not None:
        return plan
    with contextlib.suppress(*FAILURES):
        return remember(key, *run(operator, _made_up(operator, arguments, 0)))  # a valid index
    return remember(key, *run(operator, _made_up(operator, arguments, 1)))  # a valid divisor or weight


def _made_up(operator: Operator, arguments: Arguments, value: int) -> Arguments:
    made_up = {
        name: map_tensors(lambda each: Layout.of(each).filled(value), given) for name, given in arguments.items()
    }
    return made_up | {"generator": torch.Generator()} if operator.is_random else made_up
