"""Builds with awkward names, and builds that do not get to their end."""

import os
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from fakecuda._native import builds, nvcc, processes
from fakecuda._native.errors import NativeError

SOURCE = "__global__ void k() {} int main() { k<<<1, 1>>>(); return cudaDeviceSynchronize(); }\n"
COMMANDS = ["x$(touch RAN)", "x`touch RAN`"]


@pytest.mark.parametrize("name", COMMANDS)
@pytest.mark.parametrize(
    "arguments",
    [
        "{}.cu",
        "{}/a.cu",
        "a.cu|{}.o",
        "a.cu|-o|{}",
        "a.cu|-I{}",
        "a.cu|-L|{}",
        "a.cu|-odir={}",
        "a.cu|-Xlinker|-rpath={}",
    ],
)
def test_a_name_that_a_shell_would_run_is_refused(name, arguments):
    with pytest.raises(NativeError, match="to a shell"):
        nvcc.invocation(arguments.format(name).split("|"))


@pytest.mark.parametrize("name", COMMANDS)
def test_the_current_folder_counts_too(name, tmp_path, run_fakecuda):
    (folder := tmp_path / name).mkdir()
    (folder / "a.cu").write_text(SOURCE)
    done = run_fakecuda("run", "a.cu", cwd=folder)
    assert (done.returncode, "to a shell" in done.stderr, os.listdir(folder)) == (2, True, ["a.cu"])


def test_other_names_stay_text(tmp_path, run_fakecuda):
    (folder := tmp_path / "it's a; touch RAN & (é) $HOME").mkdir()
    (temporary := tmp_path / COMMANDS[0]).mkdir()
    (folder / "a b; touch RAN.cu").write_text(SOURCE)
    env = {"TMPDIR": str(temporary), "FAKECUDA_CACHE_DIR": str(tmp_path / COMMANDS[1])}
    done = run_fakecuda("run", "a b; touch RAN.cu", cwd=folder, env=env)
    assert (done.returncode, done.stderr, list(tmp_path.rglob("RAN*"))) == (0, "", [])


def test_options_that_are_meant_for_the_shell_are_kept():
    given = ["a.cu", "-Xlinker", r"-rpath,'$ORIGIN'", '-DNAME="a<b"', "-Xcompiler", "-Wall,-fPIC"]
    assert nvcc.invocation(given)[0][-len(given) :] == given


def test_an_endless_options_file_is_refused():
    with pytest.raises(NativeError, match="longer than a command line"):
        nvcc.invocation(["--options-file", "/dev/zero"])


def test_a_build_that_runs_out_of_room_keeps_the_earlier_file(tmp_path, run_fakecuda):
    (tmp_path / "a.cu").write_text(SOURCE)
    (tmp_path / "a.o").write_text("earlier")
    run_fakecuda("toolkit")
    done = run_fakecuda("nvcc", "-c", "a.cu", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (999, 999)))
    assert done.returncode > 0 and "Traceback" not in done.stderr
    assert (sorted(os.listdir(tmp_path)), (tmp_path / "a.o").read_text()) == (["a.cu", "a.o"], "earlier")


@pytest.mark.parametrize(
    ("options", "name"),
    [("-ptx", "a.ptx"), ("-cubin", "a.cubin"), ("-fatbin", "a.fatbin"), ("-M -o a.d", "a.d"), ("-ptx -MD", "a.d")],
)
def test_a_file_that_nvcc_cut_short_fails_the_build(options, name, tmp_path, monkeypatch):
    def run_and_cut(*arguments):
        status = processes.run_as_group(*arguments)
        os.truncate(name, len(whole[:200].rstrip(b"\n")))
        return status

    monkeypatch.chdir(tmp_path)
    Path("a.cu").write_text(SOURCE)
    assert builds.build(["a.cu", *options.split()]) == 0
    whole = Path(name).read_bytes()
    monkeypatch.setattr(builds, "run_as_group", run_and_cut)
    with pytest.raises(NativeError, match=f"could not write all of {name}"):
        builds.build(["a.cu", *options.split()])
    assert Path(name).read_bytes() == whole


def is_running(process):
    try:
        return Path(f"/proc/{process}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.parametrize(("command", "number"), [("run", signal.SIGINT), ("nvcc", signal.SIGTERM)])
def test_a_signal_ends_the_whole_build_at_once(command, number, tmp_path, run_fakecuda):
    run_fakecuda("toolkit")
    (tmp_path / "a.cu").write_text(SOURCE)
    (temporary := tmp_path / "temporary").mkdir()
    (compiler := tmp_path / "g++").write_text("#!/bin/sh\necho $$ > draft; mv draft started; exec sleep 600\n")
    compiler.chmod(0o755)
    env = {**os.environ, "NVCC_APPEND_FLAGS": f"-ccbin {compiler}", "TMPDIR": str(temporary)}
    words = [sys.executable, "-m", "fakecuda", command, "a.cu"]

    def heed_signal():
        signal.signal(number, signal.SIG_DFL)  # a shell's background job ignores SIGINT

    with subprocess.Popen(words, cwd=tmp_path, env=env, stderr=subprocess.PIPE, preexec_fn=heed_signal) as build:
        wait_until((tmp_path / "started").exists)
        build.send_signal(number)
        assert (build.communicate(timeout=60)[1], build.returncode) == (b"", -number)
    wait_until(lambda: not is_running((tmp_path / "started").read_text().strip()))
    assert os.listdir(temporary) == []
