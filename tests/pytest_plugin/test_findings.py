import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest

TESTS = """
import fakecuda

@pytest.fixture
def overflowing():
    store(threads=2)

def test_overflows(): store(threads=2)
def test_overflows_again(): store(threads=2)
def test_is_sound(): store()
def test_has_a_bad_fixture(overflowing): pass

@pytest.mark.fakecuda(check=False)
def test_is_exempt(): store(threads=2)

def test_judges_for_itself():
    with fakecuda.check() as findings:
        store(threads=2)
    assert [finding.kind for finding in findings] == ["out-of-bounds"]
"""


def test_a_finding_fails_the_test_that_caused_it(run_pytest):
    done = run_pytest(TESTS, "--fakecuda-check")
    assert list(done.outcomes.values()) == ["FAILED", "FAILED", "PASSED", "ERROR", "PASSED", "PASSED"]
    assert "kernels.py:12: block (0, 0, 0), thread (1, 0, 0) writes 4 bytes at offset 4" in done.stdout


def test_only_the_option_turns_checking_on(run_pytest):
    assert set(run_pytest(TESTS, "--fakecuda").outcomes.values()) == {"PASSED"}


def test_workers_share_one_report(run_pytest, tmp_path):
    pytest.importorskip("xdist")
    done = run_pytest(TESTS, "--fakecuda-check", "--fakecuda-report=report.json", "-n", "2")
    assert "2 failed, 3 passed" in done.stdout
    (finding,) = json.loads((tmp_path / "report.json").read_text())["findings"]
    assert (finding["kind"], finding["count"]) == ("out-of-bounds", 4)


def test_the_example_project_fails_without_its_barrier(run_fakecuda, tmp_path):
    project = shutil.copytree(Path(__file__).parents[2] / "examples/project", tmp_path / "project")
    module = project / "smoothing.py"
    module.write_text(module.read_text().replace("__syncthreads();", ""))
    done = run_fakecuda("run", "-m", "pytest", "--fakecuda", "-k", "128 and 3", cwd=project)
    assert (done.returncode, "error[shared-race]" in done.stdout) == (1, True)


UNITTEST = """
import unittest

def overflow():
    store(threads=2)

class Case(unittest.TestCase):
    def test_assertion(self):
        overflow()
        self.assertEqual(stored(), 0)

    def test_error(self):
        overflow()
        raise KeyError

    def test_subtest(self):
        with self.subTest(1):
            overflow()
            self.assertEqual(stored(), 0)

    def test_skipped_too_late(self):
        overflow()
        self.skipTest("no")

    def test_passes_by_itself(self):
        overflow()

class BadSetUp(unittest.TestCase):
    def setUp(self):
        overflow()
        self.fail()

    def test_it(self): pass

class BadTearDown(unittest.TestCase):
    def tearDown(self):
        overflow()
        self.fail()

    def test_it(self): pass

class BadClass(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        overflow()
        raise KeyError

    def test_it(self): pass
"""


@pytest.mark.parametrize("workers", [0, 2])
def test_a_unittest_case_shows_its_finding_however_it_ends(workers, run_pytest, tmp_path):
    if workers:
        pytest.importorskip("xdist")
    done = run_pytest(UNITTEST, "--fakecuda-check", "--junitxml=out.xml", *[f"-n{workers}"] * bool(workers))
    cases = ElementTree.parse(tmp_path / "out.xml").findall(".//testcase")
    explained = {
        (case.get("classname"), case.get("name"))
        for case in cases
        if any(part.tag in ("failure", "error") and "error[out-of-bounds]" in part.text for part in case)
    }
    assert len(explained) == 8, done.stdout
    assert "--fakecuda-check to look" not in done.stdout


def test_queued_work_is_checked_with_the_test_that_left_it(run_pytest):
    tests = """
    @pytest.fixture
    def overflows_at_the_end():
        yield
        store(threads=2)

    def test_passes_early(): store(threads=2)
    def test_next(): stored()
    def test_fails_early(): store(threads=2); assert False
    def test_after_that(): stored()
    def test_fixture(overflows_at_the_end): pass
    def test_last(): stored()
    """
    done = run_pytest(tests, "--fakecuda-check", "--fakecuda-schedule=late")
    assert list(done.outcomes.values()) == ["FAILED", "PASSED", "FAILED", "PASSED", "ERROR", "PASSED"]
    assert done.stderr == ""
