import os
import subprocess
import sys
import textwrap

import pytest

RUN_SCRIPT = "import runpy; runpy.run_path({!r}, run_name='__main__')"


@pytest.fixture
def run_python(tmp_path):
    """A Python that inherits nothing of fakecuda, in `tmp_path`. `env` adds variables."""

    def run(*arguments, env=None):
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
        options = {"cwd": tmp_path, "env": {**inherited, **(env or {})}, "timeout": 300}
        return subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True, **options)

    return run


@pytest.fixture(params=["run", "pytest", "install"])
def run_each_way(request, run_python, tmp_path):
    """Run a script, given as a path or as text, in each of the three ways to use fakecuda."""

    def run(script, **options):
        if isinstance(script, str):
            text, script = textwrap.dedent(script), tmp_path / "script.py"
            script.write_text(text)
        code = RUN_SCRIPT.format(str(script))
        (tmp_path / "test_script.py").write_text(f"def test_script(): {code}")
        arguments = {
            "run": ["-m", "fakecuda", "run", script],
            "pytest": ["-m", "pytest", "--fakecuda", "-qs", "test_script.py"],
            "install": ["-c", f"import fakecuda; fakecuda.install(); {code}"],
        }
        return run_python(*arguments[request.param], **options)

    return run
