"""Runs a few PTX instructions with each thread's inputs in i0, i1, ... and its outputs in o0, o1, ...

They may also use the 64-bit argument h, the thread's number t, the address s of 8 KB of shared memory, and the
spare registers u and v (32 bits), d0-d23 (64 bits), w0-w7 (16 bits), p and q (predicates).
"""

import numpy as np
import pycuda.driver as cuda

from fakecuda import _runtime
from fakecuda._runtime.textures import arrays
from fakecuda._runtime.textures import objects as textures

_CHANNELS = dict(zip("BHIbhief", arrays.ChannelFormat, strict=True))


def vector(prefix, count, first=0):
    return "{" + ", ".join(f"{prefix}{first + index}" for index in range(count)) + "}"


def columns(*values):
    """The bits of each thread's inputs: of 32-bit floats for floats, else of 32-bit integers."""
    values = np.broadcast_arrays(*map(np.atleast_1d, values))
    words = [each.astype(np.float32).view(np.uint32) if each.dtype.kind == "f" else each for each in values]
    return np.stack([each.astype(np.int64).astype(np.uint32) for each in words], axis=1)


def load(body, input_count, output_count, directives=""):
    loads = "".join(f"ld.global.b32 i{index}, [a + {4 * index}];" for index in range(input_count))
    clears = "".join(f"mov.b32 o{index}, 0;" for index in range(output_count))
    stores = "".join(f"st.global.b32 [b + {4 * index}], o{index};" for index in range(output_count))
    text = f"""
        .version 8.7
        .target sm_90
        .address_size 64
        .visible .entry run(.param .u64 inputs, .param .u64 outputs, .param .u64 argument) {directives} {{
            .reg .b32 i<{input_count + 1}>, o<{output_count + 1}>, t, u, v, s;
            .reg .b64 a, b, h, d<24>;
            .reg .b16 w<8>;
            .reg .pred p, q;
            .shared .align 128 .b8 tiles[8192];
            mov.u32 s, tiles; mov.u32 t, %tid.x; mov.u32 u, %ctaid.x; mov.u32 v, %ntid.x; mad.lo.u32 t, u, v, t;
            ld.param.u64 a, [inputs]; ld.param.u64 b, [outputs]; ld.param.u64 h, [argument];
            mad.wide.u32 a, t, {4 * input_count}, a; mad.wide.u32 b, t, {4 * output_count}, b;
            {loads} {clears}
            {body};
            {stores}
            ret;
        }}"""
    return cuda.module_from_buffer(text.encode()).get_function("run")


def run(body, inputs, output_count, argument=0, block=32, directives=""):
    """One thread for each row of `inputs`."""
    threads, input_count = inputs.shape
    block = min(block, threads)
    assert inputs.dtype == np.uint32 and threads % block == 0
    outputs = np.zeros((threads, output_count), np.uint32)
    kernel = load(body, input_count, output_count, directives)
    arguments = cuda.In(np.ascontiguousarray(inputs)), cuda.Out(outputs), np.uint64(int(argument))
    kernel(*arguments, block=(block, 1, 1), grid=(threads // block, 1))
    return outputs


def contents(array, dtype=np.uint8):
    """An array's own memory."""
    return _runtime.Span(array.address, array.size).view().view(dtype)


def make_resource(levels, kind="array", dimensions=2, flags=0):
    """Each level has the shape (slices, rows, width, channels)."""
    context, (slices, rows, width, channels) = _runtime.current_context(), levels[0].shape
    texel = arrays.TexelFormat(_CHANNELS[levels[0].dtype.char], channels)
    if kind in ("linear", "pitch"):
        row_bytes = width * texel.size
        memory = _runtime.allocate(context, rows * (pitch := -(-row_bytes // 32) * 32 + 32))
        _runtime.Span.box(memory.address, row_bytes, rows, pitch).view()[0] = levels[0].reshape(rows, -1).view(np.uint8)
        if kind == "linear":
            return textures.LinearMemory(memory.address, texel, row_bytes)
        return textures.PitchedMemory(memory.address, texel, width, rows, pitch)
    has_depth = dimensions == 3 or flags & (arrays.ArrayFlags.LAYERED | arrays.ArrayFlags.CUBEMAP)
    extent = (width, rows if dimensions > 1 else 0, slices if has_depth else 0)
    if kind == "mip":
        resource = arrays.MipmappedArray(context, texel, extent, len(levels), flags)
    else:
        resource = arrays.Array(context, texel, extent, flags)
    for array, level in zip(resource.levels if kind == "mip" else [resource], levels, strict=True):
        contents(array, level.dtype)[:] = level.ravel()
    return resource


def make_texture(levels, kind="array", dimensions=2, flags=0, **sampler):
    resource = make_resource(levels, kind, dimensions, flags)
    return textures.Texture(_runtime.current_context(), resource, textures.Sampler(**sampler))


def make_surface(texels, dimensions=2, flags=arrays.ArrayFlags.SURFACE):
    return textures.Surface(_runtime.current_context(), make_resource([texels], "array", dimensions, flags))
