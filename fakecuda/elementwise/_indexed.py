"""Kernels over several arrays at once: gathers, scatters and linear combinations.

Those that read through texture references return them too, for the caller to bind. CUDA 12 removed texture
references, so compiling these gives fakecuda's deprecation warning.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from fakecuda.elementwise._generator import Parameter, get_elwise_kernel, get_elwise_kernel_and_types
from fakecuda.tools import ScalarArg, VectorArg, context_dependent_memoize, dtype_to_ctype

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

    from fakecuda.driver import Function, TextureReference


def _numbered(name: str, count: int) -> list[str]:
    return [f"{name}{number}" for number in range(count)]


def _with_textures(
    name: str, parameters: list[Parameter], statements: Sequence[str], textures: dict[str, DTypeLike]
) -> tuple[Function, list[TextureReference]]:
    declarations = [f"texture<{dtype_to_ctype(dtype, True)}, 1> {texture};" for texture, dtype in textures.items()]
    preamble = "\n".join(["#include <pycuda-helpers.hpp>", *declarations])
    module, kernel, parameters = get_elwise_kernel_and_types(
        parameters, ";\n".join(statements), name, preamble=preamble
    )
    references = [module.get_texref(texture) for texture in textures]
    return kernel.prepare([parameter.struct_char for parameter in parameters], texrefs=references), references


@context_dependent_memoize
def get_take_kernel(
    dtype: DTypeLike, idx_dtype: DTypeLike, vec_count: int = 1
) -> tuple[Function, list[TextureReference]]:
    """`target[i] = source[reads[i]]` for each of `vec_count` pairs."""
    return _with_textures(
        "take",
        [VectorArg(idx_dtype, "reads"), *(VectorArg(dtype, name) for name in _numbered("target", vec_count))],
        [f"target{k}[i] = fp_tex1Dfetch(source{k}, reads[i])" for k in range(vec_count)],
        dict.fromkeys(_numbered("source", vec_count), dtype),
    )


@context_dependent_memoize
def get_take_put_kernel(
    dtype: DTypeLike, idx_dtype: DTypeLike, with_offsets: bool, vec_count: int = 1
) -> tuple[Function, list[TextureReference]]:
    """`target[writes[i]] = source[reads[i] + offset]` for each of `vec_count` pairs."""
    parameters: list[Parameter] = [VectorArg(idx_dtype, "writes"), VectorArg(idx_dtype, "reads")]
    parameters += [VectorArg(dtype, name) for name in _numbered("target", vec_count)]
    offsets = _numbered("offset", vec_count) if with_offsets else ["0"] * vec_count
    if with_offsets:
        parameters += [ScalarArg(idx_dtype, name) for name in offsets]
    statements = [f"target{k}[writes[i]] = fp_tex1Dfetch(source{k}, reads[i] + {offsets[k]})" for k in range(vec_count)]
    return _with_textures("take_put", parameters, statements, dict.fromkeys(_numbered("source", vec_count), dtype))


@context_dependent_memoize
def get_put_kernel(dtype: DTypeLike, idx_dtype: DTypeLike, vec_count: int = 1) -> Function:
    """`target[writes[i]] = source[i]` for each of `vec_count` pairs."""
    arrays = [VectorArg(dtype, name) for role in ("target", "source") for name in _numbered(role, vec_count)]
    statements = [f"target{k}[writes[i]] = source{k}[i]" for k in range(vec_count)]
    return get_elwise_kernel([VectorArg(idx_dtype, "writes"), *arrays], ";\n".join(statements), "put")


@context_dependent_memoize
def get_linear_combination_kernel(
    summand_descriptors: Sequence[tuple[bool, DTypeLike, DTypeLike]], dtype_z: DTypeLike
) -> tuple[Function, list[TextureReference]]:
    """`z = a0 * x0 + a1 * x1 + ...`. A descriptor says if its factor is on the device, its dtype, and the array's."""
    parameters: list[Parameter] = []
    terms, textures = [], {}
    for k, (on_device, factor_dtype, array_dtype) in enumerate(summand_descriptors):
        if on_device:
            textures[f"a{k}"] = factor_dtype
        else:
            parameters.append(ScalarArg(factor_dtype, f"a{k}"))
        parameters.append(VectorArg(array_dtype, f"x{k}"))
        terms.append(f"fp_tex1Dfetch(a{k}, 0) * x{k}[i]" if on_device else f"a{k} * x{k}[i]")
    parameters.append(VectorArg(dtype_z, "z"))
    return _with_textures("linear_combination", parameters, [f"z[i] = {' + '.join(terms)}"], textures)
