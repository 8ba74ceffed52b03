import re

import pytest

HINT = "run it with --fakecuda-check to look for"
TESTS = """
import unittest

store()  # left queued at import

def test_launches_nothing():
    assert False

def test_waits():
    store()
    assert stored() == 0

def test_does_not_wait():
    store()
    assert False

def test_passes():
    store()

@pytest.mark.fakecuda(check=True)
def test_is_checked():
    store()
    assert False

class Case(unittest.TestCase):
    def test_case(self):
        store()
        self.fail()

    def test_subtest(self):
        with self.subTest():
            store()
            self.fail()
"""


@pytest.mark.parametrize(
    "options", [["--fakecuda-schedule=eager"], ["--fakecuda-schedule=late"], ["--fakecuda", "-n1"]]
)
def test_a_failed_test_that_launched_kernels_ends_with_the_hint(options, run_pytest):
    if "-n1" in options:
        pytest.importorskip("xdist")
    failures = run_pytest(TESTS, *options).stdout.partition("= FAILURES =")[2].partition("\n===")[0]
    _, *parts = re.split(r"(?m)^_+ (\S+).* _+$", failures)
    hinted = [name for name, text in zip(parts[::2], parts[1::2], strict=True) if HINT in text.splitlines()[-1]]
    assert hinted == ["test_waits", "test_does_not_wait", "Case.test_case", "Case.test_subtest"]


def test_a_unittest_case_keeps_its_fault_and_its_pushed_context(run_pytest):
    tests = """
    import unittest

    class Case(unittest.TestCase):
        def test_a(self):
            store(np.intp(8))
            pycuda.autoinit.device.make_context()
            self.fail()

        def test_b(self):
            assert cuda.Context.get_current() == pycuda.autoinit.context
            store(value=5)
            assert stored() == 5
    """
    done = run_pytest(tests, "--fakecuda-schedule=late")
    assert list(done.outcomes.values()) == ["FAILED", "PASSED"]
    assert "the test did not wait to see it" in done.stdout
