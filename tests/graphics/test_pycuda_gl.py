import shutil
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).with_name("pycuda_on_opengl.py")
needs_xvfb = pytest.mark.skipif(not shutil.which("xvfb-run"), reason="needs Xvfb")


@pytest.mark.parametrize(
    ("platform", "wrapper"), [("egl", []), pytest.param("glx", ["xvfb-run", "-a"], marks=needs_xvfb)]
)
def test_buffers_images_and_mistakes(platform, wrapper):
    command = [*wrapper, sys.executable, "-m", "fakecuda", "run", SCRIPT, platform]
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=300)
    assert done.returncode == 0, done.stdout
    assert "while it was not mapped, and OpenGL has not seen that" in done.stdout
    assert " failed: " not in done.stdout
