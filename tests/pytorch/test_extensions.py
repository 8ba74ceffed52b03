"""Extensions: chiefly the example project, which takes most of this folder's time to build."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from fakecuda._native.linkage import read_linkage
from fakecuda._settings import settings

EXAMPLE = Path(__file__).parents[2] / "examples/torch_extension"


def python(*arguments, **variables):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
    options = {"cwd": EXAMPLE, "env": inherited | variables, "capture_output": True, "text": True, "timeout": 900}
    return subprocess.run([sys.executable, "-B", *arguments], **options)


def built_extension():
    return max(Path(settings.cache_dir).glob("torch_extensions/*/normalize_rows/*.so"), key=os.path.getmtime)


def test_an_extension_is_built_once_and_checked_at_its_own_lines(tmp_path, protection_keys):
    for_a_gpu = {"TORCH_EXTENSIONS_DIR": str(tmp_path), "CUDA_HOME": str(tmp_path)}
    done = python("-m", "pytest", "-q", "-p", "no:cacheprovider", "--fakecuda", **for_a_gpu)
    assert "14 passed" in done.stdout, done.stdout + done.stderr
    built_at = built_extension().stat().st_mtime_ns
    assert "libcudart.so.13" in read_linkage(str(built_extension())).libraries and not os.listdir(tmp_path)

    script = """if True:
        import torch
        from normalize import normalize
        assert (torch.ones(300, 300, device="cuda") @ torch.ones(300, 300, device="cuda")).add(1).min() == 301
        normalize(torch.empty(2, 40, device="cuda")).cpu()
        print(*{line.split()[-1] for line in open("/proc/self/maps") if "libcublas.so" in line or "libcudart" in line})
    """
    done = python("-m", "fakecuda", "run", "--check", "-c", script, **protection_keys)
    assert "error[uninitialized-read]" in done.stderr and "normalize.cu:12" in done.stderr, done.stderr
    assert "site-packages/torch" not in done.stderr and built_extension().stat().st_mtime_ns == built_at
    assert len(done.stdout.split()) == 2 and "/nvidia/" not in done.stdout


def test_a_pytorch_for_cuda_12_gets_no_extension_with_cuda_13s_structs(emulated, monkeypatch):
    builder = pytest.importorskip("torch.utils.cpp_extension")
    monkeypatch.setattr("torch.version.cuda", "12.8")
    with pytest.raises(RuntimeError, match=r"structs differ from those of this PyTorch's CUDA 12\.8"):
        builder.include_paths("cuda")
    assert builder.include_paths("cpu")
    monkeypatch.setattr("torch.version.cuda", "13.0")
    assert set(builder.include_paths("cuda")) > set(builder.include_paths("cpu"))
