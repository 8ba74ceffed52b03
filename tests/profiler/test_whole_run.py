"""`fakecuda run --profile`, and its files."""

import json
from pathlib import Path

import pytest

import fakecuda
from fakecuda._profiler.output import html
from fakecuda._profiler.recording import Recording

SCRIPT = """
import subprocess, sys
import pycuda.autoinit, pycuda.driver as cuda
from pycuda.compiler import SourceModule

fill = SourceModule("__global__ void fill(int *out) { out[2 * threadIdx.x] = 1; }").get_function("fill")
fill(cuda.mem_alloc(1024), block=(64, 1, 1))
if sys.argv[1:] == ["parent"]:
    subprocess.run([sys.executable, __file__], check=True)
    sys.exit(3)
"""


@pytest.mark.parametrize("name", ["new földer/profile.json", "profile.html"])
def test_every_process_of_a_run_adds_to_the_file_and_a_new_run_replaces_it(run_fakecuda, tmp_path, name):
    def recorded():
        text = (tmp_path / name).read_text()
        return json.loads(text if name.endswith(".json") else html.embedded_json(text))

    (tmp_path / "script.py").write_text(SCRIPT)
    done = run_fakecuda("run", "--profile", name, "script.py", "parent")
    assert (done.returncode, done.stdout) == (3, "")
    assert "fill: script.py line 6 uses 50% of the bytes" in done.stderr
    assert [launch["global_store_sectors"] for launch in recorded()["launches"]] == [16, 16]
    assert len(recorded()["timelines"]) == 2

    assert run_fakecuda("run", "--profile", name, "-c", "pass").returncode == 0
    assert recorded()["launches"] == []


@pytest.mark.parametrize(
    ("name", "reason"), [("notes.txt", "ends in .json or .html"), ("notes.txt/a.json", "cannot write the profile")]
)
def test_a_bad_path_is_refused_before_the_work(run_fakecuda, tmp_path, name, reason):
    (tmp_path / "notes.txt").write_text("mine")
    done = run_fakecuda("run", "--profile", name, "-c", "print('ran')")
    assert (done.returncode, done.stdout) == (2, "")
    assert reason in done.stderr
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_json_holds_all_that_a_test_sees(kernels, tmp_path):
    with fakecuda.profile() as profile:
        kernels.launch("columns", 32)
        kernels.launch("uneven", 4)
    profile.save(tmp_path / "profile.json")
    assert Recording.from_json((tmp_path / "profile.json").read_text()).launches == profile.launches
    with pytest.raises(ValueError, match=r"\.json or \.html"):
        profile.save(tmp_path / "profile.csv")


def test_the_first_version_still_opens_and_none_of_its_fields_is_gone():
    text = Path(__file__).with_name("version_1.json").read_text()
    old, new = json.loads(text), json.loads(Recording.from_json(text).to_json())
    assert old.keys() <= new.keys()
    before, after = old["launches"][0], new["launches"][0]
    for kept, now in zip(before.pop("advice"), after["advice"], strict=True):
        assert kept.items() <= now.items()
    assert before.items() <= after.items()
    assert old["timelines"] == new["timelines"]


PIECES = '''
import pycuda.autoinit, pycuda.driver as cuda
from pycuda.compiler import SourceModule
head = "__global__ void k(float *o) {\\n o[0] = 1;\\n"; BESIDE = "secret"
BETWEEN = "secret"
tail = """ o[threadIdx.x] += 2;
}"""  # secret
SourceModule(head + tail).get_function("k")(cuda.mem_alloc(4), block=(1, 1, 1)); AFTER = "secret"
'''
MIXED = """
const char *before = "secret";
__device__ float twice(float x) { return 2 * x; }
const char *between = "secret";
__global__ void k(float *o) {
    o[threadIdx.x] += twice(o[0]);
} const char *beside = "secret";
int main() { float *o; cudaMalloc(&o, 4); k<<<1, 1>>>(o); /* secret */ return cudaDeviceSynchronize(); }
"""


@pytest.mark.parametrize(("name", "source"), [("a.py", PIECES), ("a.cu", MIXED)], ids=["python", "native"])
def test_it_holds_no_host_code(name, source, run_fakecuda, tmp_path):
    (tmp_path / name).write_text(source)
    assert run_fakecuda("run", "--profile", "p.html", name).returncode == 0
    page = (tmp_path / "p.html").read_text()
    for text in (page, html.embedded_json(page)):
        assert ("o[threadIdx.x] +=" in text, "secret" in text) == (True, False)


@pytest.mark.parametrize("name", ["p.json", "p.html"])
def test_a_file_from_before_is_replaced_unread(name, run_fakecuda, tmp_path):
    with open(tmp_path / name, "w") as file:
        file.write("[" * 100_000)
        file.truncate(1 << 40)
    assert run_fakecuda("run", "--profile", name, "-c", "pass").returncode == 0
    assert (tmp_path / name).stat().st_size < 100_000
