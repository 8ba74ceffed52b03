"""`fakecuda pycuda`: a small `pycuda` distribution, so that packages which require PyCUDA can be installed."""

from __future__ import annotations

import argparse
import base64
import errno
import hashlib
import importlib.metadata
import shutil
import sys
import sysconfig
import tempfile
from pathlib import Path

import fakecuda
from fakecuda._errors import UsageError
from fakecuda._stand_ins import STAND_INS

_INSTALLER = "fakecuda"
_METADATA_FOLDER = f"pycuda-{fakecuda.VERSION_TEXT}.dist-info"
# Each installed file, and its source. That is an .egg-info, since wheels are built without any inner .dist-info.
_FILES = {
    f"{_METADATA_FOLDER}/INSTALLER": "pycuda.egg-info/INSTALLER",
    f"{_METADATA_FOLDER}/METADATA": "pycuda.egg-info/PKG-INFO",
    "pycuda/__init__.py": "pycuda/__init__.py",
}


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="fakecuda pycuda",
        description="Add or remove a `pycuda` distribution that forwards to fakecuda. With it, pip takes PyCUDA as "
        "installed, and `import pycuda` gives fakecuda in every program of this environment.",
    )
    parser.add_argument("action", choices=["install", "uninstall"])
    action = parser.parse_args(arguments).action
    site = Path(sysconfig.get_path("purelib"))
    try:
        outcome = _install(site) if action == "install" else _uninstall(site)
    except OSError as error:
        advice = ". Use a virtual environment" * (error.errno in (errno.EACCES, errno.EPERM, errno.EROFS))
        raise UsageError(f"cannot change {site}: {error.strerror}{advice}") from None
    print(outcome)
    return 0


def _install(site: Path) -> str:
    for folder in (site, *map(Path, sys.path[1:])):
        _refuse_real_pycuda(folder, "Uninstall it first, or use `fakecuda run`, which leaves it in place")
    files = {name: Path(STAND_INS, "python", source).read_bytes() for name, source in _FILES.items()}
    record = "".join(f"{name},sha256={_digest(content)},{len(content)}\n" for name, content in files.items())
    files[f"{_METADATA_FOLDER}/RECORD"] = f"{record}{_METADATA_FOLDER}/RECORD,,\n".encode()
    site.mkdir(parents=True, exist_ok=True)
    # Drafts first, so that a full disk leaves an earlier installation as it was.
    with tempfile.TemporaryDirectory(dir=site, prefix=".fakecuda-") as drafts:
        for name, content in files.items():
            Path(drafts, name).parent.mkdir(exist_ok=True)
            Path(drafts, name).write_bytes(content)
        _remove_own(site)
        for name in files:
            (site / name).parent.mkdir(exist_ok=True)
            Path(drafts, name).replace(site / name)
    return f"installed pycuda {fakecuda.VERSION_TEXT}, forwarding to fakecuda, in {site}"


def _uninstall(site: Path) -> str:
    _refuse_real_pycuda(site, "Only pip should remove that")
    return f"removed the forwarding pycuda from {site}" if _remove_own(site) else f"no forwarding pycuda is in {site}"


def _refuse_real_pycuda(folder: Path, advice: str) -> None:
    distributions = list(importlib.metadata.distributions(name="pycuda", path=[str(folder)]))
    is_foreign = any((found.read_text("INSTALLER") or "").strip() != _INSTALLER for found in distributions)
    package = folder / "pycuda" / "__init__.py"
    if is_foreign or (package.exists() and b"forwards to fakecuda" not in package.read_bytes()):
        raise UsageError(f"the real PyCUDA is installed in {folder}. {advice}")


def _remove_own(site: Path) -> bool:
    own = [installer.parent for installer in site.glob("pycuda-*.dist-info/INSTALLER")]
    for folder in own:
        shutil.rmtree(folder)
    if own:
        shutil.rmtree(site / "pycuda", ignore_errors=True)
    return bool(own)


def _digest(content: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
