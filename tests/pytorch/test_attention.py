import pytest
import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.attention.bias import causal_lower_right
from torch.nn.functional import scaled_dot_product_attention as attend
from torch.testing import assert_close

pytestmark = pytest.mark.usefixtures("each_way")
FLASH, EFFICIENT, CUDNN = FUSED = SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.CUDNN_ATTENTION
CLOSE = {"rtol": 1e-2, "atol": 1e-2, "check_device": False, "check_dtype": False}


def inputs(queries=24, keys=24, key_heads=4, features=16):
    shapes = (2, queries, 4, features), *[(2, keys, key_heads, features)] * 2
    return [torch.randn(shape).half().cuda().transpose(1, 2).requires_grad_() for shape in shapes]


def with_gradients(function, tensors):
    output = function(*tensors)
    return output, torch.autograd.grad(output.sin().sum(), tensors)


def check(backend, function, tensors, on_cpu=None):
    with sdpa_kernel(backend):
        got = with_gradients(function, tensors)
    assert_close(got, with_gradients(on_cpu or function, [each.cpu().double() for each in tensors]), **CLOSE)


@pytest.mark.parametrize("backend", FUSED)
def test_each_back_end_agrees_with_the_formula(backend):
    check(backend, lambda *tensors: attend(*tensors, scale=0.4), inputs(keys=40))
    check(backend, lambda *tensors: attend(*tensors, is_causal=True), inputs())
    if backend != EFFICIENT:
        check(backend, lambda *tensors: attend(*tensors, enable_gqa=True), inputs(key_heads=2))
    if backend != FLASH:
        mask = torch.rand(24, 24) < 0.8
        check(backend, lambda *tensors: attend(*tensors, mask.to(tensors[0].device)), inputs())
    if backend != CUDNN:
        mask = torch.ones(24, 40, dtype=bool).tril(16)
        check(
            backend,
            lambda *all: attend(*all, causal_lower_right(24, 40)),
            inputs(keys=40),
            lambda *all: attend(*all, mask),
        )


def test_a_bias_gets_its_gradient():
    check(EFFICIENT, attend, [*inputs(), torch.randn(2, 1, 24, 24).half().cuda().requires_grad_()])


def test_a_long_sequence_is_done_in_blocks():
    check(FLASH, lambda *tensors: attend(*tensors, is_causal=True), inputs(750, 750, features=8))


@pytest.mark.parametrize("backend", FUSED)
def test_the_backward_pass_drops_what_the_forward_pass_did(backend):
    query, key, _ = inputs(64, 64, features=64)
    identity = torch.eye(64, device="cuda").half().expand(2, 4, 64, 64).contiguous().requires_grad_()
    with sdpa_kernel(backend):
        weights, again = (attend(query, key, identity, dropout_p=0.5) for _ in range(2))
    assert 0.45 < (weights == 0).float().mean() < 0.55 and not torch.equal(weights, again)
    assert_close(torch.autograd.grad(weights.sum(), identity)[0][..., 0], weights.sum(2), **CLOSE)


def test_flash_attention_refuses_float32():
    with sdpa_kernel(FLASH), pytest.warns(UserWarning), pytest.raises(RuntimeError, match="No available kernel"):
        attend(*(each.float() for each in inputs()))


def test_packed_sequences_attend_to_themselves():
    starts, owner = torch.tensor([0, 5, 24], dtype=torch.int32).cuda(), torch.arange(24) < 5

    def packed(*tensors):
        return torch.ops.aten._flash_attention_forward(*tensors, starts, starts, 19, 19, 0.0, False, False)[0]

    def masked(*tensors):
        return attend(*(each.transpose(0, 1) for each in tensors), owner == owner[:, None]).transpose(0, 1)

    check(FLASH, packed, [each[0].transpose(0, 1) for each in inputs()], masked)
