import os
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

import fakecuda
from fakecuda import _cli
from fakecuda._cli import nvidia_smi

UUID = "GPU-66616b65-6375-6461-0000-000000000001"


@pytest.fixture
def smi(capsys, monkeypatch):
    monkeypatch.setattr(nvidia_smi, "nearest_user", lambda: None)  # pytest may have been started by a user of CUDA

    def run(line, status=0):
        assert _cli.main(["nvidia-smi", *line.split()]) == status
        return capsys.readouterr().out

    with fakecuda.configure(device="h200", devices=2, memory=None):
        yield run


def test_the_summary_has_the_layout_of_a_real_one(smi):
    recorded = Path(__file__).with_name("summary_of_an_h200.txt").read_text().replace("On ", "Off").splitlines()
    ours = smi("-i 0").splitlines()

    def ends_of_words(line):
        return [word.end() for word in re.finditer(r"\S+", line)]

    assert list(map(len, ours)) == list(map(len, recorded))
    assert [number for number, line in enumerate(ours) if line != recorded[number]] == [0, 2, 8, 9]
    assert [ends_of_words(ours[number]) for number in (8, 9)] == [ends_of_words(recorded[number]) for number in (8, 9)]
    assert re.search(r"Driver Version: 580\.\S+ +CUDA Version: 13\.0 ", ours[2])


def test_every_device_is_listed_whatever_is_visible(smi, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "1")
    assert smi("-L").splitlines()[1] == f"GPU 1: NVIDIA H200 (UUID: {UUID})"


def test_queries_have_headers_units_and_no_invented_measurement(smi):
    query = "--query-gpu=index,gpu_name,memory.free,compute_cap,clocks.max.mem,temperature.gpu,power.draw -i 1"
    assert smi(f"{query} --format=csv").splitlines() == [
        "index, name, memory.free [MiB], compute_cap, clocks.max.memory [MHz], temperature.gpu, power.draw [W]",
        "1, NVIDIA H200, 143155 MiB, 9.0, 3201 MHz, [N/A], [N/A]",
    ]
    assert smi(f"{query} --format csv,noheader,nounits") == "1, NVIDIA H200, 143155, 9.0, 3201, [N/A], [N/A]\n"


@pytest.mark.parametrize("choice", ["-i 1", "--id=1", f"-i {UUID}", "--id 00000000:01:06.0", "-i 01:06.0"])
def test_a_device_is_chosen_in_three_ways(smi, choice):
    assert smi(f"{choice} --query-gpu=index --format=csv,noheader") == "1\n"


def test_the_details_are_text_or_xml(smi):
    assert re.findall(r"^        Total +: (\d+) MiB$", smi("-q"), re.MULTILINE) == ["143155"] * 2
    log = ElementTree.fromstring(smi("-q -x"))
    assert log.findtext("attached_gpus") == "2"
    assert log.findtext("gpu[@id='00000000:01:06.0']/uuid") == UUID
    assert log.findtext("gpu/temperature/gpu_temp") == "N/A"


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("-i 7", 6, "No devices were found"),
        ("--query-gpu=bogus --format=csv", 2, 'Field "bogus" is not a valid field to query.'),
        ("--query-gpu=name --format=csv,bogus", 2, "Format modifier is not recognized."),
        ("-L -i 0", 2, "is not valid for this command"),
        ("-i", 2, "Option -i needs a value"),
        ("topo -m", 2, "Option topo is not supported"),
        ("-q -d MEMORY", 2, "Option -d is not supported"),
    ],
)
def test_the_rest_is_refused_by_name(smi, line, status, message):
    assert message in smi(line, status)


PROBE = """
import os, subprocess, pycuda.autoinit, pycuda.driver as cuda
memory = cuda.mem_alloc(100 << 20)
print(os.getpid(), cuda.mem_get_info()[0] >> 20, flush=True)
os.system("nvidia-smi --query-compute-apps=pid,used_memory --format=csv,noheader")
subprocess.run(["nvidia-smi", "--query-gpu=memory.free", "--format=csv,noheader,nounits"])
"""


@pytest.mark.parametrize(
    "arguments", [["-m", "fakecuda", "run", "-c", PROBE], ["-c", f"import fakecuda; fakecuda.install(){PROBE}"]]
)
def test_a_script_finds_it_and_sees_its_own_memory(arguments):
    own, listed, free = subprocess.check_output([sys.executable, *arguments], text=True).splitlines()
    assert (listed, free) == (f"{own.split()[0]}, 100 MiB", own.split()[1])


def test_it_starts_without_the_runtime():
    command = [sys.executable, "-m", "fakecuda", "run", "nvidia-smi"]
    variables = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    imports = subprocess.run(command, env=variables, capture_output=True, text=True, check=True).stderr
    assert "nvidia_smi" in imports
    assert "numpy" not in imports
