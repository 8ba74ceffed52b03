"""Small kernels for the tests of the runtime and the driver, in one source so that it is compiled once."""

import textwrap
from pathlib import Path

import numpy as np
import pycuda.driver as cuda
from pycuda.compiler import SourceModule

SOURCE = r"""
#include <cassert>
__managed__ int shared_counter = 5;
extern "C" {
__global__ void store(int *x, int value) { x[threadIdx.x] = value; }
__global__ void load(int *x, const int *from) { *x = *from; }
__global__ void append_digit(int *x, int digit) { *x = *x * 10 + digit; }
__global__ void count() { atomicAdd(&shared_counter, 1); }
__global__ void greet(int n) { printf("hello %d\n", n); }
__global__ void insist(int n) { assert(n == 1); }
__global__ void take_tickets(int *tickets) { tickets[1 + atomicAdd(tickets, 1)] = blockIdx.x; }
__global__ void __launch_bounds__(64) bounded(int *x) { *x = 1; }
__global__ void wait_for(volatile int *flag, int *x) {
    while (!*flag) {}
    *x = *flag;
}
__global__ void work_until(volatile int *flag, volatile int *rounds) {
    while (!*flag) *rounds = *rounds % 1000 + 1;
}
__global__ void delay(int cycles) {
    for (long long start = clock64(); clock64() - start < cycles;) {}
}
__device__ __noinline__ int descend(volatile int *x) { return *x ? descend(x) * 3 + *x : 0; }
__global__ void recurse(int *x) { *x = descend(x); }
__global__ void endless(unsigned *x) {
    for (unsigned i = 1; i; i = i * 3 | 1) x[threadIdx.x] += i;
}
}
"""


class Kernels:
    """`kernels.store(x, 1)` launches one thread, with Python's integers as `int`."""

    def __init__(self, source=SOURCE):
        self.module = SourceModule(source, no_extern_c=True)

    def __getattr__(self, name):
        function = self.module.get_function(name)

        def launch(*arguments, block=(1, 1, 1), **options):
            return function(*(np.int32(a) if type(a) is int else a for a in arguments), block=block, **options)

        return launch


def device_ints(*values):
    return cuda.to_device(np.array(values, np.int32))


def read_ints(pointer, count=1):
    return cuda.from_device(pointer, count, np.int32).tolist()


def mapped_ints(count=1):
    """A zeroed page-locked array, and its address as a kernel argument."""
    array = cuda.pagelocked_zeros(count, np.int32, mem_flags=cuda.host_alloc_flags.DEVICEMAP)
    return array, np.uintp(array.base.get_device_pointer())


def explanation(error):
    """What fakecuda adds to one of PyCUDA's exceptions."""
    return "\n".join(error.__notes__)


def script(body):
    """A program for `run_script`, with `kernels` loaded in an automatic context."""
    return (
        f"import sys; sys.path.insert(0, {str(Path(__file__).parents[1])!r})\n"
        "import numpy as np, pycuda.autoinit, pycuda.driver as cuda\n"
        "from support.runtime_kernels import *\n"
        "kernels = Kernels()\n" + textwrap.dedent(body)
    )
