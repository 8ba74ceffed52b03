"""Builds normalize.cu at the first import, and takes it from the cache afterwards."""

from pathlib import Path

import torch
from torch.utils.cpp_extension import load

load("normalize_rows", [str(Path(__file__).with_suffix(".cu"))], is_python_module=False)
normalize = torch.ops.example.normalize
