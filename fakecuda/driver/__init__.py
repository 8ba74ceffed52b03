"""PyCUDA's `driver` module: devices, contexts, memory, streams, events, modules and launches."""

from importlib import import_module
from typing import TYPE_CHECKING

import numpy as np

from fakecuda.driver._arguments import ArgumentHandler, In, InOut, Out
from fakecuda.driver._constants import (
    compute_mode,
    ctx_flags,
    device_attribute,
    direction_vector_set,
    event_flags,
    func_cache,
    function_attribute,
    graphics_register_flags,
    host_alloc_flags,
    ipc_mem_flags,
    jit_fallback,
    jit_input_type,
    jit_option,
    jit_target,
    limit,
    mem_attach_flags,
    mem_host_register_flags,
    memory_type,
    pointer_attribute,
    profiler_output_mode,
    shared_config,
)
from fakecuda.driver._contexts import Context, Device
from fakecuda.driver._errors import CompileError, Error, LaunchError, LogicError, MemoryError, RuntimeError
from fakecuda.driver._functions import Function
from fakecuda.driver._library import (
    get_curand_version,
    get_driver_version,
    get_version,
    have_gl_ext,
    init,
    initialize_profiler,
    start_profiler,
    stop_profiler,
)
from fakecuda.driver._memory.copies import (
    from_device,
    from_device_like,
    memcpy_dtod,
    memcpy_dtod_async,
    memcpy_dtoh,
    memcpy_dtoh_async,
    memcpy_htod,
    memcpy_htod_async,
    memcpy_peer,
    memcpy_peer_async,
    to_device,
)
from fakecuda.driver._memory.device import (
    DeviceAllocation,
    PointerHolderBase,
    mem_alloc,
    mem_alloc_like,
    mem_alloc_pitch,
    mem_get_address_range,
    mem_get_info,
)
from fakecuda.driver._memory.host import (
    AlignedHostAllocation,
    HostPointer,
    ManagedAllocation,
    PagelockedHostAllocation,
    RegisteredHostMemory,
    aligned_empty,
    aligned_empty_like,
    aligned_zeros,
    aligned_zeros_like,
    managed_empty,
    managed_empty_like,
    managed_zeros,
    managed_zeros_like,
    pagelocked_empty,
    pagelocked_empty_like,
    pagelocked_zeros,
    pagelocked_zeros_like,
    register_host_memory,
)
from fakecuda.driver._memory.memsets import (
    memset_d2d8,
    memset_d2d8_async,
    memset_d2d16,
    memset_d2d16_async,
    memset_d2d32,
    memset_d2d32_async,
    memset_d8,
    memset_d8_async,
    memset_d16,
    memset_d16_async,
    memset_d32,
    memset_d32_async,
)
from fakecuda.driver._memory.pools import (
    DeviceMemoryPool,
    PageLockedAllocator,
    PageLockedMemoryPool,
    PooledDeviceAllocation,
    PooledHostAllocation,
    bitlog2,
)
from fakecuda.driver._modules import Linker, Module, module_from_buffer, module_from_file
from fakecuda.driver._streams import Event, Stream

if TYPE_CHECKING:
    from fakecuda.driver._memory.box_copies import Memcpy2D, Memcpy3D, Memcpy3DPeer
    from fakecuda.driver._memory.ipc import IPCMemoryHandle, mem_get_ipc_handle
    from fakecuda.driver._textures.array_factories import (
        dtype_to_array_format,
        gpuarray_to_array,
        make_multichannel_2d_array,
        matrix_to_array,
        np_to_array,
    )
    from fakecuda.driver._textures.arrays import (
        Array,
        ArrayDescriptor,
        ArrayDescriptor3D,
        array3d_flags,
        array_cubemap_face,
        array_format,
        memcpy_atoa,
        memcpy_atod,
        memcpy_dtoa,
        py_memcpy_atoh,
        py_memcpy_htoa,
    )
    from fakecuda.driver._textures.references import (
        TR_DEFAULT,
        TRSA_OVERRIDE_FORMAT,
        TRSF_NORMALIZED_COORDINATES,
        TRSF_READ_AS_INTEGER,
        SurfaceReference,
        TextureReference,
        address_mode,
        bind_array_to_texref,
        filter_mode,
        matrix_to_texref,
    )
else:

    def __getattr__(name: str) -> object:
        """Most programs use none of the names above, so those are imported on demand."""
        if name in __all__:
            for module in (
                "_memory.box_copies",
                "_memory.ipc",
                "_textures.array_factories",
                "_textures.arrays",
                "_textures.references",
            ):
                if name in (names := vars(import_module(f"{__name__}.{module}"))):
                    return globals().setdefault(name, names[name])
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})


__all__ = [
    "CUDA_DEBUGGING",
    "TRSA_OVERRIDE_FORMAT",
    "TRSF_NORMALIZED_COORDINATES",
    "TRSF_READ_AS_INTEGER",
    "TR_DEFAULT",
    "AlignedHostAllocation",
    "ArgumentHandler",
    "Array",
    "ArrayDescriptor",
    "ArrayDescriptor3D",
    "CompileError",
    "Context",
    "Device",
    "DeviceAllocation",
    "DeviceMemoryPool",
    "Error",
    "Event",
    "Function",
    "HostAllocation",
    "HostPointer",
    "IPCMemoryHandle",
    "In",
    "InOut",
    "LaunchError",
    "Linker",
    "LogicError",
    "ManagedAllocation",
    "ManagedAllocationOrStub",
    "Memcpy2D",
    "Memcpy3D",
    "Memcpy3DPeer",
    "MemoryError",
    "Module",
    "Out",
    "PageLockedAllocator",
    "PageLockedMemoryPool",
    "PagelockedHostAllocation",
    "PointerHolderBase",
    "PooledDeviceAllocation",
    "PooledHostAllocation",
    "RegisteredHostMemory",
    "RuntimeError",
    "Stream",
    "SurfaceReference",
    "TextureReference",
    "address_mode",
    "aligned_empty",
    "aligned_empty_like",
    "aligned_zeros",
    "aligned_zeros_like",
    "array3d_flags",
    "array_cubemap_face",
    "array_format",
    "bind_array_to_texref",
    "bitlog2",
    "compute_mode",
    "ctx_flags",
    "device_attribute",
    "direction_vector_set",
    "dtype_to_array_format",
    "event_flags",
    "filter_mode",
    "from_device",
    "from_device_like",
    "func_cache",
    "function_attribute",
    "get_curand_version",
    "get_driver_version",
    "get_version",
    "gpuarray_to_array",
    "graphics_register_flags",
    "have_gl_ext",
    "host_alloc_flags",
    "init",
    "initialize_profiler",
    "ipc_mem_flags",
    "jit_fallback",
    "jit_input_type",
    "jit_option",
    "jit_target",
    "limit",
    "make_multichannel_2d_array",
    "managed_empty",
    "managed_empty_like",
    "managed_zeros",
    "managed_zeros_like",
    "matrix_to_array",
    "matrix_to_texref",
    "mem_alloc",
    "mem_alloc_like",
    "mem_alloc_pitch",
    "mem_attach_flags",
    "mem_get_address_range",
    "mem_get_info",
    "mem_get_ipc_handle",
    "mem_host_register_flags",
    "memcpy_atoa",
    "memcpy_atod",
    "memcpy_dtoa",
    "memcpy_dtod",
    "memcpy_dtod_async",
    "memcpy_dtoh",
    "memcpy_dtoh_async",
    "memcpy_htod",
    "memcpy_htod_async",
    "memcpy_peer",
    "memcpy_peer_async",
    "memory_type",
    "memset_d2d8",
    "memset_d2d8_async",
    "memset_d2d16",
    "memset_d2d16_async",
    "memset_d2d32",
    "memset_d2d32_async",
    "memset_d8",
    "memset_d8_async",
    "memset_d16",
    "memset_d16_async",
    "memset_d32",
    "memset_d32_async",
    "module_from_buffer",
    "module_from_file",
    "np_to_array",
    "pagelocked_empty",
    "pagelocked_empty_like",
    "pagelocked_zeros",
    "pagelocked_zeros_like",
    "pointer_attribute",
    "profiler_output_mode",
    "py_memcpy_atoh",
    "py_memcpy_htoa",
    "register_host_memory",
    "set_debugging",
    "shared_config",
    "start_profiler",
    "stop_profiler",
    "to_device",
]
__all__ += ["np"]  # PyCUDA's `import *` brings it

HostAllocation = PagelockedHostAllocation
ManagedAllocationOrStub = ManagedAllocation

CUDA_DEBUGGING = False


def set_debugging(flag: bool = True) -> None:
    """Compile kernels with debugging information from now on."""
    global CUDA_DEBUGGING
    CUDA_DEBUGGING = flag
