"""Compares PyTorch's own samples of every operator on "cuda" and on the CPU, forward and backward.

    pip install expecttest
    fakecuda run benchmarks/pytorch_opinfo.py [--queued] [--samples N] [word ...]

In bfloat16 a result may agree with the CPU's, or with the CPU's in float32 once rounded, which is how a GPU computes.
"""

from __future__ import annotations

import argparse
import contextlib
import itertools
import re
import warnings
from collections import Counter
from typing import Any

import torch
from torch.testing._internal.common_methods_invocations import op_db
from torch.utils._pytree import tree_leaves, tree_map

from fakecuda._runtime import state

# Their results are random, uninitialised or sparse; or they exist for one of the two devices only.
LEFT_OUT = re.compile(
    r".*(rand|dropout|empty|sparse|bernoulli|multinomial|fractional_max_pool|rrelu|_lowrank).*"
    r"|normal.*|uniform|cauchy|exponential|geometric|log_normal|.*multi_head_attention_forward|jiterator.*|.*_for_cpu"
)


def moved(value: Any, device: str, widens: bool) -> Any:
    """A tensor with its whole storage, since some operators read beyond their view."""
    if isinstance(value, torch.Tensor) and value.is_cuda:
        storage = value.detach().as_strided((value.untyped_storage().nbytes() // value.element_size(),), (1,), 0)
        storage = storage.to(device, moved(value.dtype, device, widens), copy=True)
        return storage.as_strided(value.shape, value.stride(), value.storage_offset()).requires_grad_(
            value.requires_grad
        )
    if isinstance(value, str | torch.device) and str(value).startswith("cuda"):
        return device
    return torch.float32 if widens and value is torch.bfloat16 else value


def results(op: Any, sample: Any, device: str, widens: bool = False) -> list[Any]:
    given = tree_map(lambda each: moved(each, device, widens), (sample.input, sample.args, sample.kwargs))
    output = op(given[0], *given[1], **given[2])
    if sample.output_process_fn_grad is not None and op.supports_autograd:
        output = sample.output_process_fn_grad(output)
    outputs, inputs = ([x for x in tree_leaves(each) if getattr(x, "requires_grad", False)] for each in (output, given))
    seeds = [torch.linspace(0.5, 1.5, x.numel()).bfloat16().reshape(x.shape).to(x.device, x.dtype) for x in outputs]
    gradients = torch.autograd.grad(outputs, inputs, seeds, allow_unused=True) if outputs and inputs else ()
    return [x.detach().cpu() if isinstance(x, torch.Tensor) else x for x in tree_leaves((output, gradients))]


def compare(op: Any, sample: Any, dtype: torch.dtype) -> None:
    ours, failure = results(op, sample, "cuda"), None
    tolerance = {"rtol": 1.6e-2, "atol": 1e-2} if dtype is torch.bfloat16 else {"rtol": 1e-4, "atol": 1e-4}
    for widens in (False, True)[: 1 + (dtype is torch.bfloat16)]:
        try:
            for got, expected in zip(ours, results(op, sample, "cpu", widens), strict=True):
                if isinstance(got, torch.Tensor | float):
                    torch.testing.assert_close(got, expected, equal_nan=True, check_dtype=not widens, **tolerance)
                else:
                    assert got == expected, f"{got} is not {expected}"
            return
        except Exception as error:
            failure = error
    raise failure


def outcome(op: Any, dtype: torch.dtype, most_samples: int | None) -> str:
    requires_grad = op.supports_autograd and dtype in op.supported_backward_dtypes("cpu")
    requires_grad &= dtype in op.supported_backward_dtypes("cuda")
    try:
        for sample in itertools.islice(op.sample_inputs("cuda", dtype, requires_grad=requires_grad), most_samples):
            if not sample.kwargs.get("dropout_p"):
                compare(op, sample, dtype)
    except Exception as error:
        with contextlib.suppress(Exception):
            torch.cuda.synchronize()
        state.clear_faults()
        return f"{type(error).__name__}: {' '.join(str(error).split())[:200]}"
    return ""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("words", nargs="*", help="only the entries whose names contain one")
    parser.add_argument("--queued", action="store_true", help="as in a program with several streams")
    parser.add_argument("--samples", type=int, help="the most for one entry")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    if options.queued:
        torch.cuda.Stream()
    counts: Counter[tuple[torch.dtype, bool]] = Counter()
    for op, dtype in itertools.product(op_db, (torch.float32, torch.bfloat16)):
        is_chosen = any(word in op.full_name for word in options.words or [""]) and not LEFT_OUT.fullmatch(op.full_name)
        if is_chosen and op.supports_dtype(dtype, "cpu") and op.supports_dtype(dtype, "cuda"):
            if failure := outcome(op, dtype, options.samples):
                print(op.full_name, dtype, failure, flush=True)
            counts[dtype, not failure] += 1
    for dtype in (torch.float32, torch.bfloat16):
        print(f"{dtype}: {counts[dtype, True]} of {counts[dtype, True] + counts[dtype, False]} entries agree")


if __name__ == "__main__":
    main()
