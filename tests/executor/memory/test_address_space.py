import numpy as np
from support.bare import Device, compiled, settle

from fakecuda._executor import Status


def test_only_the_ranges_that_are_still_mapped_can_be_read():
    device = Device(compiled("__global__ void k(int *out, int *from) { *out = *from; }"))
    memory, out = np.arange(4000, dtype=np.int32), np.zeros(1, np.int32)
    order = np.random.RandomState(0).permutation(1000)
    for index in order:
        device.map(memory[4 * index : 4 * index + 4])
    for index in order[:500]:
        device.space.unmap(memory[4 * index :].ctypes.data)
    for index in order[480:520]:
        status = settle(device.launch(out, np.uint64(memory[4 * index + 3 :].ctypes.data)))
        assert (status is Status.FINISHED and out[0] == 4 * index + 3) == (index in order[500:])
