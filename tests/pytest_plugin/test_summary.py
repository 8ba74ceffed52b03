import re

import pytest

TESTS = """
@pytest.fixture
def filled():
    store()

def test_waits(): store(); store(); assert stored() == 1
def test_forgets_to_wait(): store()
def test_by_its_fixture(filled): pass
def test_falls_back(): pass
def test_fails(): store(); assert False
def test_skips(): pytest.skip()
"""


@pytest.mark.parametrize("workers", [0, 2])
def test_it_counts_tests_kernels_and_time(workers, run_pytest, tmp_path):
    if workers:
        pytest.importorskip("xdist")
    cache = f"--fakecuda-cache-dir={tmp_path}/cache"
    output = run_pytest(TESTS, cache, *[f"-n{workers}"] * bool(workers)).stdout
    assert "fakecuda: 3 of 4 passed tests launched a kernel. 1 kernel ran, in 5 launches." in output
    assert re.findall(r"fakecuda: (\S+) passed and launched no kernel", output) == ["test_it.py::test_falls_back"]
    assert re.search(r"Time: compiling [\d.]+ s, decoding [\d.]+ s, running [\d.]+ s", output)
