"""Numba's CUDA target, in processes of its own."""

import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(not find_spec("numba_cuda"), reason="numba-cuda is not installed")

CACHED = """\
import numba, numpy as np
from numba import cuda

@cuda.jit(cache=True)
def fill(out):
    out[cuda.grid(1)] = 7

@numba.njit(cache=True)
def on_cpu():
    return 7

def main():
    out = np.zeros(4)
    fill[1, 4](out)
    print(out[3] == on_cpu(), sum(fill.stats.cache_hits.values()))
"""


WITHOUT_NVJITLINK = """
from cuda import pathfinder

def load_others(name, load=pathfinder.load_nvidia_dynamic_lib):
    if name == "nvJitLink":
        raise pathfinder.DynamicLibNotFoundError(name)
    return load(name)

pathfinder.load_nvidia_dynamic_lib = load_others
"""


def python(*arguments, cwd):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
    done = subprocess.run([sys.executable, *arguments], cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def cache_files(folder):
    return sorted(path.name for path in folder.rglob("*.nb[ic]"))


@pytest.fixture
def cached(tmp_path):
    (tmp_path / "cached.py").write_text(CACHED)
    return "import cached; cached.main()"


@pytest.fixture
def run_cases(tmp_path):
    (tmp_path / "test_cases.py").write_text(Path(__file__).with_name("numba_cases.py").read_text())
    return lambda *arguments: python("-m", "pytest", "--fakecuda", "-q", *arguments, cwd=tmp_path)


def test_kernels_findings_and_profiles(run_cases):
    assert "skipped" not in run_cases()


def test_without_nvjitlink_the_driver_links(run_cases, tmp_path):
    (tmp_path / "conftest.py").write_text(WITHOUT_NVJITLINK)
    assert "the driver APIs will be used instead" in run_cases("-k", "linked or orders_blocks or caller")


def test_coverage_has_the_python_lines(tmp_path):
    (tmp_path / "test_sign.py").write_text(
        "import numpy as np\n"
        "from numba import cuda\n"
        "@cuda.jit\n"
        "def sign(x):\n"
        "    if x[cuda.grid(1)] >= 0:\n"
        "        result = 1\n"
        "    else:\n"
        "        result = -x[0]\n"
        "    x[cuda.grid(1)] = result\n"
        "def test_sign():\n"
        "    sign[1, 4](np.arange(4))\n"
    )
    python("-m", "pytest", "--fakecuda", "--fakecuda-coverage", cwd=tmp_path)
    rows = (tmp_path / "kernels.lcov").read_text().split()
    assert [row for row in rows if row.startswith("SF:")] == ["SF:test_sign.py"]
    assert {"DA:5,4", "DA:8,0", "DA:9,4"} <= set(rows)


def test_cached_kernels_have_files_that_a_gpu_run_never_opens(cached, run_script, tmp_path):
    assert [run_script(cached).stdout for _ in range(2)] == ["True 0\n", "True 1\n"]
    ours = [name for name in cache_files(tmp_path) if ".fakecuda." in name]
    assert ours == [name for name in cache_files(tmp_path) if name.startswith("cached.fill-")]
    assert (len(ours), len(cache_files(tmp_path))) == (2, 4)


def test_the_users_cache_folder_gets_only_the_cpu_targets_files(cached, run_script, tmp_path):
    folders = {"NUMBA_CACHE_DIR": str(tmp_path / "theirs"), "FAKECUDA_CACHE_DIR": str(tmp_path / "ours")}
    assert run_script(cached, env=folders).stdout == "True 0\n"
    assert [name.partition("-")[0] for name in cache_files(tmp_path / "theirs")] == ["cached.on_cpu"] * 2
    assert [name.partition("-")[0] for name in cache_files(tmp_path / "ours")] == ["cached.fill"] * 2


def test_install_may_follow_the_import(cached, tmp_path):
    assert python("-c", f"import cached, fakecuda; fakecuda.install(); {cached}", cwd=tmp_path) == "True 0\n"
    assert not [name for name in cache_files(tmp_path) if "fill" in name and ".fakecuda." not in name]
