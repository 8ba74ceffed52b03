import torch
import triton
import triton.language as tl


def small(*shape, dtype=torch.float16):
    """Small integers, whose sums have the same bits in any order."""
    return torch.randint(-4, 5, shape).to(dtype).cuda()


@triton.jit
def double(x, out, n, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + at, 2 * tl.load(x + at, at < n), at < n)


@triton.jit
def product(a, b, c, k, TILE: tl.constexpr, DEPTH: tl.constexpr):
    rows, columns = tl.program_id(0) * TILE + tl.arange(0, TILE), tl.arange(0, TILE)
    total = tl.zeros((TILE, TILE), tl.float32)
    for start in range(0, k, DEPTH):
        steps = start + tl.arange(0, DEPTH)
        left = tl.load(a + rows[:, None] * k + steps, steps < k, other=0.0)
        total = tl.dot(left, tl.load(b + steps[:, None] * TILE + columns, steps[:, None] < k, other=0.0), total)
    tl.store(c + rows[:, None] * TILE + columns, total)


@triton.jit
def product_by_descriptors(a, b, c, m, k, TILE: tl.constexpr):
    """Two descriptors come from the host, and one is made here."""
    row = tl.program_id(0) * TILE
    total = tl.zeros((TILE, TILE), tl.float32)
    for start in range(0, k, TILE):
        total = tl.dot(a.load([row, start]), b.load([0, start]).T, total)
    tl.make_tensor_descriptor(c, [m, TILE], [TILE, 1], [TILE, TILE]).store([row, 0], total.to(tl.float16))


def multiply(dtype, tile):
    a, b, c = small(2 * tile, 144, dtype=dtype), small(144, tile, dtype=dtype), torch.empty(2 * tile, tile).cuda()
    compiled = product[(2,)](a, b, c, 144, tile, 32)
    assert torch.equal(c, a.float() @ b.float())
    return compiled.asm["ptx"]


def multiply_by_descriptors():
    from triton.tools.tensor_descriptor import TensorDescriptor

    triton.set_allocator(lambda size, alignment, stream: torch.empty(size, dtype=torch.int8, device="cuda"))
    a, b, c = small(100, 200), small(64, 200), torch.empty(100, 64, dtype=torch.float16, device="cuda")
    descriptors = [TensorDescriptor.from_tensor(each, [64, 64]) for each in (a, b)]
    compiled = product_by_descriptors[(2,)](*descriptors, c, 100, 200, 64)
    assert torch.equal(c, a @ b.T)
    return compiled.asm["ptx"]
