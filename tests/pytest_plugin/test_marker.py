import pytest


def test_settings_last_for_one_test_and_lists_multiply_it(run_pytest):
    tests = """
    from fakecuda._settings import settings

    @pytest.mark.fakecuda(device=["sm_13", "t4"])
    def test_large_block():
        store(cuda.mem_alloc(4096), threads=1024)

    @pytest.mark.fakecuda(timeout=5, memory="1G")
    class TestClass:
        @pytest.mark.parametrize("value", [7])
        @pytest.mark.fakecuda(seeds=2, timeout=6)
        def test_seeds(self, value, request):
            assert (settings.timeout, settings.memory) == (6, 1 << 30)
            assert str(settings.schedule) in request.node.name

    def test_afterwards():
        assert (str(settings.schedule), pycuda.autoinit.device.compute_capability()) == ("late", (9, 0))
    """
    outcomes = run_pytest(tests, "--fakecuda", "--strict-markers").outcomes
    assert list(outcomes.values()) == ["FAILED", "PASSED", "PASSED", "PASSED", "PASSED"]
    assert "test_large_block[sm_13]" in outcomes


def test_markers_are_ignored_where_fakecuda_is_not_used(run_pytest):
    tests = "@pytest.mark.fakecuda(seeds=3)\ndef test_once(): pass"
    done = run_pytest(tests, "--fakecuda=never", ini="fakecuda = always", header="import pytest\n")
    assert done.outcomes == {"test_once": "PASSED"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [("devise='t4'", "no setting is called 'devise'"), ("device='t5'", "bad device 't5'"), ("'t4'", "only keywords")],
)
def test_a_bad_marker_is_explained(arguments, message, run_pytest):
    done = run_pytest(f"@pytest.mark.fakecuda({arguments})\ndef test_it(): pass", header="import pytest\n")
    assert (done.returncode != 0, message in done.stdout) == (True, True)
