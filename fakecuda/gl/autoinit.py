"""As `pycuda.autoinit`, but it fails unless an OpenGL context is current."""

import atexit

from fakecuda import driver as cuda
from fakecuda import gl as cudagl
from fakecuda._autocontext import closer as _closer
from fakecuda.tools import make_default_context

cuda.init()
context = make_default_context(cudagl.make_context)
device = context.get_device()
_finish_up = atexit.register(_closer(globals()))
