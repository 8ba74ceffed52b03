"""The host touches what is the device's, and takes away what it had lent to the device."""

import signal
import textwrap

import pytest
from support.runtime_kernels import script

READS = {
    "main thread": "read()",
    "another thread": "import threading; threading.Thread(target=read).start()",
    "host function": "from fakecuda._runtime import *; current_context().default_stream.submit(HostFunction(read))",
}


@pytest.mark.parametrize("read", READS.values(), ids=READS)
def test_python_that_reads_a_device_pointer_crashes_at_its_line(run_fakecuda, protection_keys, read):
    if protection_keys and "HostFunction" in read:
        pytest.skip("needs a key that is unlocked for one thread and not for another")
    body = f"""
        import ctypes
        x = device_ints(1, 2)
        def read():
            print(ctypes.c_int.from_address(int(x)).value)
        {read}
    """
    done = run_fakecuda("run", "-c", script(body), env=protection_keys)
    assert (done.returncode in (-signal.SIGSEGV, 128 + signal.SIGSEGV), done.stdout) == (True, "")
    assert "host code has touched the 8-byte device allocation" in done.stderr


@pytest.mark.parametrize("options", [[], ["--check"], ["--profile", "p.json"], ["--schedule", "eager"]], ids=str)
def test_fakecuda_itself_reaches_device_memory(run_fakecuda, protection_keys, options):
    body = """
        import pycuda.gpuarray as gpuarray
        values = gpuarray.arange(1 << 20, dtype=np.float32)[:-1].copy() * 2
        x = device_ints(*[0] * 65)
        kernels.take_tickets(x, grid=(64, 1))
        kernels.count()
        print(gpuarray.max(values).get(), read_ints(x))
    """
    done = run_fakecuda("run", *options, "-c", script(body), env=protection_keys)
    assert (done.returncode, done.stdout) == (0, "2.097148e+06 [64]\n"), done.stderr


REGISTERED = """
    import ctypes, mmap
    from fakecuda import _runtime
    libc, size = ctypes.CDLL(None), 1 << 20
    libc.mmap.restype = ctypes.c_void_p
    def map_pages(at=None, fixed=0):
        return libc.mmap(ctypes.c_void_p(at), size, 3, mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | fixed, -1, 0)
    address = map_pages()
    pages = ctypes.c_void_p(address)
    _runtime.register(_runtime.current_context(), address, size)
"""
USES = {
    "kernel": "kernels.store(np.uintp(address + 8192), 7)",
    "copy": "cuda.memcpy_dtod(address + 8192, x := device_ints(7), 4)",
}
CHANGES = {
    "unmapped": "libc.munmap(pages, size)",
    "partly unmapped": "libc.munmap(ctypes.c_void_p(address + 8192), 4096)",
    "reused": "map_pages(address, fixed=0x10)",
}


def after_registering(*lines):
    return script(textwrap.dedent(REGISTERED) + "\n".join([*lines, "cuda.Context.synchronize()"]))


@pytest.mark.parametrize("use", USES.values(), ids=USES)
@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_registered_memory_that_is_gone_is_an_illegal_address(run_script, change, use):
    done = run_script(after_registering(change, use))
    assert done.returncode == 1
    assert "an illegal memory access" in done.stderr
    assert "while they were still registered" in done.stderr or "while it was registered" in done.stderr


@pytest.mark.parametrize("use", USES.values(), ids=USES)
def test_the_device_does_not_see_mprotect(run_script, use):
    done = run_script(after_registering("libc.mprotect(pages, size, 0)", use) + "\nprint(read_ints(address + 8192))")
    assert (done.stdout, done.stderr) == ("[7]\n", "")
