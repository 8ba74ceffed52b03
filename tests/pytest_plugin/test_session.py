import shutil
import subprocess
import sys

import pytest

SHOW = """
def test_show():
    from fakecuda._settings import settings
    print("SEEN", pycuda.autoinit.device.name().split()[-1], settings.schedule, settings.timeout)
"""


def test_it_does_nothing_until_asked(run_pytest):
    tests = """
    import importlib.util, sys
    def test_untouched():
        assert "fakecuda._runtime" not in sys.modules
        assert "fakecuda" not in str(importlib.util.find_spec("pycuda"))
    """
    assert run_pytest(tests, header="", ini="fakecuda_device = t4").outcomes == {"test_untouched": "PASSED"}


def test_it_starts_before_conftest_and_reaches_children(run_pytest, tmp_path):
    (tmp_path / "conftest.py").write_text("import pycuda.autoinit")
    tests = """
    import subprocess, sys
    def test_child():
        subprocess.run([sys.executable, "-c", "import pycuda"], check=True)
    """
    assert run_pytest(tests, "--fakecuda", "test_it.py").outcomes == {"test_child": "PASSED"}


def test_an_option_wins_over_the_ini_file_and_that_over_the_environment(run_pytest):
    ini, env = (
        "fakecuda_device = a100\nfakecuda_schedule = late",
        {"FAKECUDA_SCHEDULE": "eager", "FAKECUDA_TIMEOUT": "9"},
    )
    assert "SEEN T4 late 9.0" in run_pytest(SHOW, "-s", "--fakecuda-device", "t4", ini=ini, env=env).stdout


@pytest.mark.parametrize(
    ("arguments", "ini", "message"),
    [
        (["--fakecuda-schedule=soon"], "", "bad --fakecuda-schedule 'soon'"),
        ([], "fakecuda = maybe", "bad fakecuda 'maybe'"),
        (["--fakecuda"], "fakecuda_memory = lots", "bad fakecuda_memory 'lots'"),
    ],
)
def test_a_bad_value_is_a_usage_error(arguments, ini, message, run_pytest):
    done = run_pytest(SHOW, *arguments, ini=ini)
    assert (done.returncode, message in done.stderr) == (pytest.ExitCode.USAGE_ERROR, True)


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler to build a mock driver")
@pytest.mark.parametrize(("devices", "header"), [(0, "schedule late"), (1, "not used, since this machine has a GPU")])
def test_auto_asks_the_driver(devices, header, run_pytest, tmp_path):
    mock = f"int cuInit(int f) {{ return 0; }} int cuDeviceGetCount(int *n) {{ *n = {devices}; return 0; }}"
    subprocess.run(["cc", "-shared", "-xc", "-", "-o", tmp_path / "libcuda.so.1"], input=mock.encode(), check=True)
    done = run_pytest("", "--fakecuda=auto", header="", env={"LD_LIBRARY_PATH": str(tmp_path)})
    assert header in done.stdout


@pytest.mark.parametrize(("value", "count", "notices"), [("", 2, 1), ("-1", 2, 1), ("5", 2, 1), ("1", 1, 0)])
def test_only_a_variable_that_hides_every_device_is_cleared(value, count, notices, run_pytest):
    tests = f"def test_count(): assert cuda.Device.count() == {count}"
    done = run_pytest(tests, "--fakecuda-devices=2", "-qq", env={"CUDA_VISIBLE_DEVICES": value})
    assert (done.returncode, done.stdout.count("CUDA_VISIBLE_DEVICES")) == (0, notices)


def test_loading_it_gives_no_warning(tmp_path):
    editable = "ignore:Module already imported so cannot be rewritten; _editable"  # the build tool's own module
    command = [sys.executable, "-m", "pytest", "-W", "error", "-W", editable, "-p", "no:cacheprovider"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, "Warning" in done.stdout + done.stderr) == (pytest.ExitCode.NO_TESTS_COLLECTED, False)
