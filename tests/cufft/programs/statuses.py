"""What cuFFT returns for good and bad arguments."""

import ctypes
from ctypes import byref, c_int, c_longlong, c_size_t, c_void_p

import numpy as np
from support.c_libraries import captured, new_stream, upload

fft = ctypes.CDLL("libcufft.so.12")
TYPES = {"C2C": 0x29, "R2C": 0x2A, "C2R": 0x2C, "Z2Z": 0x69, "D2Z": 0x6A, "Z2D": 0x6C}
C2C, R2C, C2R, *_ = TYPES.values()
number, wide, size = c_int(), c_longlong(), byref(c_size_t())
x, y = upload(np.ones(1 << 18, "f4")), upload(np.ones(1 << 18, "f4"))


def array(ctype, values):
    return values and (ctype * len(values))(*values)


def created(allocates=True):
    assert not fft.cufftCreate(byref(number)) and not fft.cufftSetAutoAllocation(number, allocates)
    return number.value


def made(length=8, kind=C2C, allocates=True):
    plan = created(allocates)
    assert not fft.cufftMakePlan1d(plan, length, kind, 1, size)
    return plan


def destroyed():
    plan = made()
    assert not fft.cufftDestroy(plan)
    return plan


def many(lengths, source=(None, 1, 0), target=(None, 1, 0), kind=C2C, batch=2):
    """The answer of each function that takes these arguments."""

    def arguments(ctype):
        sides = [(array(ctype, embed), ctype(stride), ctype(distance)) for embed, stride, distance in (source, target)]
        return len(lengths), array(ctype, lengths), *sides[0], *sides[1], kind, ctype(batch)

    return (
        fft.cufftPlanMany(byref(number), *arguments(c_int)),
        fft.cufftMakePlanMany(created(), *arguments(c_int), size),
        fft.cufftMakePlanMany64(created(), *arguments(c_longlong), size),
        fft.cufftEstimateMany(*arguments(c_int), size),
        fft.cufftGetSizeMany(created(), *arguments(c_int), size),
        fft.cufftGetSizeMany64(created(), *arguments(c_longlong), size),
    )


def any_type(lengths, source, target, execution):
    basic = None, c_longlong(1), c_longlong(0)
    arguments = len(lengths), array(c_longlong, lengths), *basic, source, *basic, target, c_longlong(1), size, execution
    return fft.cufftXtMakePlanMany(created(), *arguments), fft.cufftXtGetSizeMany(created(), *arguments)


print("version", fft.cufftGetVersion(byref(number)), number.value)
print("properties", [(fft.cufftGetProperty(kind, byref(number)), number.value) for kind in range(4)])
for arguments in [(1, R2C, 1), (0, C2C, 1), (-1, C2C, 1), (8, 0, 1), (8, C2C, 0), (0, 0, 1)]:
    print(
        "1d", arguments, fft.cufftPlan1d(byref(number), *arguments), bool(number), fft.cufftEstimate1d(*arguments, size)
    )
for arguments in [(0, 4, C2C), (4, 0, C2C), (4, 4, 1), (0, 4, 4, C2C), (4, 0, 4, C2C), (4, 4, 0, C2C), (4, 4, 4, 1)]:
    rank = f"{len(arguments) - 1}d"
    plan, make = fft[f"cufftPlan{rank}"], fft[f"cufftMakePlan{rank}"]
    print(rank, arguments, plan(byref(number), *arguments), make(created(), *arguments, size))
for lengths in ([4], [4, 4, 4], [4, 4, 4, 4], [0], [4, 0], [4, -1]):
    print("lengths", lengths, many(lengths))
print("no batch", many([8], batch=0), "no type", many([8], kind=5))
for side in [([4, 8], 0, 32), ([4, 8], -1, 32), ([4, 8], 1, 0), ([0, 8], 1, 4), ([4, 7], 1, 32), ([4, -1], 1, 32)]:
    print("layout", side, many([4, 8], side, ([4, 8], 1, 32)), many([4, 8], ([4, 8], 1, 32), side))
print("one layout", many([8], ([8], 1, 8)), many([8], target=([8], 1, 8)))
print("no layout", many([8], (None, 0, 0), (None, -1, -1)))
for types in [(0, 4, 0), (5, 1, 5), (2, 6, 6), (15, 14, 15), (0, 0, 4), (6, 6, 4), (4, 5, 5), (3, 4, 4), (99, 4, 4)]:
    print("data types", types, any_type([8], *types), any_type([4, 6], *types))

for name, plan in {"none": lambda: 0, "destroyed": destroyed, "created": created, "made": made}.items():
    print(name, fft.cufftSetStream(plan(), None), fft.cufftGetSize(plan(), size), fft.cufftSetWorkArea(plan(), x))
    print(
        " ", fft.cufftExecC2C(plan(), x, y, 1), fft.cufftMakePlan1d(plan(), 8, C2C, 1, size), fft.cufftDestroy(plan())
    )
    print(" ", [fft.cufftXtSetWorkAreaPolicy(plan(), policy, size) for policy in range(3)])
print("null plan", fft.cufftDestroy(-1))
for name, kind in TYPES.items():
    print(name, "by each function", [fft[f"cufftExec{other}"](made(8, kind), x, y, -1) for other in TYPES])
    print(name, "directions", [fft.cufftXtExec(made(8, kind), x, y, direction) for direction in (-1, 0, 1, 2)])
    shifted, direction = c_void_p(x.value + (4 if "C" in name else 8)), 1 if name[-1] in "RD" else -1
    print(
        name, "misaligned", [fft.cufftXtExec(made(8, kind), *pair, direction) for pair in ((shifted, y), (y, shifted))]
    )
for length in (8, 1009, 65536, 10007):
    plan = made(length, allocates=False)
    print("no work area", length, fft.cufftExecC2C(plan, x, y, 1), fft.cufftXtSetWorkAreaPolicy(made(length), 0, size))
for plan in (created(), made()):
    for key in (1, 2, 3):
        status = fft.cufftSetPlanPropertyInt64(plan, key, c_longlong(5))
        print("property", key, status, fft.cufftGetPlanPropertyInt64(plan, key, byref(wide)), wide.value)
print("null", fft.cufftCreate(None), fft.cufftPlan1d(None, 8, C2C, 1), fft.cufftMakePlan1d(created(), 8, C2C, 1, None))
print("null lengths", fft.cufftPlanMany(byref(number), 1, None, None, 1, 0, None, 1, 0, C2C, 1))
print("one GPU", fft.cufftXtSetGPUs(created(), 1, array(c_int, [0])))
print("too large", fft.cufftPlan1d(byref(number), 1 << 30, TYPES["Z2Z"], 64))
print("planned in a capture", captured(new_stream(), lambda: fft.cufftPlan1d(byref(number), 8, C2C, 1)))
