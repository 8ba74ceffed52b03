"""`import pycuda` gives fakecuda in every test, so that tests of the façade are plain PyCUDA."""

import contextlib
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from support.fork_server import ForkServer

import fakecuda
from fakecuda._install import install_in_process

os.environ.setdefault("FAKECUDA_VERIFY_IR", "1")
install_in_process()  # each test chooses what its child processes inherit


@pytest.fixture(scope="session")
def fork_server():
    server = ForkServer()
    yield server
    server.close()


@pytest.fixture
def run_script(fork_server, tmp_path):
    """Run a script, given as a path or as text, in a process of its own, in `tmp_path`. `env` adds variables."""

    def run(script, *arguments, **options):
        if isinstance(script, str):
            text, script = textwrap.dedent(script), tmp_path / "script.py"
            script.write_text(text)
        return fork_server.run(script, *arguments, cwd=tmp_path, **options)

    return run


@pytest.fixture
def run_fakecuda(tmp_path):
    """Run the `fakecuda` command in `tmp_path`. `env` adds variables."""

    def run(*arguments, env=None, timeout=300, **options):
        command = [sys.executable, "-m", "fakecuda", *map(str, arguments)]
        options = {"cwd": tmp_path, "env": {**os.environ, **(env or {})}, "timeout": timeout, **options}
        return subprocess.run(command, capture_output=True, text=True, errors="replace", **options)

    return run


@pytest.fixture(scope="session")
def protection_keys(tmp_path_factory):
    """The variables that give a process protection keys, on a processor that has none."""
    if "ospke" in Path("/proc/cpuinfo").read_text():
        return {}
    library, source = tmp_path_factory.mktemp("keys") / "keys.so", Path(__file__).parent / "support/protection_keys.c"
    subprocess.run(["cc", "-O2", "-shared", "-fPIC", source, "-o", library, "-ldl"], check=True)
    return {"LD_PRELOAD": str(library)}


@pytest.fixture(autouse=True)
def usable_devices():
    """A kernel's fault takes its device from the whole process."""
    yield
    if runtime := sys.modules.get("fakecuda._runtime"):
        runtime.state.clear_faults()
        # After a call from C, pytest-xdist's own thread would count as one that could end a kernel's deadlock.
        runtime.state.scheduler.has_native_callers = False
        if not runtime.state.thread.pushed_by_pycuda:
            runtime.state.thread.stack.clear()  # the runtime API leaves a primary context current
            runtime.revision.revise()


@pytest.fixture
def fresh_context():
    """A context for one test, which it may fault."""
    import pycuda.driver as cuda

    cuda.init()
    context = cuda.Device(0).make_context()
    yield context
    context.detach()


@pytest.fixture
def configure():
    """`fakecuda.configure`, undone when the test ends."""
    with contextlib.ExitStack() as changes:
        yield lambda **settings: changes.enter_context(fakecuda.configure(**settings))


@pytest.fixture(params=["eager", "late", "random:1", "random:2"])
def any_schedule(request, configure):
    configure(schedule=request.param)


@pytest.fixture
def in_lockstep(monkeypatch):
    """No stressed blocks, which are all that a small launch would have."""
    monkeypatch.setattr("fakecuda._runtime.KernelLaunch.options", {"stressed": False})


@pytest.fixture
def small_kernels(fresh_context):
    from support.runtime_kernels import Kernels

    return Kernels()
