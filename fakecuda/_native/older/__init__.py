"""Lets nvcc and the host's compiler build code for CUDA 12 and older. docs/older-cuda.md has the rules."""
