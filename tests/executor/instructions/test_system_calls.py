import numpy as np
import pytest
from support.bare import Device, compiled, run, settle

from fakecuda._executor import FaultKind, Heap, Status


def with_heap(source, size, *arguments, **options):
    device, memory = Device(compiled(source)), np.zeros(size, np.uint8)
    launch = device.launch(*arguments, heap=Heap(device.map(memory), size), **options)
    return settle(launch), launch


def test_a_full_heap_gives_null_and_freed_neighbours_join():
    source = """__global__ void k(size_t *out) {
        int t = threadIdx.x;
        out[t] = (size_t)malloc(100);
        __syncthreads();
        free((void *)out[t]);
        __syncthreads();
        if (t == 0) out[64] = (size_t)malloc(1904);
    }"""
    out = np.zeros(65, np.uint64)
    assert with_heap(source, 4096, out, block=64)[0] is Status.FINISHED
    given = np.sort(out[:64][out[:64] > 0])
    assert 12 < given.size < 4096 // 160 and np.diff(given).min() >= 100 and out[64] == given[0]


@pytest.mark.parametrize("misuse", ["free(p); free(p)", "free(p + 16)", "free(x)"])
def test_a_bad_free_is_a_fault(misuse):
    source = f"__global__ void k(char *x) {{ char *volatile p = (char *)malloc(64); {misuse}; }}"
    assert with_heap(source, 4096, np.zeros(16))[1].fault.kind == FaultKind.TRAP


def test_the_newest_output_overwrites_the_oldest():
    source = r'__global__ void k() { for (int i = 0; i < 5000; i++) printf("%04d\n", i); }'
    assert run(compiled(source), printf_bytes=52).take_output().split() == [b"%d" % i for i in range(4990, 5000)]


def test_a_hostile_format_stays_text():
    source = r'__global__ void k(int *x) { printf("%n %99999999999d", x, 1); }'
    target = np.ones(1, np.int32)
    output = run(compiled(source), target, printf_bytes=1 << 22).take_output()
    assert output.startswith(b"%n ") and len(output) < 1 << 21 and target[0] == 1


def test_a_conversion_that_a_gpu_lacks_does_not_seem_to_work():
    source = r'__global__ void k() { printf("%hd %hhd %.*f", 70000, 1, 2, 1.5); }'
    assert run(compiled(source)).take_output() == b"4464 %hhd %.*f"
