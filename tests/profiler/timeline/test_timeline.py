import json

import numpy as np
import pycuda.driver as cuda
import pytest

import fakecuda

BYTES = 1 << 18


@pytest.fixture
def steps_of(tmp_path):
    def read(profile):
        profile.save(tmp_path / "profile.json")
        (timeline,) = json.loads((tmp_path / "profile.json").read_text())["timelines"]
        return timeline["steps"]

    return read


@pytest.fixture
def pinned(kernels):
    return cuda.pagelocked_zeros(BYTES, np.uint8)


def wait_of(step):
    return step["waits_for"], step["cause"], step["could_overlap"]


def test_a_stream_is_in_order_and_a_kernel_needs_its_input(kernels, pinned, steps_of, any_schedule):
    stream = cuda.Stream()
    with fakecuda.profile() as profile:
        cuda.memcpy_htod_async(kernels.values, pinned, stream)
        kernels.launch("strided", 1, stream=stream)
        cuda.memcpy_dtoh_async(pinned, kernels.out, stream)
        stream.synchronize()
    upload, kernel, download = steps = steps_of(profile)
    assert [step["kind"] for step in steps] == ["copy to device", "kernel", "copy to host"]
    assert [wait_of(step) for step in steps] == [(None, None, False), (0, "stream", False), (1, "stream", False)]
    assert kernel["estimated_start"] == upload["estimated_seconds"]
    assert (upload["bytes"], upload["pageable"], upload["stream"]) == (BYTES, False, "stream 1")
    assert __file__ in upload["called_at"] and __file__ in download["awaited_at"]


def test_streams_overlap_unless_they_need_the_same_engine(kernels, pinned, steps_of):
    spare = cuda.mem_alloc(BYTES)
    streams = [cuda.Stream() for _ in range(3)]
    with fakecuda.profile() as profile:
        kernels.launch("strided", 1, stream=streams[0])
        for stream in streams[1:]:
            cuda.memcpy_htod_async(spare, pinned, stream)
    kernel, first, second = steps_of(profile)
    assert kernel["estimated_start"] == first["estimated_start"] == 0
    assert wait_of(second) == (1, "engine", False)


@pytest.mark.parametrize("cause", ["stream", "default stream", "event", "host"])
def test_what_forces_a_needless_wait_is_named(kernels, pinned, steps_of, cause):
    spare, first, second = cuda.mem_alloc(BYTES), cuda.Stream(), cuda.Stream()
    with fakecuda.profile() as profile:
        kernels.launch("strided", 1, stream=first)
        if cause == "event":
            second.wait_for_event(cuda.Event().record(first))
        elif cause == "host":
            first.synchronize()
        cuda.memcpy_htod_async(spare, pinned, {"stream": first, "default stream": None}.get(cause, second))
    assert wait_of(steps_of(profile)[1]) == (0, cause, True)


def test_a_long_run_is_cut_short_but_all_its_launches_count(kernels, steps_of, monkeypatch):
    monkeypatch.setattr("fakecuda._profiler.recorder.MAX_STEPS", 3)
    with fakecuda.profile() as profile:
        for _ in range(5):
            kernels.launch("strided", 1)
    assert (len(steps_of(profile)), len(profile.launches)) == (3, 5)
