"""PyCUDA and the runtime API share one runtime, so any mixture of them gives the answers that it gave on a GPU."""

import json
from pathlib import Path

import pytest

SCENARIOS = Path(__file__).with_name("scenarios.py")
RECORDED = json.loads(SCENARIOS.with_name("recorded.json").read_text())


@pytest.mark.parametrize("name", RECORDED)
def test_scenario_gives_a_gpus_answers(name, run_script):
    done = run_script(SCENARIOS, name)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout) == RECORDED[name]
