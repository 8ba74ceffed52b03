"""The library in toy/ goes through the kit as docs/architecture.md says that a new one does."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support.native import run_alone

from fakecuda._native import installation

BRIDGE_SOURCES = Path(__file__).parents[2] / "csrc" / "bridge"
TOY = Path(__file__).with_name("toy")
PROGRAM = r"""
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <toy.h>

void fakecudaUsePython(const char *);

int main(int count, char **arguments) {
    fakecudaUsePython(getenv("INSTALLATION"));
    int number = 0;
    double weight = 0;
    toyPlan plan;
    printf("%d ", toyDivide(-42, 6, &number)), printf("%d\n", number);
    printf("%d %d %d\n", toyDivide(1, 0, &number), toyDivide(1, 1, NULL), toyMakePlan(&plan));
    printf("%d ", toyWeigh(2, (double[]){1, 2}, (toyScale){'g', 10}, 0.5f, &weight, &number));
    printf("%g %d %zu\n", weight, number, toyGetVersion());
    for (int i = 1; i < count; ++i) {
        int (*count_devices)(int *) = dlsym(dlopen(arguments[i], RTLD_NOW), "cudaGetDeviceCount");
        printf("%d ", count_devices(&number)), printf("%d\n", number);
    }
    fflush(stdout);
    return count > 1 && system("awk '/bridge/ { print $6 }' /proc/$PPID/maps | sort -u | wc -l");
}
"""
OUTPUT = "0 -7\n7 7 8\n0 30.5 {per_thread} 2010\n"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A second installation, with the toy's package, its stub and a bridge of its own."""
    site = tmp_path_factory.mktemp("site")
    shutil.copytree(TOY, site / "toy")
    shutil.copytree(Path(installation.library_path()).parent, site / "by_name")
    generate = [sys.executable, "-B", BRIDGE_SOURCES / "generate.py", "gcc", TOY, "toy"]
    includes = json.loads(subprocess.check_output(generate, cwd=site))["includes"]
    (site / "by_path").mkdir()
    sources = [BRIDGE_SOURCES / "stub.c", "toy/entry_points.c", *(f"-I{path}" for path in [BRIDGE_SOURCES, *includes])]
    options = ["-shared", "-fPIC", "-fvisibility=hidden", "-Wl,--version-script=toy/libtoy.so.1.map", "-ldl"]
    subprocess.run(["gcc", *sources, *options, "-o", "by_path/libtoy.so.1"], cwd=site, check=True)
    return site


def run_program(site, *options, arguments=()):
    command = ["gcc", "-x", "c", "-", "-x", "none", site / "by_path/libtoy.so.1", "-ldl", f"-I{TOY}", *options]
    subprocess.run([*command, "-o", site / "program"], input=PROGRAM, text=True, check=True)
    return run_alone(site / "program", *arguments, INSTALLATION=f"{installation.describe_python()}\n{site}")


def test_the_manuals_example_is_this_library():
    manual = (BRIDGE_SOURCES.parents[1] / "docs" / "architecture.md").read_text()
    lines = manual.partition("**A library**")[2].split("```")[1].replace("fakecuda.toy", "toy").splitlines()[1:]
    sources = "".join(path.read_text() for path in TOY.glob("*.py"))
    assert len(lines) == 10
    assert [line for line in lines if line.partition("#")[0].rstrip() not in sources] == []


def test_from_c(site):
    ran = run_program(site)
    assert (ran.stdout, ran.returncode) == (OUTPUT.format(per_thread=0), 0)
    assert ran.stderr.count("fakecuda: toyDivide: TOY_BAD_VALUE: ") == 1
    assert "fakecuda: toyMakePlan: TOY_MISSING: fakecuda does not implement this function\n" in ran.stderr


def test_the_per_thread_symbol_reaches_the_same_function(site):
    assert run_program(site, "-DCUDA_API_PER_THREAD_DEFAULT_STREAM").stdout == OUTPUT.format(per_thread=1)


def test_all_stubs_and_their_copies_share_one_bridge(site):
    copies = [installation.library_path(), installation.library_path("by_path"), site / "by_name/libcudart.so.13"]
    ran = run_program(site, arguments=copies)
    assert (ran.stdout, ran.returncode) == (OUTPUT.format(per_thread=0) + "0 1\n" * 3 + "1\n", 0)


def test_from_python(site, run_script):
    ran = run_script(f"""
        import ctypes, sys
        sys.path.append({str(site)!r})
        import toy

        assert toy.toyDivide(42, b=6) == (toy.toyStatus_t.TOY_OK, 7)
        assert toy.toyDivide(1, 0) == (toy.toyStatus_t.TOY_BAD_VALUE, None)
        assert toy.toyMakePlan() == (toy.toyStatus_t.TOY_MISSING, None)
        assert toy.toyWeigh(2, [1, 2], toy.toyScale(factor=10), 0.5) == (0, 30.5, 0)
        assert (toy.toyGetVersion(), ctypes.sizeof(toy.toyScale)) == ((0, 2010), 32)
        assert ctypes.CDLL({str(site / "by_path/libtoy.so.1")!r}).toyGetVersion() == 2010
        print("fakecuda.cudart" in sys.modules)
    """)
    assert ran.stdout == "False\n", ran.stderr


def test_a_stub_with_no_bridge_says_so_and_fails(site, tmp_path):
    shutil.copy(site / "by_path/libtoy.so.1", tmp_path)
    code = f"import ctypes; print(ctypes.CDLL({str(tmp_path / 'libtoy.so.1')!r}).toyDivide(1, 1, None))"
    ran = run_alone(sys.executable, "-c", code)
    assert ran.stdout == "9\n"
    assert "cannot load libfakecuda_bridge.so.1" in ran.stderr


def test_a_function_that_the_header_lacks_is_refused(site, run_script):
    ran = run_script(f"import sys; sys.path.append({str(site)!r}); import toy; toy.library.api(len)")
    assert "NameError: the headers of toy do not declare len" in ran.stderr
