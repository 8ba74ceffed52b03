"""Runs the commands and the code of the README and docs/, in a folder that has a copy of examples/.

`sh` and `python` blocks must succeed, and a `console` block must print what it shows. Fragments are marked `py`.
"""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
from importlib.util import find_spec
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
INSTALLS = re.compile(r"^(python3 -m venv \.venv && )?\S*pip install .*?(&& |$)", re.MULTILINE)
WITH_TORCH = pytest.mark.skipif(not find_spec("torch"), reason="PyTorch is not installed")


def blocks(language):
    return [
        pytest.param(text, id=f"{page.stem}-{index}", marks=WITH_TORCH if "import torch" in text else ())
        for page in PAGES
        for index, (marked, text) in enumerate(FENCE.findall(page.read_text()))
        if marked == language
    ]


def command_of_the_tests():
    (command,) = re.findall(r"^.*\.venv/bin/pytest.*$", PAGES[0].read_text(), re.MULTILINE)
    return command


@pytest.fixture
def shell(tmp_path):
    """This environment stands in for the one that a block would install."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    (tmp_path / ".venv").symlink_to(sys.prefix)
    environment = {**os.environ, "PATH": sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]}
    environment = {name: value for name, value in environment.items() if not name.startswith("PYTEST_")}

    def run(script):
        script = INSTALLS.sub("", script.replace(command_of_the_tests(), ""))
        if "fakecuda cache" in script:  # other tests are using ours
            environment["FAKECUDA_CACHE_DIR"] = str(tmp_path / "cache")
        options = {"cwd": tmp_path, "env": environment, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        return subprocess.run(["bash", "-ec", script], text=True, timeout=600, **options)

    return run


@pytest.mark.parametrize("text", blocks("sh"))
def test_commands_succeed(text, shell):
    done = shell(text)
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize("text", blocks("console"))
def test_commands_print_what_is_shown(text, shell):
    command, _, shown = text.removeprefix("$ ").partition("\n")
    assert shell(command).stdout.strip() == shown.strip()


@pytest.mark.parametrize("text", blocks("python"))
def test_code_runs(text, shell, tmp_path):
    (tmp_path / "block.py").write_text(text)
    done = shell("pytest --fakecuda block.py" if "def test_" in text else "fakecuda run block.py")
    assert done.returncode == 0, done.stdout


def test_ci_runs_the_readmes_test_command():
    assert command_of_the_tests() in (ROOT / ".ci/run").read_text()


def anchors(page):
    headings = re.findall(r"^#+ (.*)", FENCE.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", FENCE.sub("", page.read_text())):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"
