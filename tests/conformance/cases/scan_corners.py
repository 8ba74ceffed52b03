"""The order in which a scan joins its elements, and what its expression may be."""

import zlib

import numpy as np
from array_support import evaluate, ramp, sample
from pycuda import gpuarray, tools
from pycuda.scan import ExclusiveScanKernel, InclusiveScanKernel

SIZES = (1, 5, 6, 7, 13, 767, 768, 769, 1536, 1543, 5000, 100_003, 304_128, 304_129, 700_001)


def _checksums(kernel, dtype):
    return {str(size): zlib.crc32(kernel(sample(size, dtype, size)).get()) for size in SIZES}


def case_order_of_an_inclusive_scan():
    return _checksums(InclusiveScanKernel(np.uint32, "a * 31 + b * 7 + 1"), np.uint32)


def case_order_of_an_exclusive_scan():
    return _checksums(ExclusiveScanKernel(np.uint32, "a * 31 + b * 7 + 1", "5"), np.uint32)


def case_rounding_of_sums():
    return _checksums(InclusiveScanKernel(np.float32, "a + b"), np.float32)


def case_expressions_and_types():
    for name, count in (("six", 6), ("seven", 7)):
        tools.get_or_register_dtype(name, np.dtype([("v", "f8", count)]))
    return evaluate(
        r"""
        I('i4', 'a + b\x3b')(ramp(9)); I('i4', 'a +\n b')(ramp(9)); I('i4', 'a + b // sum')(ramp(9))
        I('i4', 'a + b + WG_SIZE')(ramp(9)); I('i4', '(scan_type)max(a, b)')(ramp(9)); I('i4', 'return a + b')
        I('i4', 'f(a, b)', preamble='#define f(p, q) p ^ q')(ramp(9)); I('i4', 'a + b', name_prefix='a b')
        I('i4', 'a + b + K', preamble='const int K = 1\x3b')(ramp(9)); I('i4', 'a + B', options=['-DB=b'])(ramp(9))
        I('i4', 'a + b', preamble='// $x ${y} %z')(ramp(9)); I('c8', 'a + b')(ramp(9, dtype='c8'))
        I('c8', 'a + b', preamble='#include <pycuda-complex.hpp>')(ramp(9, dtype='c8')); I('f2', 'a + b')
        I('?', 'a || b')(ramp(9, dtype='?')); I('i1', 'a + b')(ramp(40, dtype='i1')); E('i4', 'a + b', 0)(ramp(9))
        I(dtype('six'), 'b', preamble='struct six { double v[6]\x3b }\x3b'); E('i4', 'a + b', 'junk'); E('i4', 'a + b')
        I(dtype('seven'), 'b', preamble='struct seven { double v[7]\x3b }\x3b'); E('f4', 'a * b', 1.5)(f)
        """,
        I=InclusiveScanKernel,
        E=ExclusiveScanKernel,
        ramp=ramp,
        dtype=tools.get_or_register_dtype,
        f=ramp(5, dtype="f4") + 1,
    )


def case_calls():
    sizes = []

    def noting(size):
        sizes.append(size)
        return gpuarray.empty(size, "u1").gpudata

    return evaluate(
        """
        k(ramp(9), 'new'); k(ramp(9), 'old'); k(ramp(3, 3)); k(ramp(9)[::2]); k(ramp(9)[0]); k(ramp(9), ramp(8))
        k(g.empty(0, 'i4')).shape; k(np.arange(4)); k(ramp(4), np.arange(4)); k(ramp(4, dtype='u4')); k(ramp(9)[3:])
        x := ramp(4); k(x, y := ramp(8)[::2]) is y; y.base; x; k(x) is x; k(x, stream=0); k(x, stream=cuda.Stream())
        k(ramp(9), allocator=noting); k(ramp(2000), allocator=noting)[-1]; sizes; [k.dtype.name, k.neutral]
        [k.scan_wg_size, k.update_wg_size, k.scan_wg_seq_batches]; k(input_ary=x, output_ary=None)
        """,
        k=InclusiveScanKernel(np.int32, "a + b"),
        ramp=ramp,
        noting=noting,
        sizes=sizes,
    )
