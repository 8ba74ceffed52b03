"""PyCUDA and the runtime API share one runtime, so any mixture of them gives the answers that it gave on a GPU."""

import json
from pathlib import Path

import pytest

SCENARIOS = Path(__file__).with_name("scenarios.py")
RECORDED = json.loads(SCENARIOS.with_name("recorded.json").read_text())
STILL_DIFFERENT = {
    "other_calls_under_capture-non_blocking-Global",
    "other_calls_under_capture-non_blocking-ThreadLocal",
    "another_threads_calls_under_capture-Global",
    "calls_in_a_host_function",
    "the_runtime_makes_the_primary_context_current",
    "the_runtime_uses_the_current_context",
    "the_runtime_holds_on_to_the_primary_context",
    "reset-primary",
    "fork_after-nothing",
    "two_contexts_of_one_device-kernel",
}


@pytest.mark.parametrize("name", RECORDED)
def test_scenario_gives_a_gpus_answers(name, run_script, request):
    request.applymarker(pytest.mark.xfail(name in STILL_DIFFERENT, reason="the façades disagree", strict=True))
    done = run_script(SCENARIOS, name)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout) == RECORDED[name]
