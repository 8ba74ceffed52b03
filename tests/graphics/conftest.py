import shutil
import subprocess

import pytest


@pytest.fixture(scope="session", autouse=True)
def _needs_mesa():
    source = "#include <EGL/egl.h>\n#include <GL/gl.h>\nint main() {}"
    command = ["g++", "-x", "c++", "-", "-o", "/dev/null", "-lEGL", "-lOpenGL", "-l:libEGL_mesa.so.0"]
    if not shutil.which("g++") or subprocess.run(command, input=source, text=True, capture_output=True).returncode:
        pytest.skip("needs Mesa's EGL, with headers")
