"""Not PyCUDA: this package forwards to fakecuda, which runs PyCUDA programs with no GPU."""

import sys

import fakecuda
from fakecuda._install import install_in_process

sys.modules["pycuda"] = fakecuda
install_in_process()
