import ctypes
import json
import mmap
import random
import tracemalloc
import zlib

import pytest

from fakecuda._compile import Image, ImageError, KernelResources, MachineCodeError, as_cubin, image_at, read_images
from fakecuda._compile.images import image

PTX = ".version 9.0\n.target sm_90\n"
IMAGE = Image(PTX, {"a.cu": "caf\udce9"}, {"run": KernelResources(12, 0, 64)}, 90, ("-O1",), ("old",))
FORMAT_1_FIELDS = {
    "ptx": PTX,
    "sources": {"a.cu": "caf\udce9"},
    "kernels": {"run": [12, 0, 64]},
    "architecture": 90,
    "assembler_options": ["-O1"],
    "deprecations": ["old"],
}
# As release 0.1 wrote IMAGE.
RELEASED = bytes.fromhex(
    "8966616b65637564610d0a0001000000780145cd510ac2300cc6f1ab943ccfb28908f5121e602ba3a651875b3bd25684b1bb9be2838fe1ff"
    "fbc8066bfec045817e13a7290665743b049d1d3f28abb48c464e6814a458182989ddc0692c7584ee3e148f646017f1220e34ff049720a0ef"
    "8e8d6a1b753ed90a1ce373ca84b930493552c0a544cb6d261ee39ae57f9df770b87660a57a5a99d0fd439c3dd8fd0b55aa3910"
)


def stored(fields, version=1):
    return b"\x89fakecuda\r\n\0" + version.to_bytes(4, "little") + zlib.compress(json.dumps(fields).encode())


def test_round_trip():
    assert read_images(IMAGE.to_bytes()) == [IMAGE]


def test_the_first_format_stays_readable_and_unknown_fields_are_ignored():
    assert read_images(stored({**FORMAT_1_FIELDS, "later": 1})) == [IMAGE]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (stored(FORMAT_1_FIELDS, version=3), "upgrade fakecuda"),
        (stored(FORMAT_1_FIELDS)[:-6], "truncated"),
        (stored({**FORMAT_1_FIELDS, "ptx": 5}), "damaged"),
        (stored({**FORMAT_1_FIELDS, "kernels": {"run": ["a"]}}), "damaged"),
        (stored([]), "damaged"),
        (b"", "not PTX"),
    ],
    ids=range(6),
)
def test_bad_images_are_refused_with_the_reason(data, message):
    with pytest.raises(ImageError, match=message):
        read_images(data)


def test_expansion_is_limited(monkeypatch):
    monkeypatch.setattr(image, "MAX_EXPANDED_BYTES", 1 << 20)
    with pytest.raises(ImageError, match="limit of 1 MiB"):
        read_images(stored({"ptx": " " * (2 << 20)}))


def test_a_damaged_image_is_refused_or_unchanged():
    rng = random.Random(0)
    for _ in range(2000):
        data = bytearray(IMAGE.to_bytes())
        data[rng.randrange(len(data))] = rng.randrange(256)
        try:
            images = read_images(bytes(data[: rng.choice([len(data), rng.randrange(len(data))])]))
        except ImageError:
            continue
        assert images == [IMAGE]


@pytest.mark.parametrize(
    "data", [PTX.encode("utf-8-sig"), PTX.replace("\n", "\r\n").encode(), PTX.encode() + b"\0junk"]
)
def test_untidy_ptx(data):
    assert read_images(data) == [Image(PTX)]


def test_machine_code_is_named():
    with pytest.raises(MachineCodeError, match="nvcc --ptx"):
        read_images(b"\x7fELF\2" + bytes(59))


def test_an_image_past_the_limit_is_refused_in_little_memory():
    stream = zlib.compressobj(1)
    body = b"".join(stream.compress(bytes(1 << 20)) for _ in range(257)) + stream.flush()
    data = stored({})[:16] + body
    tracemalloc.start()
    try:
        with pytest.raises(ImageError, match="limit of 256 MiB"):
            read_images(data)
        assert tracemalloc.get_traced_memory()[1] < 48 << 20
    finally:
        tracemalloc.stop()


def test_an_image_of_many_megabytes_loads():
    assert read_images(Image("x" * (20 << 20)).to_bytes())[0].ptx == "x" * (20 << 20)


def test_an_image_that_the_first_release_stored_opens_whole():
    assert read_images(RELEASED) == [IMAGE]


def test_linked_images_stay_together_in_a_cubin():
    cubin = as_cubin([IMAGE, Image(PTX)])
    assert cubin.startswith(b"\x7fELF")
    assert read_images(cubin) == [IMAGE, Image(PTX)]


def before_a_hole(data):
    """The memory, and the address of data that ends where readable memory does."""
    size = -(-len(data) // mmap.PAGESIZE) * mmap.PAGESIZE
    memory = mmap.mmap(-1, size + mmap.PAGESIZE)
    memory[size - len(data) : size] = data
    end = ctypes.addressof(ctypes.c_char.from_buffer(memory)) + size
    assert ctypes.CDLL(None).mprotect(ctypes.c_void_p(end), mmap.PAGESIZE, 0) == 0
    return memory, end - len(data)


LARGE = Image(PTX + random.Random(0).randbytes(100_000).hex())
BINARIES = [RELEASED, stored({**FORMAT_1_FIELDS, "ptx": LARGE.ptx}), LARGE.to_bytes(), as_cubin([IMAGE])]


@pytest.mark.parametrize("after", [b"", b"\0junk" * 2000], ids=["last", "followed"])
@pytest.mark.parametrize("data", [*BINARIES, LARGE.ptx.encode()], ids=range(5))
def test_code_is_found_by_its_address_alone(data, after):
    _memory, address = before_a_hole(data + after)
    assert image_at(address) == data


@pytest.mark.parametrize("data", BINARIES, ids=range(4))
def test_code_that_is_cut_off_in_memory_is_refused(data):
    _memory, address = before_a_hole(data[:-40])
    with pytest.raises(ImageError):
        read_images(image_at(address))
