import json
import random
import tracemalloc
import zlib

import pytest

from fakecuda._compile import Image, ImageError, KernelResources, MachineCodeError, read_images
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


def stored(fields, version=1):
    return b"\x89fakecuda\r\n\0" + version.to_bytes(4, "little") + zlib.compress(json.dumps(fields).encode())


def test_round_trip():
    assert read_images(IMAGE.to_bytes()) == [IMAGE]


def test_the_first_format_stays_readable_and_unknown_fields_are_ignored():
    assert read_images(stored({**FORMAT_1_FIELDS, "later": 1})) == [IMAGE]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (stored(FORMAT_1_FIELDS, version=2), "upgrade fakecuda"),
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
    data = Image("").to_bytes()[:16] + body
    tracemalloc.start()
    try:
        with pytest.raises(ImageError, match="limit of 256 MiB"):
            Image.from_bytes(data)
        assert tracemalloc.get_traced_memory()[1] < 48 << 20
    finally:
        tracemalloc.stop()


def test_an_image_of_many_megabytes_loads():
    assert Image.from_bytes(Image("x" * (20 << 20)).to_bytes()).ptx == "x" * (20 << 20)
