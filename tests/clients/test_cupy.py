"""CuPy, in processes of its own."""

from importlib.util import find_spec
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(not find_spec("cupy"), reason="CuPy is not installed")

SUM = "import cupy; assert cupy.asarray([1.0, 2.0]).sum().get() == 3"
CHANGED_CAPSULE = """
from fakecuda._clients import import_hook
import_hook.after_import("cupy_backends.cuda.api.runtime", lambda runtime: runtime.__pyx_capi__.update(
    malloc=runtime.__pyx_capi__["free"]))
import cupy
"""


def test_cases(run_python):
    cases = Path(__file__).with_name("cupy_cases.py")
    done = run_python("-m", "pytest", "--fakecuda", "-q", "--noconftest", "-p", "no:cacheprovider", cases)
    assert done.returncode == 0, done.stdout + done.stderr


def test_it_runs_each_way_quietly_and_leaves_the_users_cache_alone(run_each_way, tmp_path):
    done = run_each_way(f"{SUM}; assert (-cupy.asarray([1])).get() == -1", env={"CUPY_CACHE_DIR": "theirs"})
    assert (done.returncode, done.stderr) == (0, ""), done.stdout
    assert not (tmp_path / "theirs").exists()


def test_pytest_serves_it_and_its_workers_after_filterwarnings_has_imported_it(run_python, tmp_path):
    (tmp_path / "pytest.ini").write_text("[pytest]\nfilterwarnings = ignore::cupy._util.PerformanceWarning")
    (tmp_path / "conftest.py").write_text(SUM)
    (tmp_path / "test_it.py").write_text(f"def test_it(): {SUM}")
    done = run_python("-m", "pytest", "--fakecuda", "-n1")
    assert done.returncode == 0, done.stdout + done.stderr


def test_importing_it_leaves_cuda_to_a_forked_child(run_python):
    script = f"import cupy, os, sys\nif os.fork(): sys.exit(os.wait()[1] != 0)\n{SUM}"
    done = run_python("-m", "fakecuda", "run", "-c", script)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-m", "fakecuda", "run", "--clients-off", "cupy", "-c", SUM], "FAKECUDA_CLIENTS_OFF turns it off"),
        (["-c", f"import cupy, fakecuda; fakecuda.install(); {SUM}"], "cupy was imported before fakecuda"),
        (["-m", "fakecuda", "run", "-c", CHANGED_CAPSULE], "does not know this CuPy, since its runtime has `malloc`"),
    ],
    ids=["off", "late", "unknown"],
)
def test_it_makes_no_array_unless_it_is_served_whole(arguments, message, run_python):
    done = run_python(*arguments)
    assert done.returncode == 1 and message in done.stderr, done.stderr
