"""The driver API through ctypes, so that one case runs on a GPU and on fakecuda."""

import ctypes
import hashlib

import numpy as np

MAX_DYNAMIC_SHARED_SIZE_BYTES = 8
HEADER = ".version 8.7\n.target sm_90a\n.address_size 64\n.extern .shared .align 1024 .b8 tile[];\n"


class DriverError(Exception):
    """Its argument is the CUresult."""


class Dice:
    """Random numbers that depend on the seed alone, whatever the release of NumPy or Python."""

    def __init__(self, seed):
        self.seed, self.throws = seed, 0

    def words(self, count):
        self.throws += 1
        return np.frombuffer(hashlib.shake_128(f"{self.seed} {self.throws}".encode()).digest(4 * count), np.uint32)

    def between(self, low, high):
        return low + int(self.words(1)[0]) % (high - low + 1)

    def choice(self, options):
        return options[self.between(0, len(options) - 1)]

    def floats(self, count, exponent_bits, fraction_bits, flavour, power=1):
        """The bits of numbers whose size is like that of a product of `power` factors."""
        bits, lots, top = self.words(count), self.words(count), 2**exponent_bits - 1
        bias, rare = top // 2, lots >> 16
        low, high = {
            "wide": (max(bias - 9 * power, 0), min(bias + 6 * power, top - 1)),
            "tiny": (0, 3) if power == 2 or exponent_bits < 8 else (bias - 72, bias - 62),
            "huge": (top - 3, top - 1) if power == 2 or exponent_bits < 8 else (bias + 59, bias + 64),
            "any": (0, top - 1),
        }.get(flavour, (bias - 2, bias + 2 * power))
        exponents, fractions = low + lots.astype(int) % (high - low + 1), bits.astype(int) % 2**fraction_bits
        if flavour == "special":
            exponents = np.select([rare % 64 == 0, rare % 8 == 1], [top, 0], exponents)
            fractions = np.select([bits >> 28 & 3 == 0, bits >> 28 & 3 == 1], [0, 2**fraction_bits - 1], fractions)
        sizes = (exponents << fraction_bits | fractions).astype(np.uint32)
        if flavour == "few":
            sizes[rare % 4 != 0] = 0
        return bits >> 31 << (exponent_bits + fraction_bits) | sizes


def copy_tile(size, is_in):
    """PTX that copies between `tile` and the global memory at `image`, with all threads."""
    shared, memory = "[place]", "[address]"
    load, store = (
        (f"global.v2.b64 {{x, y}}, {memory}", f"shared.v2.b64 {shared}")
        if is_in
        else (f"shared.v2.b64 {{x, y}}, {shared}", f"global.v2.b64 {memory}")
    )
    return f"""{{
        .reg .b32 done, place, step; .reg .b64 address, x, y; .reg .pred more;
        mov.u32 done, %tid.x; shl.b32 done, done, 4; mov.u32 step, %ntid.x;
    next:
        mov.u32 place, tile; add.u32 place, place, done; mad.wide.u32 address, done, 1, image;
        ld.{load}; st.{store}, {{x, y}};
        mad.lo.u32 done, step, 16, done; setp.lt.u32 more, done, {size}; @more bra next;
    }}"""


class Driver:
    """Works in the current context."""

    def __init__(self, library):
        self.library, self.kernels, self.allocations = library, {}, []

    def call(self, name, *arguments):
        if status := getattr(self.library, name)(*arguments):
            raise DriverError(status)

    def upload(self, array):
        address = ctypes.c_uint64()
        self.call("cuMemAlloc_v2", ctypes.byref(address), ctypes.c_size_t(array.nbytes))
        self.call("cuMemcpyHtoD_v2", address, np.ascontiguousarray(array).ctypes, ctypes.c_size_t(array.nbytes))
        self.allocations.append(address)
        return address.value

    def download(self, address, like):
        array = np.empty_like(like)
        self.call("cuMemcpyDtoH_v2", array.ctypes, ctypes.c_uint64(address), ctypes.c_size_t(array.nbytes))
        return array

    def free_all(self):
        while self.allocations:
            self.call("cuMemFree_v2", self.allocations.pop())

    def launch(self, text, arguments, blocks, threads, shared):
        """Runs the kernel `run` of some PTX. An argument is an array, which goes by value, or a 64-bit integer."""
        if text not in self.kernels:
            module, kernel = ctypes.c_void_p(), ctypes.c_void_p()
            self.call("cuModuleLoadData", ctypes.byref(module), (HEADER + text).encode())
            self.call("cuModuleGetFunction", ctypes.byref(kernel), module, b"run")
            self.call("cuFuncSetAttribute", kernel, MAX_DYNAMIC_SHARED_SIZE_BYTES, 1 << 16)
            self.kernels[text] = kernel
        values = [value if isinstance(value, np.ndarray) else np.array([value], np.uint64) for value in arguments]
        pointers = (ctypes.c_void_p * len(values))(*(value.ctypes.data for value in values))
        self.call("cuLaunchKernel", self.kernels[text], blocks, 1, 1, threads, 1, 1, shared, None, pointers, None)
        self.call("cuCtxSynchronize")
