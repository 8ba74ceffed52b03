"""Runs kernels on the executor alone, with NumPy arrays as device memory."""

import numpy as np

from fakecuda import _compile, _executor, _ptx

HEADER = ".version 8.0\n.target sm_90\n.address_size 64\n"


def compiled(source, *options):
    return _compile.compile_source(f'extern "C" {{\n{source}\n}}', ["-arch=sm_90", *options]).ptx


def handwritten(body, before=""):
    """A kernel `k` whose one parameter is in %out, with %t the thread's index and a few registers of each type."""
    return f"""{HEADER}{before}
    .visible .entry k(.param .u64 out) {{
        .reg .pred %p<8>; .reg .b16 %h<8>; .reg .b32 %r<16>, %t; .reg .b64 %out, %d<8>; .reg .f32 %f<8>;
        ld.param.u64 %out, [out]; mov.u32 %t, %tid.x;
        {body}
    }}"""


def dimensions(size):
    return (*np.atleast_1d(size).tolist(), 1, 1)[:3]


class Device:
    def __init__(self, ptx):
        self.module, self.space, self.variables, self.addresses = _ptx.parse(ptx), _executor.AddressSpace(), {}, {}
        for name, variable in self.module.variables.items():
            if variable.space != "shared":
                self.variables[name] = np.zeros(variable.size + 16, np.uint8)
                self.addresses[name] = self.map(self.variables[name])
        for name, memory in self.variables.items():
            data = self.module.initial_bytes(self.module.variables[name], self.addresses)
            memory[: len(data)] = np.frombuffer(data, np.uint8)

    def map(self, array):
        self.space.map(array.ctypes.data, array.nbytes)
        return array.ctypes.data

    def launch(self, *arguments, grid=1, block=1, name="k", optimise=True, **options):
        """The caller keeps the arrays among `arguments` alive."""
        program = _executor.load(self.module, name, self.addresses, optimise=optimise)
        packed = b""
        for parameter, value in zip(self.module.kernels[name].parameters, arguments, strict=False):
            scalar = np.uint64(self.map(value)) if isinstance(value, np.ndarray) else value
            packed = packed.ljust(parameter.offset, b"\0") + scalar.tobytes()
        options.setdefault("stressed", False)  # or small launches would never run in lockstep
        return _executor.Launch(program, self.space, dimensions(grid), dimensions(block), packed, **options)


def settle(launch):
    """Run until it ends, faults or is stuck."""
    while (status := launch.run(1)) in (_executor.Status.RUNNING, _executor.Status.POLLING):
        pass
    return status


def run(ptx, *arguments, **options):
    device = Device(ptx)
    launch = device.launch(*arguments, **options)
    assert settle(launch) is _executor.Status.FINISHED, launch.fault
    return launch


def fault_of(ptx, *arguments, **options):
    device = Device(ptx)
    launch = device.launch(*arguments, **options)
    assert settle(launch) is _executor.Status.FAULTED
    return launch.fault
