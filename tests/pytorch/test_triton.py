import os
import time

import pytest
import torch
import triton
import triton.language as tl
from support.triton_kernels import double, multiply, multiply_by_descriptors, product, small

from fakecuda._settings import settings


@pytest.mark.parametrize("device", ["cuda:0", "cuda:1"])
def test_a_launch_is_stream_work_on_the_current_device(device, each_way):
    with torch.cuda.device(device), torch.cuda.stream(torch.cuda.Stream()):
        x, out = torch.randn(1000, device="cuda"), torch.zeros(1024, device="cuda")
        compiled = double[(4,)](x, out, 1000, 256)
        assert torch.equal(out[:1000], 2 * x) and not out[1000:].any()
    assert 0 < compiled.n_regs < 64 and compiled.asm["cubin"].startswith(b"\x7fELF")


def test_a_graph_replays_a_launch():
    x, out, graph = torch.ones(1000, device="cuda"), torch.zeros(1000, device="cuda"), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        double[(4,)](x, out, 1000, 256)
    x.fill_(21)
    graph.replay()
    assert (out == 42).all()


def test_a_host_tensor_is_refused():
    with pytest.raises(ValueError, match="cpu tensor"):
        double[(4,)](torch.ones(1000), torch.ones(1000, device="cuda"), 1000, 256)


def test_tensor_cores_and_descriptors():
    assert "wgmma" in multiply(torch.bfloat16, 64)
    ptx = multiply_by_descriptors()
    assert "cp.async.bulk.tensor" in ptx and "tensormap.replace" in ptx


def test_a_float_product_has_the_precision_of_tf32():
    a, b, c = torch.full((16, 144), 1 + 2**-12).cuda(), torch.ones(144, 16).cuda(), torch.empty(16, 16).cuda()
    product[(1,)](a, b, c, 144, 16, 32)
    assert (c == 144).all()


@triton.jit
def multiply_add(x):
    tl.store(x, tl.load(x) * tl.load(x + 1) + tl.load(x + 2))


@pytest.mark.parametrize("fuses", [True, False])
def test_fusion_follows_the_option(fuses):
    x = torch.tensor([1 + 2**-12, 1 + 2**-12, -1], device="cuda")
    multiply_add[(1,)](x, enable_fp_fusion=fuses)
    assert x[0].item() == 2**-11 + 2**-24 * fuses


@triton.jit
def scale(x, out, n, BLOCK: tl.constexpr, FACTOR: tl.constexpr):
    tl.static_assert(BLOCK >= 32)
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + at, FACTOR * tl.load(x + at, at < n), at < n)


def tune(*variants, in_place=False, **options):
    """Returns the result for an input of ones, and the block of each launch that was attempted."""
    tried = []
    configs = [
        triton.Config({"BLOCK": block, "FACTOR": factor}, pre_hook=lambda given: tried.append(given["BLOCK"]))
        for block, factor in variants
    ]
    x = torch.ones(100, device="cuda")
    out = x if in_place else torch.empty_like(x)
    triton.autotune(configs, ["n"], **options)(scale)[lambda meta: (triton.cdiv(100, meta["BLOCK"]),)](x, out, 100)
    return set(out.tolist()), tried


@pytest.mark.parametrize(
    ("which", "tried"), [(None, [16, 32, 32]), (3, [64, 64]), (4, [16, 32, 32]), ("all", [16, 32, 64, 32])]
)
def test_tuning_tries_what_the_setting_says(configure, which, tried):
    configure(autotune=which)
    assert tune((16, 2), (32, 2), (64, 2)) == ({2}, tried)


@pytest.mark.parametrize("which", [None, "all"])
def test_tuning_ruins_an_argument_that_is_not_restored(configure, which):
    configure(autotune=which)
    assert tune((32, 2), (64, 2), in_place=True)[0] != {2}
    assert tune((32, 2), (64, 2), in_place=True, restore_value=["x"])[0] == {2}


def test_a_wrong_configuration_is_named(configure):
    configure(autotune="all")
    with pytest.raises(
        AssertionError, match=r"(?s)scale disagree on `out`.*is 2.0 or 3.0.*second: BLOCK: 64, FACTOR: 3"
    ):
        tune((32, 2), (64, 3))


def test_no_time_is_stored_and_the_caches_are_ours():
    x, configs = small(100, dtype=torch.float32), [triton.Config({"BLOCK": block, "FACTOR": 2}) for block in (32, 64)]
    triton.autotune(configs, ["n"], cache_results=True)(scale)[(4,)](x, torch.empty_like(x), 100)
    names = [name for _, _, names in os.walk(os.path.join(settings.cache_dir, "triton")) for name in names]
    assert "scale.cubin" in names and not any("autotune" in name for name in names)


def test_a_slow_function_is_benchmarked_with_few_calls():
    calls = []
    low, high = triton.testing.do_bench(lambda: calls.append(time.sleep(0.02)), rep=10, quantiles=[0.2, 0.8])
    assert len(calls) == 2 and 20 <= low <= high
    x, out = torch.ones(1000, device="cuda"), torch.zeros(1000, device="cuda")
    assert triton.testing.do_bench_cudagraph(lambda: double[(4,)](x, out, 1000, 256)) > 0


def test_the_interpreter_still_works(monkeypatch):
    monkeypatch.setenv("TRITON_INTERPRET", "1")
    for device in ("cpu", "cuda"):
        x, out = torch.arange(8.0, device=device), torch.zeros(8, device=device)
        interpreted = triton.jit(double.fn)
        interpreted[(1,)](x, out, 8, 8)
        assert type(interpreted).__name__ == "InterpretedFunction" and torch.equal(out, 2 * x)


def test_torch_compile_runs_its_kernels_forward_and_backward():
    from torch._inductor.utils import run_and_get_code

    def loss(x, weight):
        return (x @ weight).sin().softmax(1).square().sum()

    x, weight = torch.randn(9, 40, device="cuda"), torch.randn(40, 50, device="cuda", requires_grad=True)
    result, (code, *_) = run_and_get_code(torch.compile(loss), x, weight)
    expected = loss(x, weight)
    assert "@triton.jit" in code
    torch.testing.assert_close(result, expected)
    torch.testing.assert_close(*(torch.autograd.grad(each, weight) for each in (result, expected)))
