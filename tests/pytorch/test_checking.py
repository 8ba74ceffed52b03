import gc

import pytest
import torch

import fakecuda
from fakecuda import cudart
from fakecuda.compiler import SourceModule

SOURCE = "__global__ void twice(float *to, const float *from) { to[threadIdx.x] = 2 * from[threadIdx.x]; }"


@pytest.fixture
def twice():
    """It is launched in the default stream, whatever PyTorch's current one is."""
    torch.cuda.init(), cudart.cudaSetDevice(0)
    import pycuda.autoprimaryctx  # noqa: F401

    kernel = SourceModule(SOURCE).get_function("twice").prepare("PP")
    return lambda to, source, count: kernel.prepared_call((1, 1), (count, 1, 1), to, source)


def kinds(findings):
    return [finding.kind for finding in findings]


def test_a_tensor_has_its_exact_size_and_the_users_line(twice):
    with fakecuda.check() as findings:
        before = torch.cuda.memory_allocated()
        x, out = torch.ones(33, device="cuda"), torch.zeros(32, device="cuda")
        assert torch.cuda.memory_allocated() == before + 1024
        twice(out.data_ptr(), x.data_ptr(), 33)
        del x
        assert torch.cuda.memory_allocated() == before + 512
    assert kinds(findings) == ["out-of-bounds"]
    assert "128-byte" in str(findings[0]) and "torch.zeros(32" in str(findings[0])


def test_a_recycled_block_is_unwritten_and_a_freed_one_is_gone(twice):
    with fakecuda.check() as findings:
        out, stale = torch.ones(32, device="cuda"), torch.ones(32, device="cuda").data_ptr()
        empty = torch.empty(32, device="cuda")
        twice(out.data_ptr(), empty.data_ptr(), 32)
        torch.cuda.synchronize()
        twice(out.data_ptr(), stale, 32)
    assert kinds(findings) == ["uninitialized-read", "use-after-free"]


@pytest.mark.parametrize("schedule", ["late", "eager"])
def test_a_kernel_in_the_wrong_stream_races_with_the_operators(twice, configure, schedule):
    configure(schedule=schedule)
    with fakecuda.check() as findings, torch.cuda.stream(torch.cuda.Stream()):
        x = torch.ones(32, device="cuda")
        twice(torch.empty_like(x).data_ptr(), x.data_ptr(), 32)
    assert "stream-race" in kinds(findings)
    assert any("aten::fill_" in str(finding) and "torch.ones(32" in str(finding) for finding in findings)


def test_correct_programs_have_no_finding(twice):
    with fakecuda.check() as findings:
        model, side, graph = torch.nn.LSTM(4, 8).cuda(), torch.cuda.Stream(), torch.cuda.CUDAGraph()
        x = torch.randn(4, 2, 4).pin_memory().cuda(non_blocking=True)
        side.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(side):
            model(x)[0].sum().backward()
            hidden = model(x)[0].detach()
        torch.cuda.current_stream().wait_stream(side)
        out = torch.empty(64, device="cuda")
        twice(out.data_ptr(), hidden.data_ptr(), 64)
        with torch.cuda.graph(graph):
            total = (out + 1).sum()
            del hidden
        graph.replay()
        assert total.item() == pytest.approx(out.sum().item() + 64)
    assert findings == []


def test_the_collector_frees_tensors_in_the_middle_of_checked_work(twice):
    threshold = gc.get_threshold()
    gc.set_threshold(3, 1000, 1000)
    try:
        with fakecuda.check() as findings:
            for _ in range(30):
                cycle = [torch.ones(32, device="cuda")]
                cycle.append(cycle)
                twice(cycle[0].data_ptr(), cycle[0].data_ptr(), 32)
                assert cycle[0].sum().item() == 64
    finally:
        gc.set_threshold(*threshold)
    assert findings == []


def test_an_exception_survives_the_tensors_that_it_frees():
    with fakecuda.check(), pytest.raises(ZeroDivisionError):
        print(torch.ones(3, device="cuda"), 1 / 0)


def test_a_tensor_that_another_stream_has_recorded_is_no_race():
    side = torch.cuda.Stream()
    with fakecuda.check() as findings:
        x = torch.ones(9, device="cuda")
        side.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(side):
            x.mul_(2).record_stream(side)
        del x
        torch.zeros(9, device="cuda")
    assert findings == []


def test_a_tensor_can_be_freed_after_a_fault():
    with fakecuda.check():
        x = torch.ones(3, device="cuda")
        with pytest.raises(RuntimeError, match="device-side assert"):
            x[torch.tensor([3], device="cuda")].cpu()
        del x
