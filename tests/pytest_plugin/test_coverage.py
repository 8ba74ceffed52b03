import pytest

from fakecuda._pytest_plugin.coverage import table

TESTS = """
@pytest.mark.parametrize("threads", [1, 3])
def test_store(threads):
    store(cuda.mem_alloc(12), threads=threads)
"""


@pytest.mark.parametrize("workers", [0, 2])
def test_lines_of_kernels_in_a_python_file(workers, run_pytest, tmp_path):
    if workers:
        pytest.importorskip("xdist")
    done = run_pytest(TESTS, "--fakecuda-coverage-file=reports/kernels.info", *[f"-n{workers}"] * bool(workers))
    records = (tmp_path / "reports/kernels.info").read_text().splitlines()
    assert (records[0], records[-1]) == ("SF:kernels.py", "end_of_record")
    assert {"DA:10,4", "DA:11,0", "DA:12,4", "DA:15,0"} <= set(records)
    row = next(line for line in done.stdout.splitlines() if line.startswith("kernels.py"))
    assert row.partition("%")[2].strip().startswith("11, 1")


def test_the_table_joins_missed_lines_and_never_rounds_up():
    rows = table({"a.cu": {1: 5, 2: 0, 4: 0, 5: 1, 9: 0}, "b.cu": dict.fromkeys(range(1, 996), 1)})
    assert rows[1].split() == ["a.cu", "5", "3", "40%", "2-4,", "9"]
    assert rows[3].split() == ["TOTAL", "1000", "3", "99%"]


@pytest.mark.parametrize(
    ("folder", "is_covered"),
    [
        ("my-packages", True),
        ("site-packages", True),
        ("cuda/include", True),
        ("_kernels/.new é", True),
        ("env/lib/python3.12/site-packages", False),
    ],
)
def test_only_installed_kernels_are_left_out(folder, is_covered, run_pytest, tmp_path):
    (tmp_path / folder).mkdir(parents=True)
    (tmp_path / folder / "own.py").write_text('SOURCE = """__global__ void k(int *out) {\n    out[0] = 12;\n}"""')
    tests = f"""
    import sys
    sys.path.append({str(tmp_path / folder)!r})
    import own
    def test_it(): SourceModule(own.SOURCE).get_function("k")(cell, block=(1, 1, 1))
    """
    assert run_pytest(tests, "--fakecuda-coverage", "test_it.py").returncode == 0
    assert (f"SF:{folder}/own.py\n" in (tmp_path / "kernels.lcov").read_text()) == is_covered


UNLOADED = """// __global__ void in_a_comment() { x; }
__device__ int table[] = {1, 2};
__device__ int declared(int);
template <class T> __global__ void __launch_bounds__(64)
scale(T *x) {
    if (x) {
        printf("}");
    }
}
int main() { return 0; }
"""
DECORATED = '''from numba import cuda
@cuda.jit(cache=True)
def fill(x):
    """Text."""
    if x.size:
        x[0] = 1
def on_host():
    return "__global__ void k(int *x) { *x = 1; }"
'''


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_code_that_no_test_loads_can_be_counted(newline, run_pytest, tmp_path):
    for name, text in (("src/scale.cu", UNLOADED), ("src/other.py", DECORATED), (".hidden/scale.cu", UNLOADED)):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text, "utf-8-sig", newline=newline)
    assert run_pytest(TESTS, "--fakecuda-coverage-source=.,src").returncode == 0
    records = [each.split() for each in (tmp_path / "kernels.lcov").read_text().split("end_of_record")[:-1]]
    lines = {name: [row for row in rows if row.startswith("DA:")] for name, *rows in records}
    assert "DA:12,4" in lines.pop("SF:kernels.py")
    assert lines == {"SF:src/other.py": ["DA:5,0", "DA:6,0", "DA:8,0"], "SF:src/scale.cu": ["DA:6,0", "DA:7,0"]}


def test_a_source_that_does_not_exist_is_an_error(run_pytest):
    assert "absent does not exist" in run_pytest(TESTS, "--fakecuda-coverage-source=absent").stderr
