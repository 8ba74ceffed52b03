import pytest

from fakecuda._compile.compilers import nvrtc, real_nvcc


@pytest.fixture(autouse=True)
def without_real_nvcc(request, monkeypatch):
    """Most users do not have the extra, and it would hide what NVRTC cannot do."""
    if "real_nvcc" not in request.node.nodeid:
        monkeypatch.setattr(real_nvcc, "is_available", lambda: False)


@pytest.fixture
def compilations(monkeypatch):
    """Has one element for each run of NVRTC."""
    runs, compile_program = [], nvrtc.compile_program
    monkeypatch.setattr(nvrtc, "compile_program", lambda *given: runs.append(given) or compile_program(*given))
    return runs
