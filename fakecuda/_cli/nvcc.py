"""`fakecuda nvcc`: runs NVIDIA's nvcc, set up to link against our libcudart."""

from __future__ import annotations

from fakecuda._native import builds


def main(arguments: list[str]) -> int:
    return builds.build(arguments)
