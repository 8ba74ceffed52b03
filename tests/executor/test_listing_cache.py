import ctypes
import os
import platform
import shutil
import time
from pathlib import Path

import numpy as np
import pycuda.autoinit  # noqa: F401
import pycuda.driver as cuda
import pytest
from pycuda.compiler import DynamicSourceModule, SourceModule
from support.bare import HEADER, compiled, handwritten

from fakecuda import _executor, _ptx, configure
from fakecuda._compile import Cache
from fakecuda._executor import listing_cache
from fakecuda._ptx import decode as decoder
from fakecuda._ptx import fingerprint, linking
from fakecuda._ptx.interpreter.storage import pack_listing, unpack_listing
from fakecuda._ptx.lowering import registry

STORE = handwritten("st.u32 [%out], 7; ret;")
COUNTER = "__device__ int count; __global__ void k(int *out) { *out = ++count; }"
VARIED = """
__device__ double table[64];
__device__ __noinline__ int depth(int n) { return n < 2 ? n : depth(n - 1) * depth(n - 2) + 1; }
__global__ void k(double *x, int *flag, cudaTextureObject_t texture) {
    __shared__ double cells[64];
    cells[threadIdx.x] = sin(x[threadIdx.x]) + table[depth(*flag)] + tex1D<float>(texture, 0.5f);
    __syncthreads();
    while (atomicCAS(flag, 0, 1)) {}
    printf("%f %p", __shfl_xor_sync(~0u, cells[63 - threadIdx.x], 1), malloc(8));
}"""


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("FAKECUDA_VERIFY_IR", "0")
    monkeypatch.setattr(listing_cache, "_recent", {})
    monkeypatch.setattr(fingerprint, "_IMPORTED_AT", time.time_ns())
    fingerprint.decoder_fingerprint.cache_clear()
    with configure(cache_dir=str(tmp_path / "cache")):
        yield Cache()
    fingerprint.decoder_fingerprint.cache_clear()


@pytest.fixture
def decodes(monkeypatch):
    names, decode = [], decoder.decode

    def counted(module, name, **options):
        names.append(name)
        return decode(module, name, **options)

    monkeypatch.setattr(decoder, "decode", counted)
    return names


def load(*texts, name="k", options=(), frames=None, **arguments):
    module = _ptx.link([_ptx.parse(text, options) for text in texts])
    module.frames = frames or {}
    return _executor.load(module, name, {}, **{"cache": Cache(), **arguments})


def forget():
    listing_cache._recent.clear()


def result_of(module):
    out = np.zeros(1, np.int32)
    module.get_function("k")(cuda.Out(out), block=(1, 1, 1))
    return out[0]


@pytest.mark.parametrize("options", [[], ["-G"]])
def test_a_stored_listing_is_the_same(options):
    def comparable(listing):
        return listing._replace(records=[record._replace(targets=list(record.targets)) for record in listing.records])

    listing = decoder.decode(_ptx.parse(compiled(VARIED, *options)), "k")
    assert all((listing.relocations, listing.polls, listing.stack_factor, listing.uses_heap))
    stored = unpack_listing(pack_listing(listing))
    assert comparable(stored) == comparable(listing)
    assert repr([record.site for record in stored.records]) == repr([record.site for record in listing.records])


def test_loads_share_the_decoding_and_not_the_variables(decodes):
    first, second = SourceModule(COUNTER), SourceModule(COUNTER)
    assert [result_of(module) for module in (first, first, second)] == [1, 2, 1]
    forget()
    assert [result_of(module) for module in (SourceModule(COUNTER), first)] == [1, 3]
    assert decodes == ["k"]


def test_every_input_is_in_the_key(decodes):
    other = HEADER + ".visible .entry other() { ret; }"
    loads = [
        lambda: load(STORE),
        lambda: load(STORE.replace("7;", "8;")),
        lambda: load("\n" + STORE),
        lambda: load(STORE, other),
        lambda: load(other, STORE),
        lambda: load(STORE, other + "\n"),
        lambda: load(STORE, other, name="other"),
        lambda: load(STORE, options=["--fmad=false"]),
        lambda: load(STORE, options=["-O0"]),
        lambda: load(STORE, frames={"k": 16}),
        lambda: load(STORE, frames={"k": 32}),
        lambda: load(STORE, optimise=False),
    ]
    for _ in range(2):
        for each in loads * 2:
            each()
        assert len(decodes) == len(loads)
        forget()


def test_the_hosts_rounding_mode_is_in_the_key(decodes):
    libm, toward_zero = ctypes.CDLL("libm.so.6"), 0xC00 if platform.machine() == "x86_64" else 0xC00000
    assert libm.fesetround(toward_zero) == 0
    try:
        load(STORE)
    finally:
        libm.fesetround(0)
    load(STORE)
    assert len(decodes) == 2


def test_frames_that_are_learnt_later_count(decodes):
    module = _ptx.parse(STORE)
    _executor.load(module, "k", {})
    module.frames["k"] = 16
    _executor.load(module, "k", {})
    assert len(decodes) == 2


def test_checks_and_the_verifier_get_a_fresh_decode_and_store_nothing(decodes, cache, monkeypatch):
    load(STORE, instrument=lambda kernel: None)
    assert cache.entries() == []
    load(STORE)
    load(STORE, instrument=lambda kernel: None)
    monkeypatch.setenv("FAKECUDA_VERIFY_IR", "1")
    load(STORE)
    assert len(decodes) == 4


def test_any_damage_is_a_miss_and_is_mended(decodes, cache):
    load(STORE)
    path = Path(cache.entries()[0].path)
    whole = path.read_bytes()
    load(STORE.replace("7;", "8;"))
    (another,) = (Path(entry.path).read_bytes() for entry in cache.entries() if entry.path != str(path))
    places = range(0, len(whole), 16)
    damaged = [whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :] for at in places] + [whole[:at] for at in places]
    for data in [*damaged, whole[-32:], whole[:40] + whole[41:], another, another[:-32] + whole[-32:]]:
        path.write_bytes(data)
        decodes.clear()
        for _ in range(2):
            forget()
            load(STORE)
        assert decodes == ["k"]


def test_a_folder_that_cannot_be_written_only_costs_time(tmp_path):
    (tmp_path / "cache").touch()
    assert result_of(SourceModule(COUNTER)) == 1


@pytest.mark.parametrize("name", ["entries.py", "passes/contraction.py"])
def test_another_decoder_misses_and_another_installation_hits(name, decodes, cache, tmp_path, monkeypatch):
    def restart():
        forget()
        fingerprint.decoder_fingerprint.cache_clear()
        monkeypatch.setattr(fingerprint, "_IMPORTED_AT", time.time_ns())

    load(STORE)
    copy = shutil.copytree(fingerprint._FOLDER, tmp_path / "copy", ignore=shutil.ignore_patterns("__pycache__"))
    monkeypatch.setattr(fingerprint, "_FOLDER", str(copy))
    monkeypatch.setattr(fingerprint, "_TABLE", str(shutil.copy(fingerprint._TABLE, copy)))
    restart()
    load(STORE)
    assert len(decodes) == 1

    path = copy / name
    before = path.stat()
    while path.stat().st_ctime_ns <= fingerprint._IMPORTED_AT:  # the clock of files is coarse
        path.write_text(path.read_text().replace("a", "b"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    load(STORE + "\n")
    assert (len(decodes), len(cache.entries())) == (2, 1)
    restart()
    load(STORE)
    assert (len(decodes), len(cache.entries())) == (3, 2)


@pytest.mark.parametrize("limit", ["_MOST_LISTINGS", "_MOST_RECORDS"])
def test_memory_holds_only_those_used_last(limit, decodes, monkeypatch):
    records = load(STORE, cache=None).record_count
    monkeypatch.setattr(listing_cache, limit, 3 * records if limit == "_MOST_RECORDS" else 3)
    for blank_lines in range(1, 10):
        load(STORE + "\n" * blank_lines, cache=None)
        load(STORE, cache=None)
    assert (len(decodes), len(listing_cache._recent)) == (10, 3)


@pytest.mark.parametrize("make", [SourceModule, DynamicSourceModule])
def test_pycudas_choice_of_cache_applies(make, cache, tmp_path):
    chosen = tmp_path / "chosen"
    modules = [make(COUNTER, cache_dir=False), make(COUNTER, cache_dir=chosen)]
    before = len(cache.entries()), len(os.listdir(chosen))
    for added, module in enumerate(modules):
        forget()
        assert result_of(module) == 1
        assert (len(cache.entries()), len(os.listdir(chosen)) - added) == before


def test_a_warm_start_imports_no_decoder_and_names_the_same_line(run_fakecuda, tmp_path):
    (tmp_path / "faulty.py").write_text('''import sys, numpy, pycuda.autoinit, pycuda.compiler, pycuda.driver
module = pycuda.compiler.SourceModule("""__global__ void k(int *x) {
    if (x) printf("never");
    x[threadIdx.x] = 1;
}""")
try:
    module.get_function("k")(numpy.uintp(0), block=(1, 1, 1))
    pycuda.driver.Context.synchronize()
except pycuda.driver.Error as error:
    print(any(name.startswith(("fakecuda._ptx.ir", "fakecuda._ptx.passes")) for name in sys.modules))
    raise
''')
    cold, warm = (run_fakecuda("run", "--cache-dir", "cache", "faulty.py") for _ in range(2))
    assert (cold.stdout, warm.stdout) == ("True\n", "False\n")
    assert warm.stderr == cold.stderr
    assert "faulty.py:4" in warm.stderr


def test_the_linker_knows_every_system_function():
    registry.load_all_families()
    assert set(registry.SYSTEM_CALLS) == linking.SYSTEM_FUNCTIONS
