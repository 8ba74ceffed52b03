"""Clusters and dependent launches, against what a GPU printed; support/recorded_programs.py has the format."""

import itertools
from pathlib import Path

import pytest
from support.recorded_programs import RecordedPrograms

PROGRAMS = RecordedPrograms(Path(__file__).with_name("programs"))


@pytest.fixture(scope="module")
def printed(tmp_path_factory):
    return PROGRAMS.runner(tmp_path_factory)


@pytest.mark.parametrize("program", PROGRAMS.names)
def test_each_prints_what_a_gpu_does(printed, program):
    expected = PROGRAMS.without_known_differences(program, PROGRAMS.recording(program))
    assert PROGRAMS.without_known_differences(program, printed(program, "late")) == expected


@pytest.mark.parametrize(("program", "index"), PROGRAMS.expected_failures())
def test_known_difference(printed, program, index):
    assert printed(program, "late")[index] == PROGRAMS.recording(program)[index]


def test_a_programmatic_event_lets_the_next_kernel_start_early(printed):
    assert "event: cudaSuccess 0 290 #00000122" in printed("dependents", "late")


@pytest.mark.parametrize("program", ["distributed", "asynchronous"])
def test_no_result_depends_on_the_order_of_warps_and_blocks(printed, program):
    assert printed(program, "random:1") == printed(program, "late")


def histogram_hash(blocks, threads, size, rounds):
    bins, largest = [[0] * threads for _ in range(blocks)], [0] * blocks
    for block, thread, turn in itertools.product(range(blocks), range(threads), range(rounds)):
        key = (thread + 1) * (block + turn + 3) * 2654435761 % 2**32 >> 8
        owner = block // size * size + key % size
        bins[owner][key // 16 % threads] += 1
        largest[owner] = max(largest[owner], key >> 10)
    total = 0
    for block, thread in itertools.product(range(blocks), range(threads)):
        value = bins[block][thread] + threads * rounds // 2 + largest[block] + (block - thread) % size * thread
        total = (total * 1000003 + value) % 2**32
    return f"#{total:08x}"


def test_atomics_on_other_blocks_are_exact(printed):
    hashes = [line.split()[-1] for line in printed("distributed", "late") if line.startswith("histogram")]
    assert hashes == [histogram_hash(12, 96, 3, 7), histogram_hash(32, 1024, 16, 2)]
