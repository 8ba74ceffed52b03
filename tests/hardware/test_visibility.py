"""CUDA_VISIBLE_DEVICES. The answers for one device are an H200's."""

import uuid

import pytest

from fakecuda._hardware.visibility import device_uuid, visible_devices

FIRST, THIRD = (f"GPU-{uuid.UUID(bytes=device_uuid(physical))}" for physical in (0, 2))
SHOWS_ONE = ["0", "0,1", "0,1,0", " 0", "0 ", "00", "+0", "-0", "0x0", "0abc", "0,abc", "0,-1", "0,", "0 0"]
SHOWS_ONE += [FIRST, FIRST[:12], FIRST.upper(), "GPU-" + FIRST[4:].replace("-", ""), FIRST + "x"]
SHOWS_ONE += [f"{FIRST},0", f"0,{FIRST}"]
SHOWS_NONE = ["", "-1", "1,0", ",0", "all", '"0"', "GPU-", FIRST.lower(), FIRST[4:]]

LIST_DEVICES = """
    import pycuda.driver as cuda
    try:
        cuda.init()
    except cuda.Error as error:
        raise SystemExit(error)
    print(*(cuda.Device(ordinal).pci_bus_id()[5:7] for ordinal in range(cuda.Device.count())))
"""


@pytest.mark.parametrize("value", SHOWS_ONE + SHOWS_NONE)
def test_spellings(value):
    assert visible_devices(value, 1) == ([0] if value in SHOWS_ONE else [])


@pytest.mark.parametrize(
    ("value", "said"),
    [
        ("2,0", "02 00"),
        ("1,7,0", "01"),
        (f"{THIRD},{FIRST}", "02 00"),
        ("", "cuInit failed: no CUDA-capable device is detected"),
        ("0,0", "cuInit failed: invalid device ordinal"),
    ],
)
def test_devices_are_hidden_and_renumbered(run_script, value, said):
    done = run_script(LIST_DEVICES, env={"CUDA_VISIBLE_DEVICES": value, "FAKECUDA_DEVICES": "3"})
    assert (done.stdout + done.stderr).strip() == said


def test_the_variable_is_read_until_the_driver_has_started(run_script):
    done = run_script(
        """
        import os, pytest, pycuda.driver as cuda
        with pytest.raises(cuda.Error):
            cuda.init()
        for value in ("0,1", "0"):
            os.environ["CUDA_VISIBLE_DEVICES"] = value
            cuda.init()
            print(cuda.Device.count())
        """,
        env={"CUDA_VISIBLE_DEVICES": "", "FAKECUDA_DEVICES": "3"},
    )
    assert done.stdout == "2\n2\n"
