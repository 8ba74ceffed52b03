"""PyCUDA cases and CUDA programs, each with what an H100 returned (PyCUDA 2026.1, CUDA 13.0).

A case is a function `case_<name>` in cases/<area>.py that returns a dict of results; its id is `<area>.<name>`.
A program is programs/<name>.cu, with the id `programs.<name>`; a first line `// nvcc: ...` gives its flags.
Each has its recording in expected/<id>.npz, made by record.py and never edited.
The areas *_corners and uninitialised, array_arithmetic.scalars_of_other_types, generators.prepared_kernels and
generators.scans_of_floats are from an H200, which has the same compute capability.
For the areas array_arithmetic, array_layouts, generators and random_numbers, PyCUDA's kernels were built by NVRTC 13.0
in place of nvcc, except those that use `pow` or cuRAND and those that NVRTC refused.
"""
