import random

import numpy as np
import pycuda.driver as cuda
import pytest
from support.fatbins import MACHINE_CODE, PACKERS, TEXT, container, entry
from support.native import nvcc

from fakecuda._compile import ImageError, MachineCodeError
from fakecuda._compile.images import fatbin


@pytest.mark.parametrize("flags", PACKERS)
def test_reads_each_compression(flags):
    assert fatbin.read_ptx(container(entry(kind=MACHINE_CODE), entry(flags=flags))) == TEXT.decode()


@pytest.mark.parametrize(("device", "chosen"), [("t4", "75"), ("rtx4090", "86"), ("h100", "86"), ("sm_20", "75")])
def test_chooses_the_newest_ptx_that_the_device_runs(configure, device, chosen):
    configure(device=device)
    assert fatbin.read_ptx(container(*(entry(b"%d" % arch, architecture=arch) for arch in (86, 120, 75)))) == chosen


@pytest.mark.parametrize("unusable", [entry(kind=MACHINE_CODE), entry(architecture=120)])
def test_names_the_flag_that_keeps_ptx(unusable):
    with pytest.raises(MachineCodeError, match="-gencode arch=compute_90,code=compute_90"):
        fatbin.read_ptx(container(unusable))


@pytest.mark.parametrize("flags", [0x2000, 0x8000])
@pytest.mark.parametrize(("claimed", "message"), [(100, "damaged|does not expand"), (1 << 50, "the limit is")])
def test_refuses_a_bomb(flags, claimed, message):
    with pytest.raises(ImageError, match=message):
        fatbin.read_ptx(container(entry(bytes(8 << 20), flags=flags, raw_size=claimed)))


@pytest.mark.parametrize("flags", PACKERS)
def test_damage_is_only_ever_an_image_error(flags):
    sound, rng, refused = (
        container(entry(kind=MACHINE_CODE, data=b"code"), entry(flags=flags)),
        random.Random(flags),
        0,
    )
    for length in range(len(sound)):
        with pytest.raises(ImageError, match="cut off"):
            fatbin.read_ptx(sound[:length])
    for _ in range(2000):
        damaged = bytearray(sound)
        for _ in range(rng.randint(1, 4)):
            damaged[rng.randrange(len(damaged))] = rng.choice((0, 0xFF, rng.randrange(256)))
        try:
            fatbin.read_ptx(bytes(damaged))
        except ImageError:
            refused += 1
    assert refused > 200


def test_pycuda_loads_what_nvcc_made(tmp_path, fresh_context):
    (tmp_path / "kernel.cu").write_text('extern "C" __global__ void answer(int *out) { *out = 42; }')
    log = nvcc("--fatbin", "-Xptxas=-v", "-gencode", "arch=compute_80,code=sm_80", "kernel.cu", cwd=tmp_path)
    data, out = (tmp_path / "kernel.fatbin").read_bytes(), np.zeros(1, np.int32)
    answer = cuda.module_from_buffer(data).get_function("answer")
    answer(cuda.Out(out), block=(1, 1, 1))
    assert out[0] == 42
    assert f"Used {answer.num_regs} registers" in log
    rng = random.Random(0)
    for _ in range(500):  # damage to the machine code costs at most the register counts
        damaged = bytearray(data)
        damaged[rng.randrange(200, len(data) // 2)] = rng.randrange(256)
        assert len(fatbin.read_resources(bytes(damaged))) <= 1
    with pytest.raises(cuda.Error, match="image is invalid"):
        cuda.module_from_buffer(data[:-9])
