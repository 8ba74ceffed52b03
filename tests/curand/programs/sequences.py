"""The checksum of each call's numbers, in runs of calls that start and end among a GPU's lanes."""

import ctypes
import zlib
from ctypes import byref, c_double, c_float, c_size_t, c_uint64, c_void_p

import numpy as np
from support.c_libraries import captured, download, new_stream, runtime, upload

rand = ctypes.CDLL("libcurand.so.10")
KINDS = {"XORWOW": 101, "MRG32K3A": 121, "MTGP32": 141, "MT19937": 142, "PHILOX": 161}
KINDS |= {"SOBOL32": 201, "SCRAMBLED_SOBOL32": 202, "SOBOL64": 203, "SCRAMBLED_SOBOL64": 204}
BEST, DEFAULT, SEEDED, LEGACY = range(100, 104)
SETTERS = {"seed": "PseudoRandomGeneratorSeed", "offset": "GeneratorOffset", "ordering": "GeneratorOrdering"}
SETTERS["dimensions"] = "QuasiRandomGeneratorDimensions"
SMALL = [("", 3), ("LongLong", 3), ("UniformDouble", 6), ("Normal", 3, 0, 1), ("Normal", 12, 0, 1), ("Uniform", 3)]
SMALL += [("NormalDouble", 6, 0, 1), ("Poisson", 3, 3000), ("LogNormal", 6, 1, 0.5), ("LogNormalDouble", 6, 1, 0.5)]
LARGE = [("", 300003), ("LongLong", 3003), ("Uniform", 30003), ("UniformDouble", 90003), ("Normal", 180006, 3, 1.7)]
LARGE += [("NormalDouble", 30006, 3, 1.7), ("LogNormal", 9006, 0.3, 1.7), ("LogNormalDouble", 9006, 0.3, 1.7)]
POISSON = [("Poisson", 9003, mean) for mean in (0.01, 1.9, 9.9, 10, 31.9, 32, 1999.9, 2000, 8000, 8000.5)]
POISSON += [("Poisson", 90003, mean) for mean in (33333.3, 399999.9)]
output = upload(np.zeros(300003, "u8"))


class Generator:
    def __init__(self, kind, on_host=False, **options):
        self.handle, self.on_host = c_void_p(), on_host
        assert not rand["curandCreateGenerator" + "Host" * on_host](byref(self.handle), KINDS[kind])
        assert not any(self.set(name, value) for name, value in options.items())

    def set(self, name, value):
        return rand[f"curandSet{SETTERS[name]}"](self.handle, c_uint64(value))

    def start(self, distribution, count, *parameters, place=output):
        real = c_float if distribution.endswith("Normal") else c_double
        return rand[f"curandGenerate{distribution}"](self.handle, place, c_size_t(count), *map(real, parameters))

    def checksum(self, distribution, count, *parameters):
        values = np.zeros(count, "u8" if distribution.endswith(("Double", "Long")) else "u4")
        place = c_void_p(values.ctypes.data) if self.on_host else output
        if status := self.start(distribution, count, *parameters, place=place):
            return f"status-{status}"
        return f"{zlib.crc32(values if self.on_host else download(output, count, values.dtype)):08x}"

    def show(self, title, calls):
        print(title, *(self.checksum(*call) for call in calls))


for kind in KINDS:
    generator = Generator(kind, **({} if "SOBOL" in kind else {"seed": 0x1234_5678_9ABC_DEF0}))
    for title, calls in {"small": SMALL, "large": LARGE, "Poisson": POISSON, "small again": SMALL}.items():
        generator.show(f"{kind} {title}:", calls)
for kind, options in [
    ("XORWOW", {"ordering": SEEDED, "seed": 2**32 - 5000, "offset": 9001}),
    ("XORWOW", {"ordering": LEGACY, "offset": 10**15 + 7}),
    ("MRG32K3A", {"ordering": LEGACY, "seed": 7, "offset": 5}),
    ("MRG32K3A", {"ordering": BEST, "offset": 10**12 + 7}),
    ("MTGP32", {"ordering": LEGACY, "seed": 7}),
    ("PHILOX", {"ordering": LEGACY, "seed": 7, "offset": 5}),
    ("PHILOX", {"offset": 2**62 + 262143}),
    ("SOBOL32", {"dimensions": 3, "offset": 2**32 - 1000}),
    ("SCRAMBLED_SOBOL32", {"dimensions": 3, "offset": 2**32 + 5}),
    ("SOBOL64", {"dimensions": 3, "offset": 10**12 + 7}),
    ("SCRAMBLED_SOBOL64", {"dimensions": 3, "offset": 2**32 - 100}),
]:
    Generator(kind, **options).show(f"{kind} {options}:", SMALL + LARGE)
Generator("SOBOL32", dimensions=20000).show("every dimension:", [("", 60000), ("", 20001), ("Normal", 20000, 0, 1)])

for kind in ("XORWOW", "MRG32K3A", "MTGP32", "PHILOX", "SOBOL32"):
    generator = Generator(kind)
    changes = [("seed", 0), ("seed", 8), ("ordering", DEFAULT), ("ordering", LEGACY), ("offset", 3), ("dimensions", 2)]
    for change in [*changes, ("offset", 0), ("offset", 0), None]:
        generator.checksum("Normal", 9006, 0, 1), generator.checksum("", 6)
        status = generator.set(*change) if change else rand.curandGenerateSeeds(generator.handle)
        generator.show(f"{kind} after {change or 'new seeds'}, {status}:", [("", 9002)])
for kind in ("XORWOW", "PHILOX"):
    generator = Generator(kind)
    generator.checksum("UniformDouble", 8), generator.set("offset", 8 if kind == "XORWOW" else 2)
    generator.show(f"{kind} after the offset that it has reached:", [("", 9002)])

for kind in ("XORWOW", "MRG32K3A", "PHILOX", "SOBOL32", "MTGP32"):
    generator, stream = Generator(kind), new_stream()
    assert not rand.curandSetStream(generator.handle, stream)
    generator.checksum("", 4)
    status, graph = captured(stream, lambda: generator.start("Uniform", 5002))  # noqa: B023
    launches = [runtime.cudaGraphLaunch(graph, stream) or zlib.crc32(download(output, 5002, "u4")) for _ in range(3)]
    generator.show(f"{kind} in a graph: {status} {launches}, then", [("", 9002)])
for kind in ("XORWOW", "PHILOX", "SOBOL32"):
    generator = Generator(kind)
    assert not rand.curandSetStream(generator.handle, stream)
    print(kind, "first used in a capture:", captured(stream, lambda: generator.start("", 4))[0])  # noqa: B023
    Generator(kind, on_host=True).show(f"{kind} on the host:", [("", 5003), ("Uniform", 5003), ("Poisson", 5003, 4)])

print("dynamic ordering:", Generator("XORWOW").set("ordering", 104))
print("no such type:", rand.curandCreateGenerator(byref(c_void_p()), 102))
print("null:", rand.curandCreateGenerator(None, 100), rand.curandDestroyGenerator(None), rand.curandGenerateSeeds(None))
number = ctypes.c_int()
print("version:", rand.curandGetVersion(byref(number)), number.value)
print("properties:", [(rand.curandGetProperty(kind, byref(number)), number.value) for kind in range(4)])
for bits, vector_set in ((32, 102), (64, 103)):
    table = ctypes.POINTER(ctypes.c_uint32)()
    print(bits, "directions:", rand[f"curandGetDirectionVectors{bits}"](byref(table), vector_set), table[99])
    print(bits, "scrambling:", rand[f"curandGetScrambleConstants{bits}"](byref(table)), table[99])

for mean in (0.5, 30.5, 1999, 2000):
    distribution = c_void_p()
    assert not rand.curandCreatePoissonDistribution(c_double(mean), byref(distribution))
    fields = download(distribution, 6, "u8")
    print("distribution", mean, fields[3:5].view("f8"), fields[5:].view("u4")[0], end=" ")
    if fields[1]:
        shifted = download(c_void_p(int(fields[1])), 3, "u8")
        (first, length), histogram = shifted[2:].view("u4"), download(c_void_p(int(shifted[0])), 3, "u8")
        limits, aliases = (download(c_void_p(int(histogram[i])), length, t) for i, t in ((0, "f8"), (2, "u4")))
        print(first, length, f"{limits.sum():.6f}", zlib.crc32(aliases), end=" ")
    print(rand.curandDestroyDistribution(distribution))

for kind in KINDS:
    orderings = [Generator(kind).set("ordering", ordering) for ordering in (0, BEST, DEFAULT, SEEDED, LEGACY, 201)]
    options = [Generator(kind).set(*option) for option in (("seed", 1), ("offset", 1), ("dimensions", 20001))]
    means = [Generator(kind).start("Poisson", 4, mean) for mean in (-1, 400001)]
    print(kind, "statuses:", orderings, options, means)
