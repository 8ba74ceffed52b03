"""Reductions, for `gpuarray.sum` and its relatives and for `pycuda.reduction`.

GPUArray has methods that reduce, so what lies below `functions.py` is told which class of array to make.
"""
