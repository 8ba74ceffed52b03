"""The driver API's types and constants."""

from __future__ import annotations

from fakecuda._abi import Types

types = Types("fakecuda.libcuda")
