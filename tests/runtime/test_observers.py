import pycuda.driver as cuda
import pytest
from support.runtime_kernels import device_ints, read_ints

from fakecuda import _runtime


class Log(_runtime.Observer):
    def __init__(self):
        self.lines = []

    def allocated(self, allocation):
        self.lines.append(("allocated", allocation.size))

    def freeing(self, allocation, collected):
        self.lines.append(("collected" if collected else "freed", allocation.size))

    def finished(self, work, error):
        self.lines.append((work.name, [span.size for span in work.reads], [span.size for span in work.writes]))

    def recorded(self, event, stream):
        self.lines.append((stream.handle, event.handle))

    def ordered(self, before, after):
        self.lines.append((before.handle, after.handle if after else "host"))


@pytest.fixture
def log(small_kernels):
    _runtime.observers.append(Log())
    yield _runtime.observers[-1].lines
    _runtime.observers.pop()


def test_memory_and_work_are_announced(log, configure):
    configure(schedule="eager")
    x, y = device_ints(1, 2), cuda.mem_alloc(12)
    cuda.memset_d2d8(y, 4, 0, 2, 3)
    x.free()
    del y
    assert [line for line in log if isinstance(line[0], str) and line[0] != "marker"] == [
        ("allocated", 8),
        ("copy", [8], [8]),
        ("allocated", 12),
        ("memset", [], [6]),
        ("freed", 8),
        ("collected", 12),
    ]


def test_every_ordering_edge_is_announced(log, any_schedule):
    default, blocking, free = _runtime.current_context().default_stream.handle, cuda.Stream(), cuda.Stream(1)
    event = cuda.Event().record(blocking)
    free.wait_for_event(event)
    free.synchronize()
    assert [line for line in log if line[0] != "marker"] == [
        (default, blocking.handle),
        (blocking.handle, event._runtime.handle),
        (event._runtime.handle, free.handle),
        (free.handle, "host"),
    ]


def test_the_host_also_waits_for_a_stream_that_was_destroyed(log):
    stream, x = cuda.Stream(), device_ints(0)
    cuda.memset_d32_async(x, 1, 1, stream)
    handle = stream.handle
    del stream
    cuda.Context.synchronize()
    assert (handle, "host") in log


def test_streams_that_stood_still_are_not_announced_again(log):
    streams, x = [cuda.Stream() for _ in range(50)], device_ints(0)
    for stream in streams:
        cuda.memset_d32_async(x, 1, 1, stream)
    cuda.Context.synchronize()
    log.clear()
    cuda.memset_d32_async(x, 1, 1, streams[7])
    cuda.Context.synchronize()
    assert [line[0] for line in log if line[1] == "host"] == [streams[7].handle]


def test_an_observer_can_replace_the_program(small_kernels, log):
    other = small_kernels.module.get_function("append_digit")._runtime.program
    _runtime.observers[-1].starting = lambda work: setattr(work, "program", other)
    x = device_ints(4)
    small_kernels.store(x, 2)
    assert read_ints(x) == [42]
