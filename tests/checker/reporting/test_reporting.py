"""Where findings go: the terminal, the exit status, reports and `with` blocks."""

import json
import signal

import numpy as np
import pytest
from support.checking import findings_of, kernel, zeros

import fakecuda
from fakecuda import _runtime
from fakecuda import driver as cuda
from fakecuda._checker.reporting.findings import Finding, Location
from fakecuda._checker.reporting.report_files import write_report

SCRIPT = '''\
import os, sys
import pycuda.autoinit, pycuda.driver as cuda
from pycuda.compiler import SourceModule
fill = SourceModule("""
__global__ void fill(int *out) {
    out[threadIdx.x] = 1;
}""").get_function("fill")
out = cuda.mem_alloc(120)
for _ in range(3):
    fill(out, block=(32, 1, 1))
'''
OVERFLOW = "__global__ void k(int *out) { out[threadIdx.x] = 1; }"
CHECKED = {"FAKECUDA_CHECK": "1"}


def read(path):
    return json.loads(path.read_text())


def test_text_and_exit_status(run_script):
    done = run_script(SCRIPT, env=CHECKED)
    assert done.returncode == 1
    assert done.stderr.splitlines() == [
        "error[out-of-bounds]: kernel fill writes 4 bytes past the end of a 120-byte device allocation (2 times)",
        "  script.py:6: block (0, 0, 0), thread (30, 0, 0) writes 4 bytes at offset 120",
        "      out[threadIdx.x] = 1;",
        "  script.py:10: launched here, with grid (1, 1, 1) and block (32, 1, 1)",
        "      fill(out, block=(32, 1, 1))",
        "  script.py:8: the memory was allocated here",
        "      out = cuda.mem_alloc(120)",
        "  help: compare the index with the array's length, and check that sizes are in bytes where bytes are meant",
        "",
        "fakecuda: the check found 1 error: out-of-bounds",
    ]


@pytest.mark.parametrize(("ending", "status"), [("", 1), ("sys.exit(0)", 1), ("sys.exit(7)", 7)])
def test_the_variable_alone_fails_a_real_process(ending, status, tmp_path, run_fakecuda):
    (tmp_path / "script.py").write_text(SCRIPT + ending)
    parent = (
        "import subprocess, sys; sys.exit(subprocess.call(['env', 'FAKECUDA_CHECK=1', sys.executable, 'script.py']))"
    )
    assert run_fakecuda("run", "-c", parent).returncode == status


@pytest.mark.parametrize(("ending", "status"), [("os._exit(0)", 1), ("os.kill(os.getpid(), 9)", -signal.SIGKILL)])
def test_findings_outlive_the_process(ending, status, tmp_path, run_fakecuda):
    (tmp_path / "script.py").write_text(f"{SCRIPT}cuda.Context.synchronize()\n{ending}")
    assert run_fakecuda("run", "--check", "--report", "out/r.json", "script.py").returncode == status
    assert [finding["kind"] for finding in read(tmp_path / "out/r.json")["findings"]] == ["out-of-bounds"]


def test_children_are_merged_even_if_their_status_is_ignored(tmp_path, run_fakecuda):
    (tmp_path / "script.py").write_text(SCRIPT)
    parent = "import subprocess, sys; [subprocess.call([sys.executable, 'script.py']) for _ in range(2)]"
    assert run_fakecuda("run", "--check", "--report", "r.json", "-c", parent).returncode == 1
    report = read(tmp_path / "r.json")
    (finding,) = report["findings"]
    assert (report["version"], finding["count"], finding["kernel"], finding["thread"]) == (1, 12, "fill", [30, 0, 0])
    assert [(place["line"], place["file"]) for place in finding["locations"]] == [
        (6, str(tmp_path / "script.py")),
        (10, str(tmp_path / "script.py")),
    ]


def test_a_program_with_no_cuda_has_an_empty_report(tmp_path, run_fakecuda):
    (tmp_path / "r.json").write_text("from an earlier run")
    assert run_fakecuda("run", "--check", "--report", "r.json", "-c", "pass").returncode == 0
    assert read(tmp_path / "r.json")["findings"] == []


def test_a_report_that_cannot_be_written_stops_the_run(tmp_path, run_fakecuda):
    done = run_fakecuda("run", "--check", "--report", tmp_path, "-c", "print('ran')")
    assert (done.returncode, done.stdout) == (2, "")
    assert f"cannot write the report {tmp_path}" in done.stderr


def test_sarif(run_script, tmp_path):
    run_script(SCRIPT, env={**CHECKED, "FAKECUDA_REPORT": "r.sarif"})
    report = read(tmp_path / "r.sarif")
    (run,) = report["runs"]
    (result,) = run["results"]
    place = result["locations"][0]["physicalLocation"]
    assert (report["version"], result["level"], result["occurrenceCount"]) == ("2.1.0", "error", 6)
    assert run["tool"]["driver"]["rules"][result["ruleIndex"]]["id"] == result["ruleId"] == "out-of-bounds"
    assert (place["artifactLocation"]["uri"], place["region"]["startLine"]) == ("script.py", 6)
    assert len(result["relatedLocations"]) == 2


def test_sarif_escapes_its_messages_and_describes_its_rules(tmp_path):
    finding = Finding("shared-race", "{lambda} reads a[0]", [Location("a.cu", 3, "{ a[0]; }", "in {0}")], help="wait")
    write_report(str(tmp_path / "r.sarif"), [finding])
    (run,) = read(tmp_path / "r.sarif")["runs"]
    (result,) = run["results"]
    (location,) = result["locations"]
    assert result["message"]["text"] == r"{{lambda}} reads a\[0\]. To fix it, wait."
    assert location["message"]["text"] == "in {{0}}"
    assert location["physicalLocation"]["region"]["snippet"]["text"] == "{ a[0]; }"
    assert all(rule["fullDescription"]["text"] and rule["help"]["text"] for rule in run["tool"]["driver"]["rules"])


def test_leaks_are_a_warning_on_request(run_script):
    script = SCRIPT.replace("120", "128") + "cuda.mem_alloc(1).free()\ncuda.mem_alloc(2)\nsys.kept = out\n"
    assert run_script(script, env=CHECKED).stderr == ""
    done = run_script(script, env={**CHECKED, "FAKECUDA_LEAKS": "1"})
    assert (done.returncode, done.stderr.count("warning[leak]")) == (0, 1)
    assert "a 128-byte device allocation was never freed\n  script.py:8:" in done.stderr


def test_a_deadlock_that_nobody_waits_for(run_script):
    script = SCRIPT.replace("out[threadIdx.x] = 1;", "while (!atomicAdd(out, 0));").replace(
        "for _", "cuda.memset_d8(out, 0, 4)\nfor _"
    )
    done = run_script(script, env=CHECKED)
    assert (done.returncode, "error[deadlock]" in done.stderr) == (1, True)


def test_the_innermost_block_gets_a_finding_and_each_block_its_own(fresh_context, capsys):
    overflow, out = kernel(OVERFLOW), cuda.mem_alloc(4)
    with fakecuda.check() as outer:
        for _ in range(2):
            with fakecuda.check() as inner:
                overflow(out, block=(2, 1, 1))
                overflow(out, block=(3, 1, 1))
            assert [(finding.kind, finding.count) for finding in inner] == [("out-of-bounds", 3)]
    assert (outer, capsys.readouterr().err, _runtime.observers) == ([], "", [])


def test_memory_from_a_block_works_after_it(fresh_context):
    with fakecuda.check():
        out = cuda.mem_alloc(8)
    kernel(OVERFLOW)(out, block=(3, 1, 1))
    assert cuda.from_device(out, 2, np.int32).tolist() == [1, 1]


@pytest.mark.parametrize(
    ("rule", "is_suppressed"),
    [
        ("kind=out-of-bounds", True),
        ("kind=*-race", False),
        ("kernel=k", True),
        ("kind=out-of-bounds kernel=other  # both must match", False),
        ("line=support/checking.py", True),
        ("line=checking.py:1", False),
        ("line='*.cu:1'", True),
    ],
)
def test_suppression_rules(rule, is_suppressed, fresh_context, configure, tmp_path):
    (tmp_path / "rules").write_text(f"# known\nversion 1\n\n{rule}\n")
    configure(suppressions=tmp_path / "rules")
    assert bool(findings_of(OVERFLOW, zeros(1))) != is_suppressed


@pytest.mark.parametrize(
    ("comment", "count"), [("ignore", 0), ("ignore[misaligned, out-of-bounds]", 0), ("ignore[deadlock]", 1)]
)
def test_suppression_comments(comment, count, fresh_context):
    assert len(findings_of(f"{OVERFLOW}  // fakecuda: {comment}", zeros(1))) == count


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("version 2", "upgrade fakecuda"),
        ("\nkind=race", "rules:2: there is no kind 'race'"),
        ("fill", "expected kind="),
        pytest.param("kernel=" + "k" * 70_000, "rules:1: the line is longer", id="long"),
    ],
)
def test_bad_suppression_files(text, message, configure, tmp_path):
    (tmp_path / "rules").write_text(text)
    configure(suppressions=tmp_path / "rules")
    with pytest.raises(Exception, match=message), fakecuda.check():
        pass


def test_an_endless_suppression_file_is_refused(configure):
    configure(suppressions="/dev/zero")
    with pytest.raises(Exception, match="larger than 16 MiB"), fakecuda.check():
        pass
