from concurrent.futures import ThreadPoolExecutor

import pytest

from fakecuda._runtime import Code, CudaError, Stream, current_context
from fakecuda._runtime.streams.capture import Capture
from fakecuda._runtime.streams.capture_modes import CaptureMode


def in_a_new_thread(call, *arguments):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(call, *arguments).result()


def test_a_later_thread_is_not_taken_for_the_one_that_began_a_capture(fresh_context):
    stream = Stream(current_context())
    capture = in_a_new_thread(Capture, stream, None, {}, CaptureMode.THREAD_LOCAL)
    with pytest.raises(CudaError) as raised:
        in_a_new_thread(capture.end, stream)
    assert raised.value.code is Code.STREAM_CAPTURE_WRONG_THREAD
