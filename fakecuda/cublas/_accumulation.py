"""output = alpha * product(inputs) + beta * output, for one matrix or a batch."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from fakecuda._math import Call, Operand, Scalar, Values
from fakecuda._math.batches import PointerArray, parts

Batch = Operand | PointerArray
# It gets the inputs' values, and then an array that it may return the product in, or None.
Product = Callable[[Values, Values, Values | None], Values]


def declare(call: Call, batch: Batch, writes: bool = False) -> None:
    """What is known at the call."""
    if isinstance(batch, PointerArray):
        call.reads(batch.pointers)
    else:
        (call.writes if writes else call.reads)(batch)


def accumulation(
    call: Call, alpha: Scalar, inputs: Sequence[Batch], product: Product, beta: Scalar, output: Batch,
    *, tests_alpha: bool = True,
) -> Callable[[], None]:  # fmt: skip
    """Declares the operands, and returns the action.

    The output is not read if beta is zero. Nor are the inputs if alpha is, in the functions where a GPU tests for that.
    """
    if 0 in output.shape:
        return lambda: None
    if 0 in inputs[0].shape or not (call.has_device_scalars or alpha() or not tests_alpha):
        inputs = ()
    for batch in inputs:
        declare(call, batch)
    declare(call, output, writes=True)
    if isinstance(output, Operand):
        call.require_apart(output, *(batch for batch in inputs if isinstance(batch, Operand)))

    def compute() -> None:
        scale, weight = alpha(), beta()
        for _, (target, *sources) in parts(output, *(inputs if scale or not tests_alpha else ())):
            if isinstance(output, PointerArray):
                call.writes(target)
                call.require_apart(target, *map(call.reads, sources))
            earlier = call.reads(target).load() if weight else None
            if not sources:
                if weight != 1:
                    target.store(0 if earlier is None else weight * earlier)
                continue
            place = None if weight or target.rows_in_use else target.view()
            values = product(sources[0].load(), sources[1].load(), place)
            if scale != 1:
                values *= scale
            if earlier is not None:
                values += earlier if weight == 1 else weight * earlier
            if values is not place:
                target.store(values)

    return compute
