"""The functions of libcurand, by subject."""

from fakecuda.curand._api import distributions, generators, tables  # noqa: F401
