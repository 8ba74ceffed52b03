import ctypes

import numpy as np
import pytest
from support.runtime_api import Status, download, launch, ok, upload

from fakecuda import cudart

pytestmark = pytest.mark.usefixtures("own_context")

Order, Place, Range = cudart.cudaMemcpySrcAccessOrder, cudart.cudaMemLocationType, cudart.cudaMemRangeAttribute
GPU = cudart.cudaMemLocation(type=Place.cudaMemLocationTypeDevice, id=0)
NODE = cudart.cudaMemLocation(type=Place.cudaMemLocationTypeHostNuma, id=0)
SIZE = 1 << 16  # whole pages on any host


def copy_batch(destinations, sources, order, stream):
    attributes, count = [cudart.cudaMemcpyAttributes(srcAccessOrder=order)], len(sources)
    return cudart.cudaMemcpyBatchAsync(destinations, sources, [4] * count, count, attributes, [0], 1, stream)


@pytest.mark.parametrize(
    ("order", "copied"),
    [(Order.cudaMemcpySrcAccessOrderDuringApiCall, 11), (Order.cudaMemcpySrcAccessOrderStream, 22)],
)
def test_the_order_says_when_page_locked_memory_is_read(configure, stream, total, order, copied):
    configure(schedule="late")
    source = ctypes.c_int.from_address(ok(cudart.cudaMallocHost(4)))
    source.value = 11
    ok(copy_batch([total], [source], order, stream))
    source.value = 22
    assert download(total) == [copied]


def test_pageable_memory_is_read_in_stream_order(any_schedule, stream, total):
    source = np.zeros(1, np.int32)
    ok(cudart.cudaLaunchHostFunc(stream, lambda _: source.fill(5), 0))
    ok(copy_batch([total], [source], Order.cudaMemcpySrcAccessOrderStream, stream))
    assert download(total) == [5]


def test_a_refused_batch_copies_nothing(stream, total):
    one = upload(np.ones(1, np.int32))
    refusal = copy_batch([total, total + 1], [one, one], Order.cudaMemcpySrcAccessOrderStream, stream)
    assert (refusal, download(total)) == ((Status.cudaErrorInvalidValue,), [0])


def test_a_batch_cannot_be_captured_and_leaves_the_capture_valid(stream, total):
    ok(cudart.cudaStreamBeginCapture(stream, cudart.cudaStreamCaptureMode.cudaStreamCaptureModeGlobal))
    refusal = copy_batch([total], [total], Order.cudaMemcpySrcAccessOrderStream, stream)
    ok(cudart.cudaStreamEndCapture(stream))
    assert refusal == (Status.cudaErrorStreamCaptureUnsupported,)


@pytest.fixture
def ranges():
    return [ok(cudart.cudaMallocManaged(2 * SIZE, cudart.cudaMemAttachGlobal)) + SIZE for _ in range(3)]


def test_each_location_of_a_batch_applies_from_its_index(stream, ranges):
    def prefetch(starts, into=stream):
        return cudart.cudaMemPrefetchBatchAsync(ranges, [4] * 3, 3, [GPU, NODE], starts, 2, 0, into)

    assert {prefetch([1, 2]), prefetch([0, 0]), prefetch([0, 3]), prefetch([0, 2], 0)} == {
        (Status.cudaErrorInvalidValue,)
    }
    ok(prefetch([0, 2]))
    asked = [Range[f"cudaMemRangeAttributeLastPrefetchLocation{part}"] for part in ("", "Type", "Id")]
    found = [ok(cudart.cudaMemRangeGetAttributes([4] * 3, asked, 3, start, 4)) for start in ranges]
    assert found == [[0, GPU.type, 0], [0, GPU.type, 0], [cudart.cudaCpuDeviceId, NODE.type, 0]]


def test_discarded_memory_is_junk_until_it_is_written(any_schedule, stream, ranges):
    ok(launch("add", ranges[0], np.int32(1), stream=stream))
    ok(cudart.cudaMemsetAsync(ranges[0], 0, 8, stream))
    ok(cudart.cudaMemDiscardAndPrefetchBatchAsync(ranges, [SIZE] * 3, 3, [GPU], [0], 1, 0, stream))
    ok(cudart.cudaMemsetAsync(ranges[0], 0, 4, stream))
    written, discarded = download(ranges[0], 2)
    assert written == 0 != discarded


def test_managed_memory_follows_the_manual(ranges):
    assert cudart.cudaMallocManaged(0, cudart.cudaMemAttachGlobal) == (Status.cudaErrorInvalidValue, None)
    accessed_by = cudart.cudaMemoryAdvise.cudaMemAdviseSetAccessedBy
    assert cudart.cudaMemAdvise(ranges[0], 4, accessed_by, NODE) == (Status.cudaErrorInvalidValue,)
