import json

import pytest

from fakecuda import _executor, _runtime
from hopper.recording import FAMILIES, PATH, outcome

RECORDED = json.loads(PATH.read_text())


def differences(driver, family, chosen=slice(None)):
    found = []
    for case, recorded in list(zip(FAMILIES[family](), RECORDED[family], strict=True))[chosen]:
        ours = outcome(case, driver)
        _runtime.state.clear_faults()
        if ours != recorded:
            found.append((case, ours, recorded))
    return found


@pytest.mark.parametrize("family", FAMILIES)
def test_results_and_errors_are_those_of_a_gpu(driver, family):
    assert differences(driver, family) == []


@pytest.mark.parametrize("level", _executor.cpu_levels())
def test_products_have_the_same_bits_in_lockstep_at_every_cpu_level(driver, configure, in_lockstep, level):
    configure(cpu=level)
    assert differences(driver, "arithmetic") == []


@pytest.mark.parametrize("family", ["forms", "missing_steps", "register_counts"])
def test_warps_in_lockstep_give_the_same(driver, in_lockstep, family):
    assert differences(driver, family) == []
