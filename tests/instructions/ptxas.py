"""Asks ptxas which forms exist."""

import re
import subprocess
import tempfile
from pathlib import Path

from .kernels import batches, module_text


def _refused_lines(text):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "forms.ptx").write_text(text)
        command = ["ptxas", "-arch=sm_90", "-O0", "forms.ptx"]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    numbers = re.findall(r"line (\d+); (?:error|fatal)", done.stderr)
    assert numbers or not done.returncode, done.stderr
    lines = text.splitlines()
    return "\n".join(lines[int(number) - 1] for number in numbers)


def existing(forms):
    for batch in batches(dict.fromkeys(forms)):
        while batch and (refused := _refused_lines(module_text(batch))):
            kept = [form for form in batch if f" {form.text};" not in refused]
            assert kept != batch, refused
            batch = kept
        yield from batch
