"""What the recorded programs share. They reach the libraries through ctypes alone, so they run on a GPU too."""

import ctypes
import zlib

import numpy as np

cudart, blas, lt = (ctypes.CDLL(f"lib{name}.so") for name in ("cudart", "cublas", "cublasLt"))
TYPES = {"32F": 0, "64F": 1, "16F": 2, "8I": 3, "C32F": 4, "C64F": 5, "C16F": 6, "C8I": 7, "32I": 10, "16BF": 14}
COMPUTE = {"16F": 64, "16F_P": 65, "32F": 68, "32F_P": 69, "64F": 70, "64F_P": 71, "32I": 72, "32I_P": 73}
COMPUTE |= {"FAST_16F": 74, "FAST_16BF": 75, "FAST_TF32": 77, "16BFX9": 78}
wide = ctypes.c_int64


def call(function, *arguments):
    """A NumPy value is passed by its address."""
    kept = [np.array(each) if isinstance(each, np.generic) else each for each in arguments]
    return function(*(wide(each.ctypes.data) if isinstance(each, np.ndarray) else each for each in kept))


def created(function, *arguments):
    handle = wide()
    status = function(ctypes.byref(handle), *arguments)
    assert status == 0, status
    return handle


def allocate(size):
    return created(cudart.cudaMalloc, wide(size))


def copy(destination, source, size):
    status = call(cudart.cudaMemcpy, destination, source, wide(size), 4)
    assert status == 0, status


def upload(values):
    values = np.ascontiguousarray(values)
    pointer = allocate(values.nbytes)
    copy(pointer, values, values.nbytes)
    return pointer


def download(pointer, dtype, count):
    values = np.empty(count, dtype)
    copy(values, pointer, values.nbytes)
    return values


def encode(values, name):
    """The bytes of small numbers as a cudaDataType."""
    values = np.asarray(values, np.float64)
    if name.startswith("C"):
        return encode(np.stack([values, np.roll(values, 1)], -1), name[1:])
    if name == "16BF":
        return (values.astype(np.float32).view(np.uint32) >> 16).astype(np.uint16)
    return values.astype({"32F": "f4", "64F": "f8", "16F": "f2", "8I": "i1", "32I": "i4"}[name])


def decode(pointer, name, count):
    stored = download(pointer, encode([0], name).dtype, count * (2 if name.startswith("C") else 1))
    return (stored.astype(np.uint32) << 16).view(np.float32) if name == "16BF" else stored


def numbers(count, seed):
    """Powers of two, so that products and triangular solves are exact."""
    return np.random.RandomState(seed).choice([1.0, -1.0, 2.0, -2.0], count)


@np.errstate(invalid="ignore")
def digest(*arrays):
    """It ignores errors of rounding."""
    reals = np.concatenate([np.asarray(each).astype(np.complex128).ravel().view(np.float64) for each in arrays])
    steps = np.floor(np.nan_to_num(reals, nan=12345, posinf=23456, neginf=34567) * 64 + 0.37) + 0.0
    return f"{zlib.crc32(steps.tobytes()) & 0xFFFF:04x}"


def shown(values):
    values = np.asarray(values)
    values = values.view(values.real.dtype) if values.dtype.kind == "c" else values
    return " ".join(f"{round(float(value), 3) + 0.0:.4g}" for value in values.ravel())


def say(*words):
    """The mark tells our lines from those that NVIDIA's library prints."""
    print("|", *words, flush=True)
