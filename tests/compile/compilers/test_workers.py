"""The compilers run in other processes: Ctrl-C stops them, their crashes are errors, and threads and forks work."""

import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support.compiling import kernel

from fakecuda import _compile
from fakecuda._compile.compilers import real_nvcc, workers

SLOW = kernel("float s = 0;\n#pragma unroll\nfor (int i = 0; i < 300; i++) s = s * out[i] + sinf(out[i]); *out = s;")
needs_nvcc = pytest.mark.skipif(not real_nvcc.is_available(), reason="needs g++ and the nvcc extra")


def number_compiled(number):
    return f", {number};" in _compile.compile_source(kernel(f"*(int *)out = {number};"), cache_dir=False).ptx


def interrupt_slow_compilation(compile_it, is_ready=lambda: True):
    def interrupt():
        while not (done.wait(0.3) or is_ready()):
            pass
        os.kill(os.getpid(), signal.SIGINT)

    done, handler = threading.Event(), signal.signal(signal.SIGINT, signal.default_int_handler)
    thread = threading.Thread(target=interrupt)
    try:
        with pytest.raises(KeyboardInterrupt):
            thread.start()
            try:
                compile_it()
            finally:
                done.set()
    finally:
        thread.join()
        signal.signal(signal.SIGINT, handler)


def test_ctrl_c_ends_nvrtc():
    workers.stop_all()
    interrupt_slow_compilation(lambda: _compile.compile_source(SLOW, cache_dir=False))
    assert not workers._running
    assert number_compiled(4242)


@needs_nvcc
def test_ctrl_c_ends_real_nvcc_and_leaves_no_files(tmp_path, monkeypatch):
    monkeypatch.setattr(real_nvcc, "_plain_temporary_folder", lambda: str(tmp_path))
    source = SLOW + "__device__ int one() { return ({ 1; }); }"
    interrupt_slow_compilation(
        lambda: _compile.compile_source(source, cache_dir=False), lambda: any(tmp_path.glob("*/*.ii"))
    )
    assert list(Path(tmp_path).iterdir()) == []


def test_a_crash_is_an_error_and_the_next_compilation_works():
    workers.stop_all()
    assert number_compiled(4242)
    (worker,) = workers._running
    threading.Timer(1, os.kill, (worker._pid, signal.SIGKILL)).start()
    with pytest.raises(_compile.CompileFailure, match="the compiler crashed"):
        _compile.compile_source(SLOW, cache_dir=False)
    assert number_compiled(4243)


def test_threads_get_their_own_results():
    with ThreadPoolExecutor(3) as pool:
        assert all(pool.map(number_compiled, range(4240, 4246)))


def test_a_forked_child_and_its_parent_both_compile(run_script):
    done = run_script("""
        import os
        from fakecuda import _compile
        def works(name):
            return name in _compile.compile_source(f"__global__ void {name}() {{}}", cache_dir=False).ptx
        assert works("before")
        if (child := os.fork()) == 0:
            os._exit(not works("in_child"))
        assert works("in_parent") and os.waitpid(child, 0)[1] == 0 and works("after")
    """)
    assert done.returncode == 0, done.stderr


def test_a_disk_that_takes_no_bytes(run_script, tmp_path):
    (tmp_path / "k.cu").write_text(kernel("*out = 1;"))
    done = run_script(f"""
        import contextlib, io, os, resource, signal
        from fakecuda import _compile
        from fakecuda._cli import nvcc_stand_in
        os.chdir({str(tmp_path)!r})
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        limits = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (10, limits[1]))
        with contextlib.redirect_stderr(io.StringIO()) as errors:
            assert "42" in _compile.preprocess("#define A 42\\nA", [])
            assert _compile.compile_source("__global__ void k() {{}}", cache_dir="full").kernels
            with contextlib.suppress(_compile.CompileFailure):
                _compile.compile_source("__device__ int f() {{ return ({{ 1; }}); }}", cache_dir=False)
            status = nvcc_stand_in.main(["--ptx", "k.cu"])
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        print(status, errors.getvalue(), end="")
    """)
    assert done.stdout == "1 nvcc fatal   : Could not open 'k.ptx': File too large\n"
    assert not (tmp_path / "k.ptx").exists() and list((tmp_path / "full").iterdir()) == []
