"""Each pass has a small kernel here, NAME.ptx, and NAME.txt has what `fakecuda dump` shows before and after that pass.

After a change that is meant, run `python tests/ptx/passes/test_reference_outputs.py` and review the difference.
"""

import contextlib
import io
from pathlib import Path

import pytest

from fakecuda import _cli
from fakecuda._ptx.decode import STEPS

FOLDER = Path(__file__).parent


def dumped(step):
    previous = STEPS[max(STEPS.index(step) - 1, 0)]
    with contextlib.redirect_stdout(io.StringIO()) as output:
        assert _cli.main(["dump", str(FOLDER / f"{step}.ptx"), "--after", previous, "--after", step]) == 0
    return output.getvalue().rstrip() + "\n"


@pytest.mark.parametrize("step", STEPS)
def test_a_pass_gives_its_reference_output(step):
    text = dumped(step)
    assert text == (FOLDER / f"{step}.txt").read_text()
    bodies = {section.partition("\n")[2].strip() for section in text.split("\n\n")}
    assert len(bodies) == (1 if step == STEPS[0] else 2), "the pass changes nothing in its own example"


if __name__ == "__main__":
    for name in STEPS:
        (FOLDER / f"{name}.txt").write_text(dumped(name))
