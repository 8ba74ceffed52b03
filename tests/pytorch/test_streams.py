import gc
import sys
import threading

import pytest
import torch
from torch.testing import assert_close

two_devices = pytest.mark.skipif(torch.cuda.device_count() < 2, reason="needs two devices")


def test_streams_that_wait_for_each_other_give_the_right_result(any_schedule):
    side, x, scalar = torch.cuda.Stream(), torch.arange(99.0, device="cuda"), torch.tensor(2.0)
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    start.record()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        y = x * scalar + torch.ones(99).pin_memory().cuda(non_blocking=True)
    scalar.zero_()
    torch.cuda.current_stream().wait_stream(side)
    result = (y - 1).to("cpu", non_blocking=True)
    end.record()
    end.synchronize()
    assert result.is_pinned() and start.elapsed_time(end) > 0
    assert_close(result, torch.arange(99.0) * 2)


def test_a_missing_wait_gives_a_stale_result(emulated):
    side, x = torch.cuda.Stream(), torch.zeros(9, device="cuda")
    torch.cuda.synchronize()
    with torch.cuda.stream(side):
        torch.cuda._sleep(10**8)
        x.add_(1)
    assert (x * 2).sum().item() == 0
    host = torch.zeros(9).pin_memory()
    side.synchronize()
    assert host.copy_(x, non_blocking=True).sum() == 0


def test_a_graph_replays_on_new_values_and_draws_new_numbers():
    x, graph = torch.ones(5, device="cuda"), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        x += 1
        total, noise = x[x.argsort()].sum() / x.long().prod(), torch.rand(5, device="cuda")
    x.fill_(1)
    torch.manual_seed(3)
    drawn = []
    for value in (2, 3):
        graph.replay()
        drawn.append(noise.clone())
        assert total.item() == pytest.approx(5 * value / value**5)
    torch.manual_seed(3)
    assert_close(drawn, [torch.rand(5, device="cuda") for _ in drawn])


def test_a_training_step_is_captured():
    def trainer():
        torch.manual_seed(0)
        model = torch.nn.Sequential(torch.nn.Linear(4, 8), torch.nn.BatchNorm1d(8), torch.nn.Linear(8, 3)).cuda()
        optimiser = torch.optim.SGD(model.parameters(), 0.1, momentum=0.5)

        def step():
            optimiser.zero_grad()
            torch.nn.functional.cross_entropy(model(x), labels).backward()
            optimiser.step()

        return model, step

    x, labels, graph = torch.randn(6, 4).cuda(), torch.arange(6).cuda() % 3, torch.cuda.CUDAGraph()
    (plain, plain_step), (graphed, graphed_step) = trainer(), trainer()
    graphed_step()
    with torch.cuda.graph(graph):
        graphed_step()
    graph.replay(), graph.replay()
    plain_step(), plain_step(), plain_step()
    assert_close(graphed.state_dict(), plain.state_dict())


@pytest.mark.parametrize("waits", [torch.Tensor.item, torch.nonzero, lambda x: x[x > 0]])
def test_a_capture_refuses_what_waits(waits, emulated):
    x, stream = torch.ones(1, device="cuda"), torch.cuda.current_stream()
    with pytest.raises(RuntimeError, match="captur"), torch.cuda.graph(torch.cuda.CUDAGraph()):
        waits(x)
    torch.cuda.set_stream(stream)


def test_a_graph_whose_memory_is_gone_faults(emulated):
    x, graph = torch.ones(6 << 20, device="cuda"), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        x.zero_()
    del x
    torch.cuda.empty_cache()
    graph.replay()
    with pytest.raises(RuntimeError, match="illegal memory access"):
        torch.cuda.synchronize()


@two_devices
def test_tensors_move_between_devices_and_do_not_mix(each_way):
    x = torch.randn(4, 6)
    first = x.cuda().requires_grad_()
    second = first.T.to("cuda:1", torch.float64)
    (second * second).sum().backward()
    assert second.device.index == 1 and torch.cuda.current_device() == 0
    assert_close(first.grad.cpu(), 2 * x)
    for mixed in (lambda: first + second.T, lambda: first * second[0, 0]):
        with pytest.raises(RuntimeError, match="cuda:0 and cuda:1"):
            mixed()


@two_devices
def test_a_model_runs_on_all_devices():
    model, x = torch.nn.Linear(3, 2).cuda(), torch.randn(8, 3).cuda()
    got, expected = (
        torch.autograd.grad(each(x).square().sum(), model.weight) for each in (torch.nn.DataParallel(model), model)
    )
    assert_close(got, expected)


def test_a_process_group_reduces_with_its_default_back_end(tmp_path, monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    torch.distributed.init_process_group(init_method=f"file://{tmp_path}/store", rank=0, world_size=1)
    try:
        model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(3, 1).cuda())
        model(torch.ones(2, 3).cuda()).sum().backward()
        assert model.module.weight.grad.tolist() == [[2, 2, 2]]
    finally:
        torch.distributed.destroy_process_group()


def test_the_allocator_counts_and_runs_out():
    before = torch.cuda.memory_allocated()
    x = torch.ones(1024, device="cuda") + 1
    assert torch.cuda.memory_allocated() - before == x.nbytes
    with pytest.raises(torch.OutOfMemoryError):
        torch.empty(1 << 40, device="cuda")


def test_other_packages_share_a_tensors_memory():
    x = torch.zeros(4, device="cuda")
    torch.from_dlpack(x.__dlpack__()).add_(1)
    torch.as_tensor(type("Array", (), {"__cuda_array_interface__": x.__cuda_array_interface__})(), device="cuda").mul_(
        3
    )
    assert x.tolist() == [3] * 4


def test_threads_and_the_garbage_collector_free_at_any_moment():
    def work():
        with torch.cuda.stream(torch.cuda.Stream()):
            for count in range(1, 40):
                cycle = [torch.ones(count << 12, device="cuda")]
                cycle.append(cycle)
                results.append(cycle[0].sum().item() == count << 12)
                torch.cuda.empty_cache(), torch.cuda.memory_allocated()

    results, threshold = [], gc.get_threshold()
    threads = [threading.Thread(target=work) for _ in range(3)]
    gc.set_threshold(5, 1000, 1000)
    try:
        for step in (threading.Thread.start, threading.Thread.join):
            list(map(step, threads))
    finally:
        gc.set_threshold(*threshold)
    assert results == [True] * 117


def test_a_thread_reads_the_allocators_figures_while_another_frees_its_blocks():
    def churn():
        for _ in range(60):
            torch.empty(3 << 20, device="cuda")
            torch.cuda.empty_cache()

    thread, interval, figures = threading.Thread(target=churn), sys.getswitchinterval(), set()
    before = torch.cuda.memory_allocated()
    sys.setswitchinterval(1e-5)
    try:
        thread.start()
        while thread.is_alive():
            figures.add(torch.cuda.memory_allocated())
    finally:
        sys.setswitchinterval(interval)
    assert max(figures) <= before + (12 << 20)


def test_dynamo_leaves_the_operators_alone():
    def function(x):
        with torch.cuda.stream(torch.cuda.current_stream()):
            for _ in range(2):
                torch._dynamo.graph_break()
                x = x.sin()
        return x.sum().item()

    x = torch.randn(5).cuda()
    assert torch.compile(function, backend="eager")(x) == pytest.approx(x.sin().sin().sum().item())


def test_a_kernel_that_pytorch_compiles_at_run_time_is_emulated():
    kernel = torch.cuda.jiterator._create_jit_fn("template <typename T> T twice(T x) { return x + x; }")
    x = torch.randn(300).cuda()
    assert_close(kernel(x), 2 * x)
