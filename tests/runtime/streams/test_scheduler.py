import threading
import time

import numpy as np
import pycuda.driver as cuda
import pytest
from pycuda.tools import PageLockedMemoryPool
from support.runtime_kernels import device_ints, explanation, mapped_ints, read_ints

import fakecuda
from fakecuda import _runtime
from fakecuda._runtime.state import scheduler

NON_BLOCKING = 1


def test_eager_work_has_ended_when_the_call_returns(small_kernels, configure):
    configure(schedule="eager")
    result, pointer = mapped_ints()
    small_kernels.store(pointer, 7, stream=cuda.Stream())
    assert result[0] == 7


def test_by_default_only_what_is_waited_for_runs(small_kernels, configure):
    configure(schedule=None)
    x, y, awaited, forgotten = device_ints(0), device_ints(0), cuda.Stream(NON_BLOCKING), cuda.Stream(NON_BLOCKING)
    small_kernels.store(x, 1, stream=forgotten)
    small_kernels.store(y, 2, stream=awaited)
    awaited.synchronize()
    assert read_ints(x) + read_ints(y) == [0, 2]
    cuda.Context.synchronize()
    assert read_ints(x) == [1]


def test_late_lets_a_stream_overtake_one_that_it_failed_to_wait_for(small_kernels, configure):
    configure(schedule="late")
    x = device_ints(0)
    for digit in (1, 2):
        small_kernels.append_digit(x, digit, stream=cuda.Stream())
    assert read_ints(x) == [21]


CONSUMERS = {
    "kernel": lambda kernels, y, x, stream: kernels.load(y, x, stream=stream),
    "copy": lambda kernels, y, x, stream: cuda.memcpy_dtod_async(y, x, 4, stream),
}
PRODUCERS = {
    "kernel": lambda kernels, x, stream: kernels.store(x, 7, stream=stream),
    "memset": lambda kernels, x, stream: cuda.memset_d32_async(x, 7, 1, stream),
}


@pytest.mark.parametrize("consume", CONSUMERS.values(), ids=CONSUMERS)
@pytest.mark.parametrize("produce", PRODUCERS.values(), ids=PRODUCERS)
@pytest.mark.parametrize(("waits", "seen"), [(False, 0), (True, 7)])
def test_a_missing_wait_shows_whichever_stream_the_host_waits_for_first(small_kernels, produce, consume, waits, seen):
    x, y, first, second = device_ints(0), device_ints(-1), cuda.Stream(), cuda.Stream()
    produce(small_kernels, x, first)
    if waits:
        second.wait_for_event(cuda.Event().record(first))
    consume(small_kernels, y, x, second)
    assert second.is_done() is not waits
    first.synchronize()
    assert read_ints(y) == [seen]


def test_a_store_overtakes_a_load_that_it_failed_to_wait_for(small_kernels):
    x, y, first, second = device_ints(1), device_ints(0), cuda.Stream(), cuda.Stream()
    small_kernels.load(y, x, stream=first)
    small_kernels.store(x, 7, stream=second)
    first.synchronize()
    assert read_ints(y) == [7]


def test_streams_that_only_share_an_input_stay_queued(small_kernels):
    x, outputs, streams = device_ints(1), [device_ints(0), device_ints(0)], [cuda.Stream(), cuda.Stream()]
    small_kernels.load(outputs[0], x, stream=streams[0])
    cuda.memcpy_dtod_async(outputs[1], x, 4, streams[1])
    streams[0].synchronize()
    assert not streams[1].is_done()


@pytest.mark.xfail(strict=True, reason="only equal pointers are compared")
def test_a_missing_wait_shows_through_different_pointers(small_kernels):
    x, y, first, second = device_ints(0, 0), device_ints(0), cuda.Stream(), cuda.Stream()
    small_kernels.store(x, 7, block=(2, 1, 1), stream=first)
    small_kernels.load(y, np.uintp(int(x) + 4), stream=second)
    first.synchronize()
    assert read_ints(y) == [0]


def test_late_refuses_to_time_an_event_that_nobody_waited_for(small_kernels, configure):
    configure(schedule="late")
    x, start, end = device_ints(0), cuda.Event().record(), cuda.Event()
    assert start.query()
    small_kernels.store(x, 1)
    end.record()
    with pytest.raises(cuda.RuntimeError, match="cuEventElapsedTime failed: device not ready"):
        end.time_since(start)


def test_repeated_queries_count_as_waiting(small_kernels, configure):
    configure(schedule="late")
    stream, x = cuda.Stream(), device_ints(0)
    small_kernels.store(x, 1, stream=stream)
    assert [stream.is_done() for _ in range(4)] == [False, False, True, True]


def test_a_query_after_a_sleep_counts_as_waiting(small_kernels):
    stream, x = cuda.Stream(), device_ints(0)
    small_kernels.store(x, 1, stream=stream)
    time.sleep(0.2)
    assert stream.is_done()


def test_events_time_the_work_between_them_and_not_the_wait_for_it(small_kernels, configure):
    configure(schedule="late")
    start = cuda.Event().record()
    time.sleep(0.05)
    middle = cuda.Event().record()
    small_kernels.delay(50_000_000)
    end = cuda.Event().record().synchronize()
    assert middle.time_since(start) >= 50
    assert end.time_since(middle) >= 49


def test_a_host_function_runs_though_no_call_waits_for_it(fresh_context, any_schedule):
    stream, called = cuda.Stream(), threading.Event()
    stream._runtime.submit(_runtime.HostFunction(called.set))
    assert called.wait(30)


def test_thousands_of_streams_keep_their_order_with_the_default_stream(small_kernels, any_schedule):
    x, streams = device_ints(*[0] * 3001), [cuda.Stream() for _ in range(3000)]
    cuda.memset_d32(x, 1, 3001)
    for index, stream in enumerate(streams):
        cuda.memset_d32_async(int(x) + 4 * index, index, 1, stream)
    assert read_ints(x, 3001) == [*range(3000), 1]


def test_queued_work_runs_by_the_settings_that_it_was_submitted_under(small_kernels):
    x = device_ints(0)
    with fakecuda.configure(timeout=0.01):
        small_kernels.endless(x)
    with pytest.raises(cuda.LaunchError, match="timed out"):
        cuda.Context.synchronize()


def test_a_queue_cannot_grow_without_bound(small_kernels, configure):
    configure(schedule="late")
    x = device_ints(0)
    for value in range(1500):
        cuda.memset_d32(x, value, 1)
    assert len(_runtime.current_context().default_stream.queue) <= 64
    assert read_ints(x) == [1499]


def test_random_orders_vary_with_the_seed_and_repeat_with_it(small_kernels, configure):
    def orders(seed):
        configure(schedule=f"random:{seed}")
        digits, tickets, streams = device_ints(0), device_ints(*[0] * 17), [cuda.Stream() for _ in range(5)]
        for digit, stream in enumerate(streams, 1):
            small_kernels.append_digit(digits, digit, stream=stream)
        small_kernels.take_tickets(tickets, grid=(16, 1))
        return read_ints(digits)[0], tuple(read_ints(tickets, 17))

    first = [orders(seed) for seed in range(6)]
    assert [orders(seed) for seed in range(6)] == first
    assert len({streams for streams, _ in first}) > 2
    assert len({blocks for _, blocks in first}) > 2


@pytest.mark.usefixtures("any_schedule")
class TestWorkThatWaits:
    def test_for_the_host(self, small_kernels):
        (flag, pointer), x = mapped_ints(), device_ints(0)
        small_kernels.wait_for(pointer, x)
        small_kernels.append_digit(x, 2)
        done = cuda.Event().record()
        assert not any(done.query() for _ in range(5))
        flag[0] = 4
        assert read_ints(x) == [42]

    def test_for_the_clock(self, small_kernels):
        stream, x = cuda.Stream(), device_ints(0)
        small_kernels.delay(300_000_000, stream=stream)
        small_kernels.store(x, 5, stream=stream)
        assert not any(stream.is_done() for _ in range(5))
        assert read_ints(x) == [5]

    def test_for_a_stream_that_nobody_waits_for(self, small_kernels):
        flag, x, waiter = device_ints(0), device_ints(0), cuda.Stream(NON_BLOCKING)
        small_kernels.wait_for(flag, x, stream=waiter)
        small_kernels.store(flag, 9, stream=cuda.Stream(NON_BLOCKING))
        waiter.synchronize()
        assert read_ints(x) == [9]

    def test_for_another_host_thread(self, small_kernels):
        flag, x, stream = device_ints(0), device_ints(0), cuda.Stream(NON_BLOCKING)
        setter = threading.Timer(0.4, cuda.memset_d32_async, [flag, 3, 1, stream])
        setter.start()
        small_kernels.wait_for(flag, x)
        assert read_ints(x) == [3]
        setter.join()

    def test_forever_is_a_deadlock(self, small_kernels):
        flag, x = device_ints(0), device_ints(0)
        small_kernels.wait_for(flag, x)
        with pytest.raises(cuda.LaunchError, match="the launch timed out") as raised:
            cuda.Context.synchronize()
        assert "deadlock" in explanation(raised.value)
        assert "while (!*flag) {}" in explanation(raised.value)

    def test_in_a_host_function(self, fresh_context):
        stream, gate, calls = cuda.Stream(), threading.Event(), []
        stream._runtime.submit(_runtime.HostFunction(lambda: calls.append(gate.wait(30))))
        stream._runtime.submit(_runtime.HostFunction(lambda: calls.append("next")))
        gate.set()
        stream.synchronize()
        assert calls == [True, "next"]


def test_a_kernel_that_works_while_it_waits_lets_the_host_go_on(small_kernels):
    (flag, pointer), rounds = mapped_ints(), device_ints(0)
    small_kernels.work_until(pointer, rounds)
    flag[0] = 1
    assert read_ints(rounds) < [1001]


def test_the_host_can_spin_on_mapped_memory_under_late(small_kernels, configure):
    configure(schedule="late")
    result, pointer = mapped_ints()
    small_kernels.store(pointer, 7)
    deadline = time.monotonic() + 30
    while not result[0] and time.monotonic() < deadline:
        time.sleep(0.01)
    assert result[0] == 7


def test_a_host_that_spins_and_waits_by_turns_is_not_kept_a_second_each_time(small_kernels, configure, monkeypatch):
    configure(schedule="late")
    background = scheduler._background
    monkeypatch.setattr(background, "_patience", 0.004)
    result, pointer = mapped_ints()
    began = time.perf_counter()
    small_kernels.store(pointer, 7)
    while result[0] != 7:
        time.sleep(0.001)
    for value in range(40):
        small_kernels.store(pointer, value)
    cuda.Context.synchronize()
    assert background._patience <= max(0.05, time.perf_counter() - began)


def test_a_page_locked_block_that_is_lent_again_before_its_copy_has_run_is_overwritten(fresh_context, configure):
    configure(schedule="late")
    pool, x = PageLockedMemoryPool(), device_ints(0)
    for value in (7, 9):
        staging = pool.allocate((1,), np.int32)
        staging[0] = value
        if value == 7:
            cuda.memcpy_htod_async(x, staging, cuda.Stream())
        del staging
    assert read_ints(x) == [9]


def test_memory_that_is_collected_stays_until_its_kernel_has_ended(small_kernels, any_schedule):
    (flag, pointer), x, temporary = mapped_ints(), device_ints(0), cuda.to_device(np.full(1 << 20, 6, np.int32))
    free, _ = cuda.mem_get_info()
    small_kernels.wait_for(pointer, x)
    small_kernels.load(x, temporary)
    del temporary
    flag[0] = 1
    cuda.Context.synchronize()
    assert read_ints(x) == [6]
    assert cuda.mem_get_info()[0] >= free + (4 << 20)


@pytest.mark.parametrize("own_context", [False, True])
def test_eight_host_threads(small_kernels, fresh_context, any_schedule, own_context):
    results = {}

    def work(number):
        context = cuda.Device(0).make_context() if own_context else fresh_context.push()
        kernels = type(small_kernels)() if own_context else small_kernels
        stream, seen = cuda.Stream() if number % 2 else None, set()
        for _ in range(25):
            x = device_ints(number)
            for digit in (1, 2, 3):
                kernels.append_digit(x, digit, stream=stream)
            seen.update(read_ints(x))
        results[number] = seen
        context.detach() if own_context else cuda.Context.pop()

    threads = [threading.Thread(target=work, args=[number]) for number in range(8)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert results == {number: {number * 1000 + 123} for number in range(8)}


def test_a_host_function_that_waits_for_its_own_stream_is_refused(fresh_context):
    stream = cuda.Stream()
    stream._runtime.submit(_runtime.HostFunction(stream.synchronize))
    with pytest.raises(cuda.LaunchError) as raised:
        stream.synchronize()
    assert "operation not permitted" in explanation(raised.value)


def test_a_threads_own_stream_ends_with_it_and_its_work_still_runs(fresh_context, any_schedule):
    context, x = _runtime.current_context(), device_ints(0)
    before = set(context.streams)
    thread = threading.Thread(target=lambda: _runtime.fill(context.per_thread_stream, _runtime.Span(int(x), 1), 3))
    thread.start()
    thread.join()
    assert set(context.streams) == before
    assert read_ints(x) == [3]
