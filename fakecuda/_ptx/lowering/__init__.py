"""PTX instructions to the intermediate form. Each module of a subfolder registers a family when it is imported."""

from fakecuda._ptx.lowering.arithmetic import moves  # noqa: F401
from fakecuda._ptx.lowering.control import branches, calls, system_calls  # noqa: F401
from fakecuda._ptx.lowering.kernel import lower_kernel
from fakecuda._ptx.lowering.memory import address_spaces, atomics, loads_and_stores  # noqa: F401
from fakecuda._ptx.lowering.synchronization import barriers, warps  # noqa: F401

__all__ = ["lower_kernel"]
