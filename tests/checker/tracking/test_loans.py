"""Arrays of a client's own pool."""

import numpy as np
from support.checking import assert_found, kernel

import fakecuda
from fakecuda import _runtime as rt
from fakecuda import driver as cuda
from fakecuda._runtime.memory import loans

ADD = "__global__ void k(int *x) {\n x[threadIdx.x] += 1; // BUG\n}"


def add_to(loan, count):
    kernel(ADD)(np.uintp(loan.address), block=(count, 1, 1))


def test_nothing_is_lent_without_the_checker(fresh_context):
    block = cuda.mem_alloc(4096)
    assert loans.lend(int(block), 400) is None


def test_a_loan_has_exact_bounds_and_costs_the_device_nothing(fresh_context):
    block = cuda.mem_alloc(4096)
    free = cuda.mem_get_info()
    with fakecuda.check() as findings:
        loan = loans.lend(int(block) + 512, 400)
        assert cuda.mem_get_info() == free
        cuda.memset_d8(loan.address, 0, 400)
        add_to(loan, 101)
    assert_found("out-of-bounds", findings)


def test_a_chunk_that_queued_work_uses_keeps_its_loan_and_is_unwritten_again(fresh_context):
    block = cuda.mem_alloc(4096)
    with fakecuda.check() as findings:
        first = loans.lend(int(block), 400)
        cuda.memset_d8_async(first.address, 0, 400)
        loans.take_back(int(block), first)
        second = loans.lend(int(block), 400)
        add_to(second, 100)
        cuda.from_device(second.address, 100, np.int32)
        loans.take_back(int(block), second)
        third = loans.lend(int(block), 400)
    assert second is first is not third
    assert rt.find(first.address) is None
    assert_found("uninitialized-read", findings)
