"""A limit on the size of files stands for a full disk."""

import os
import resource
import subprocess
import sys

import pytest

SCRIPT = """
import resource
import pycuda.autoinit, pycuda.driver as cuda
from pycuda.compiler import SourceModule

def test_overflow():
    source = '''__global__ void fill(int *out) {
        out[threadIdx.x] = 1;
    }'''
    SourceModule(source, cache_dir=False).get_function("fill")(cuda.mem_alloc(120), block=(32, 1, 1))

if __name__ == "__main__":
    test_overflow()
"""
PYTEST = "-m pytest -s -p no:cacheprovider test_it.py"


def with_room_for(size):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


@pytest.mark.parametrize("room", [0, 20])
@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("out.json", "--check --report out.json test_it.py"),
        ("out.sarif", "--check --report out.sarif -c pass"),
        ("out.json", "--profile out.json test_it.py"),
        ("out.html", "--profile out.html -c pass"),
        ("out.json", f"{PYTEST} --fakecuda-profile=out.json"),
        ("out.lcov", f"{PYTEST} --fakecuda-coverage-file=out.lcov"),
    ],
)
def test_the_run_fails_and_the_earlier_file_stays(name, command, room, run_fakecuda, tmp_path):
    (tmp_path / "test_it.py").write_text(SCRIPT)
    (tmp_path / name).write_text("earlier")
    env = {"PYTHONDONTWRITEBYTECODE": "1"}
    done = run_fakecuda("run", *command.split(), env=env, preexec_fn=with_room_for(room))
    shown = done.stdout + done.stderr
    assert done.returncode > 0 and "Traceback" not in shown
    assert sum("cannot" in line and "_editable" not in line for line in shown.splitlines()) == 1, shown
    assert (sorted(os.listdir(tmp_path)), (tmp_path / name).read_text()) == ([name, "test_it.py"], "earlier")


def test_a_child_that_loses_its_profile_fails_the_run(run_fakecuda, tmp_path):
    (tmp_path / "test_it.py").write_text(SCRIPT)
    child = f'(ulimit -f 1; "{sys.executable}" -B test_it.py); exit 0'
    done = run_fakecuda("run", "--profile", "out.json", "sh", "-c", child)
    assert (done.returncode, "cannot write the profile" in done.stderr) == (1, True)


def test_a_toolkit_that_cannot_be_made(run_fakecuda, tmp_path):
    done = run_fakecuda("toolkit", env={"FAKECUDA_CACHE_DIR": str(tmp_path)}, preexec_fn=with_room_for(0))
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (2, "", 1)


@pytest.mark.parametrize("command", ["info", "--version"])
def test_output_that_cannot_be_written(command):
    with open("/dev/full", "w") as full:
        done = subprocess.run([sys.executable, "-m", "fakecuda", command], stdout=full, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (1, b"fakecuda: cannot write the output: No space left on device\n")
