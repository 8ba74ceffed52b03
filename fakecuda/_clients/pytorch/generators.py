"""Random operators draw from the CPU's generator, seeded by the CUDA generator's seed and offset.

So that generator's state is all the state there is, and it moves on with each operator as it does on a GPU.
"""

from __future__ import annotations

import torch

from fakecuda._clients.pytorch.operators import Arguments, Operator

_STEP = 4  # an offset must be a multiple of it


def source_for(operator: Operator, arguments: Arguments, device: int) -> torch.Generator | None:
    """The CUDA generator, if the call draws any number."""
    if operator.given(arguments, "dropout_p") == 0 or False in (
        arguments.get("train"),
        operator.given(arguments, "training"),
    ):
        return None
    generator = arguments.get("generator")
    if generator is None:
        return torch.cuda.default_generators[device]
    if generator.device.type != "cuda":
        raise RuntimeError(f"Expected a 'cuda' device type for generator but found '{generator.device.type}'")
    return generator


def draw_from(source: torch.Generator | None) -> torch.Generator:
    generator = torch.Generator()
    if source is not None:
        offset = source.get_offset()
        source.set_offset(offset + _STEP)
        # The CPU's generator keeps 32 bits of a seed. An odd factor keeps the offsets of one seed apart.
        generator.manual_seed((hash((source.initial_seed(), 0)) + offset // _STEP * 0x9E3779B1) % 2**32)
    return generator
