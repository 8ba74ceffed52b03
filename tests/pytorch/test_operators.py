import copy
import io
import math

import pytest
import torch
import torch.nn.functional as F
from torch import nn
from torch.testing import assert_close

pytestmark = pytest.mark.usefixtures("each_way")


def cuda(*shape, dtype=torch.float32):
    return torch.randn(shape).to("cuda", dtype)


EXPRESSIONS = """
    x.T + x[0, :, None]; x[1:, ::2] * 2.5; 3 - x; x.remainder(0.3); torch.where(x > 0, x, 2); x.copysign(-1)
    (x * 9).int() & 5; (x * 9).int() / 2; (x * 9).to(torch.uint8) << 1; x + torch.tensor(2.0); x.double() ** 0.3
    x.max(1); x.sort(0); x.topk(2); x[x > 0]; x.nonzero(); x.round().unique(return_counts=True); x[[0, 2], [1, 1]]
    x.sum().item(); torch.equal(x, x); torch.cat([x, x[:0], x.half()]); x[:0].sum(0); x.expand(2, -1, -1).cumsum(0)
    torch.fft.fft(x); torch.complex(x, x).conj() @ torch.complex(x, -x).mH; torch.complex(x, x).conj().imag.abs()
    x.clone().index_put_((x > 0,), torch.tensor(1.0)); x.clone().masked_fill_(x < 0, 7); x.clone().mul_(x).T.zero_()
    torch.add(x, 1, out=x.new_empty(0)); torch.add(x.T, 1, out=x.new_empty(0)).stride(); torch.eye(3, device=x.device)
    torch.max(x, 0, out=(x.new_empty(0), x.new_empty(0, dtype=int))); torch.arange(2, 9, 3, device=x.device)
    torch.tril_indices(3, 3, device=x.device); torch.linalg.solve(x[:, :4], x); x.flip(0).cummax(1); x.to(torch.bool)
    x.view(1, 2, 2, 6).contiguous(memory_format=torch.channels_last).relu().stride(); x.view(torch.int16) + 1
    torch._foreach_add([x, x[0]], 2); torch._foreach_norm([x, x.T]); F.one_hot(x.argmax(1), 6); x.repeat_interleave(2)
"""


@pytest.mark.parametrize(
    "expression", [part.strip() for line in EXPRESSIONS.strip().split("\n") for part in line.split(";")]
)
def test_an_expression_gives_what_the_cpu_does(expression):
    x = torch.randn(4, 6)
    got, expected = (eval(expression, globals(), {"x": each}) for each in (x.cuda(), x))
    assert_close(got, expected, check_device=False, equal_nan=True, rtol=1e-4, atol=1e-4)


def test_large_results_are_right_each_time():
    rows = torch.randint(300, (500,))
    for _ in range(3):
        x = torch.randn(300, 400)
        for function in (
            lambda x: x.T * 2,
            lambda x: x.softmax(0),
            lambda x: x.sort(1)[0],
            lambda x: x[rows],
            torch.nonzero,
        ):
            assert_close(function(x.cuda().relu()), function(x.relu()), check_device=False)


def test_an_out_of_another_size_grows_with_a_warning():
    x, out = cuda(40), cuda(3)
    with pytest.warns(UserWarning, match="resized"):
        assert torch.neg(x, out=out) is out
    assert_close(out, -x)


REFUSED = """
    x + host; host + x; host[0, 0].add_(x[0, 0]); x @ host; torch.cat([x, host]); host[index]
    x.gather(0, index.cpu()[None]); x.addcmul(host[0, 0], x); torch.polar(x, host[0, 0])
    x.index_select(0, index.cpu()); F.embedding(index.cpu(), x); x.clamp(min=host[0, 0]); torch.add(x, x, out=host)
    x.masked_fill(host > 0, 1); F.conv1d(x[None], host[..., None]); F.layer_norm(x, [4], host[0]); x.long() @ x.long()
    F.layer_norm(x.half(), [4], x[0]); x.half() @ x; F.max_pool2d(x[None].long(), 2); x.half().fill_(1e9); x + x[:3]
    torch.rand(3, device="cuda", generator=torch.Generator()); torch._foreach_add_([x], [host]); x.histogram(3)
    torch.cdist(x.half(), x.half()); torch.linalg.lstsq(x, x, driver="gelsd"); x.index_put_((index,), x)
    F.conv1d(x[None].half(), x[..., None]); torch.fft.fft(x[:, :3].half()); torch._int_mm(x.char(), x.char())
"""


@pytest.mark.parametrize(
    "expression", [part.strip() for line in REFUSED.strip().split("\n") for part in line.split(";")]
)
def test_what_a_gpu_refuses_is_refused(expression):
    host = torch.randn(4, 4)
    with pytest.raises(RuntimeError):
        eval(expression, globals(), {"x": host.cuda(), "host": host, "index": torch.arange(4, device="cuda")})
    torch.cuda.synchronize()


def test_an_operator_with_no_deterministic_kernel_is_refused_on_request():
    x = cuda(1, 1, 5, 5).requires_grad_()
    torch.use_deterministic_algorithms(True)
    try:
        with pytest.raises(RuntimeError, match="deterministic implementation"):
            F.adaptive_avg_pool2d(x, 2).sum().backward()
    finally:
        torch.use_deterministic_algorithms(False)


def test_a_bad_index_is_a_device_side_assertion(emulated):
    with pytest.raises(RuntimeError, match=r"(?s)device-side assert.*index_select.*out of range"):
        F.embedding(torch.tensor([5], device="cuda"), cuda(5, 2)).cpu()
    with pytest.raises(RuntimeError, match="device-side assert"):
        cuda(1)


def test_an_operator_that_only_a_gpu_has_is_refused_by_name(emulated):
    with pytest.raises(NotImplementedError, match="does not implement aten::cudnn_grid_sampler"):
        torch.cudnn_grid_sampler(cuda(1, 1, 2, 2), cuda(1, 2, 2, 2))


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_halves_are_rounded_once(dtype):
    x, gradient, weight = cuda(2048, 8, dtype=dtype), cuda(2048, 8, dtype=dtype), cuda(8, dtype=dtype).requires_grad_()
    assert torch.equal(x + 0.1, (x.float() + 0.1).to(dtype))
    assert bool(torch.tensor(0.1, dtype=dtype, device="cuda") == 0.1)
    for norm in (F.layer_norm, F.rms_norm):
        (got,), (exact,) = (
            torch.autograd.grad(norm(x.to(kind), [8], weight.to(kind), eps=1e-5), weight, gradient.to(kind))
            for kind in (dtype, torch.float64)
        )
        assert_close(got, exact, rtol=torch.finfo(dtype).eps, atol=1e-3)
    assert [each.dtype for each in torch.native_layer_norm(x, [8], weight, None, 1e-5)] == [dtype, *[torch.float32] * 2]
    assert_close(torch.mm(x.T, x, out_dtype=torch.float32), x.T.float() @ x.float(), rtol=1e-4, atol=1e-3)


def test_seeded_numbers_repeat_and_follow_the_generators_state():
    def draw():
        return [
            torch.randn(99, device="cuda"),
            F.dropout(torch.ones(99, device="cuda")),
            torch.randperm(99, device="cuda"),
        ]

    host_state = torch.get_rng_state()
    first, state, second = draw(), torch.cuda.get_rng_state(), draw()
    assert not any(map(torch.equal, first, second)) and torch.equal(host_state, torch.get_rng_state())
    torch.cuda.set_rng_state(state)
    assert_close(draw(), second)
    torch.manual_seed(0)
    assert_close(draw(), first)
    own = [
        torch.rand(9, device="cuda", generator=torch.Generator("cuda").manual_seed(seed)) for seed in (1, 1, 1 + 2**32)
    ]
    assert torch.equal(own[0], own[1]) and not torch.equal(own[0], own[2])
    dropped = F.dropout(torch.ones(10**5, device="cuda"), 0.2)
    assert math.isclose(dropped.mean(), 1, abs_tol=0.01) and dropped.max() == 1.25


def gradients(layer, *inputs):
    output = layer(*inputs)
    output = output[0] if isinstance(output, tuple) else output
    return output, torch.autograd.grad(output.sin().sum(), list(layer.parameters())), list(layer.buffers())


@pytest.mark.parametrize(
    "make",
    [
        lambda: nn.LSTM(8, 5, 2, bidirectional=True),
        lambda: nn.GRU(8, 5, 2, bias=False),
        lambda: nn.GRU(8, 5),
        lambda: nn.RNN(8, 5),
        lambda: nn.Sequential(nn.Conv1d(6, 6, 3, groups=6, bias=False), nn.BatchNorm1d(6), nn.ConvTranspose1d(6, 2, 2)),
        lambda: nn.Sequential(
            nn.RMSNorm(8), nn.GroupNorm(2, 6), nn.utils.parametrizations.weight_norm(nn.Linear(8, 3))
        ),
        lambda: nn.TransformerEncoderLayer(8, 2, 16, dropout=0),
    ],
)
def test_a_layer_trains_as_on_the_cpu(make):
    layer, x = make(), torch.randn(4, 6, 8)
    with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
        got = gradients(copy.deepcopy(layer).cuda(), x.cuda())
    assert_close(got, gradients(layer, x), check_device=False, rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize("options", [{"fused": True}, {"foreach": True}, {"foreach": False}])
@pytest.mark.parametrize("kind", [torch.optim.AdamW, torch.optim.SGD])
def test_an_optimiser_steps_as_on_the_cpu(kind, options):
    start = torch.randn(5, 3)
    ends = [nn.Parameter(start.to(device, copy=True)) for device in ("cuda", "cpu")]
    for parameter, optimiser in zip(ends, (kind(ends[:1], 0.1, **options), kind(ends[1:], 0.1)), strict=True):
        for _ in range(3):
            optimiser.zero_grad()
            parameter.pow(4).sum().backward()
            nn.utils.clip_grad_norm_([parameter], 2)
            optimiser.step()
    assert_close(*ends, check_device=False)


def test_autocast_trains_with_a_scaler():
    model = nn.Sequential(nn.Conv1d(2, 4, 3), nn.BatchNorm1d(4), nn.Linear(6, 3), nn.Softmax(-1)).cuda()
    optimiser, scaler, x = (
        torch.optim.Adam(model.parameters(), 0.02, fused=True),
        torch.GradScaler(init_scale=2.0**22),
        cuda(8, 2, 8),
    )
    losses = []
    for _ in range(14):
        optimiser.zero_grad()
        with torch.autocast("cuda"):
            assert model[:3](x).dtype == torch.float16
            losses.append(model(x)[..., 0].mean())
        scaler.scale(losses[-1]).backward()
        scaler.step(optimiser)
        scaler.update()
    assert losses[0] == losses[1] > losses[-1] and scaler.get_scale() < 2**22


def test_modes_and_transforms_see_only_the_programs_own_operators():
    x = cuda(3, 4)
    with torch.device("cuda"), torch.inference_mode(), torch.autocast("cpu"):
        assert_close(torch.ones(4, 1).T @ x.T, x.sum(1)[None])
    assert_close(torch.vmap(torch.func.grad(lambda row: row.sin().sum()))(x), x.cos())
    assert_close(torch.func.jvp(torch.mul, (x, x), (x, torch.zeros_like(x)))[1], x * x)
    assert torch.autograd.gradcheck(torch.mm, (x.double().requires_grad_(), x.T.double()), check_forward_ad=True)


def test_a_checkpoint_keeps_its_device():
    x, file = cuda(3, 4).T, io.BytesIO()
    torch.save(x, file)
    assert_close(torch.load(io.BytesIO(file.getvalue())), x, check_stride=True)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_sparse_nested_and_quantized_tensors_agree_with_the_cpu():
    def results(device):
        table, encoder, x = (copy.deepcopy(each).to(device) for each in originals)
        for optimiser in (torch.optim.SGD(table.parameters(), 0.1), torch.optim.SparseAdam(table.parameters())):
            table(torch.tensor([1, 3, 1], device=device)).square().sum().backward()
            optimiser.step()
        with torch.no_grad():
            padded = encoder(x, src_key_padding_mask=torch.arange(4, device=device).expand(3, 4) > 2)
        sparse = x[0].relu().to_sparse()
        products = sparse @ x[1].T, sparse.to_sparse_csr() @ x[1].T, (sparse * sparse + sparse).to_dense()
        return table.weight, padded, products, torch.quantize_per_tensor(x, 0.1, 0, torch.qint8).dequantize()

    encoder = nn.TransformerEncoder(nn.TransformerEncoderLayer(8, 2, 16, batch_first=True), 1).eval()
    originals = nn.Embedding(5, 2, sparse=True), encoder, torch.randn(3, 4, 8)
    assert_close(results("cuda"), results("cpu"), check_device=False, rtol=1e-3, atol=1e-3)
