"""The functions of libcufft, by subject."""

from fakecuda.cufft._api import execution, planning, plans  # noqa: F401
