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
