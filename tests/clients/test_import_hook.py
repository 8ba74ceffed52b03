import subprocess
import sys

import pytest

from fakecuda._clients import import_hook

HAS_OUR_RUNTIME = "from cuda.bindings import runtime; assert runtime.cudaGetDeviceCount() == (0, 1)"


@pytest.fixture
def toy(tmp_path, monkeypatch):
    (tmp_path / "toy_client.py").write_text("value = 1")
    monkeypatch.syspath_prepend(tmp_path)
    yield "toy_client"
    sys.modules.pop("toy_client", None)


def test_actions_surround_the_import_and_leave_no_trace(toy):
    from importlib.machinery import SourceFileLoader
    from importlib.util import find_spec

    seen = []
    import_hook.before_import(toy, lambda: seen.append(toy in sys.modules))
    import_hook.after_import(toy, lambda module: seen.append(module.value))
    assert find_spec(toy).origin.endswith("toy_client.py")
    assert seen == []
    module = __import__(toy)
    assert seen == [False, 1]
    assert type(module.__loader__) is type(module.__spec__.loader) is SourceFileLoader


def test_an_action_that_fails_is_run_again_by_the_next_import(toy):
    divisors = [1, 0]
    import_hook.before_import(toy, lambda: 1 / divisors.pop())
    with pytest.raises(ZeroDivisionError):
        __import__(toy)
    assert (__import__(toy).value, divisors) == (1, [])


def test_a_program_with_no_client_loads_nothing(run_fakecuda):
    script = "import sys; print(*sys.modules, open('/proc/self/maps').read())"
    loaded = run_fakecuda("run", "-c", script).stdout
    assert "fakecuda._clients.import_hook" in loaded
    assert [name for name in ("libcuda", "fakecuda._settings", "fakecuda._clients.activation") if name in loaded] == []


def test_ctypes_gets_our_libraries_here_and_in_a_child(run_each_way):
    done = run_each_way("""
        import subprocess, sys
        probe = '''if True:
            import ctypes.util, pynvml
            count = ctypes.c_int()
            assert ctypes.util.find_library("nvidia-ml") == "libnvidia-ml.so.1"
            for name in ("libcuda.so.1", "libcuda.so", ctypes.util.find_library("cuda")):
                driver = ctypes.CDLL(name)
                assert driver.fakecudaMarker and driver.cuInit(0) == driver.cuDeviceGetCount(ctypes.byref(count)) == 0
            pynvml.nvmlInit()
            print("devices:", count.value, pynvml.nvmlDeviceGetCount(), flush=True)
        '''
        exec(probe)
        subprocess.run([sys.executable, "-c", probe], check=True)
    """)
    assert done.stdout.count("devices: 1 1") == 2, done.stdout + done.stderr


def test_the_shadowed_sitecustomize_runs_too(run_fakecuda, tmp_path):
    (tmp_path / "site").mkdir()
    (tmp_path / "site/sitecustomize.py").write_text("mark = 'theirs'")
    script = "import sitecustomize, pycuda; print(sitecustomize.mark, pycuda.__name__)"
    done = run_fakecuda("run", "-c", script, env={"PYTHONPATH": str(tmp_path / "site")})
    assert (done.stdout, done.stderr) == ("theirs fakecuda\n", "")


def test_a_python_without_fakecuda_starts_quietly(run_fakecuda, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "other"], check=True)
    done = run_fakecuda("run", "-c", "import os; os.system('other/bin/python -c \"print(6 * 7)\"')")
    assert (done.stdout, done.stderr) == ("42\n", "")


def test_pytest_serves_a_client_that_filterwarnings_imported_and_its_workers(run_python, tmp_path):
    (tmp_path / "pytest.ini").write_text("[pytest]\npythonpath = .\nfilterwarnings = ignore::early.Caution")
    (tmp_path / "early.py").write_text("import cuda.bindings.runtime\nclass Caution(Warning): pass")
    (tmp_path / "conftest.py").write_text(HAS_OUR_RUNTIME)
    (tmp_path / "test_it.py").write_text(f"def test_it(): {HAS_OUR_RUNTIME}")
    done = run_python("-m", "pytest", "--fakecuda", "-n1")
    assert done.returncode == 0, done.stdout + done.stderr


def test_auto_is_not_fooled_by_our_driver(run_python, tmp_path):
    from fakecuda._native.installation import library_path

    (tmp_path / "libcuda.so.1").symlink_to(library_path().replace("libcudart.so.13", "libcuda.so.1"))
    environment = {"LD_LIBRARY_PATH": str(tmp_path)}
    done = run_python("-m", "fakecuda", "run", "-m", "pytest", "--fakecuda=auto", env=environment)
    assert "schedule late" in done.stdout


def test_a_client_that_has_loaded_another_driver_gets_a_message(run_python, tmp_path):
    mock = b"int nvmlInitWithFlags(int flags) { return 0; }"
    subprocess.run(["cc", "-shared", "-xc", "-", "-o", tmp_path / "libnvidia-ml.so.1"], input=mock, check=True)
    script = "import pynvml, fakecuda; pynvml.nvmlInit(); fakecuda.install()"
    done = run_python("-c", script, env={"LD_LIBRARY_PATH": str(tmp_path)})
    assert done.returncode == 0
    assert f"pynvml was imported before fakecuda was installed, and already uses {tmp_path}/libnvidia" in done.stderr


def test_mocked_clients_are_left_alone(run_python):
    mocks = "sys.modules.update(torch=unittest.mock.Mock(), cupy=None, warp=types.ModuleType('warp'))"
    done = run_python("-c", f"import sys, types, unittest.mock, fakecuda; {mocks}; fakecuda.install()")
    assert (done.returncode, done.stderr) == (0, "")
