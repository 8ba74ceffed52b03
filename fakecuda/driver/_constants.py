"""The driver's enumerations and flags."""

from __future__ import annotations

from fakecuda._hardware.attributes import PYCUDA_ATTRIBUTES
from fakecuda._runtime import KernelAttribute
from fakecuda.driver._enums import Enum

_ATTRIBUTE_ALIASES = {
    "SHARED_MEMORY_PER_BLOCK": "MAX_SHARED_MEMORY_PER_BLOCK",
    "REGISTERS_PER_BLOCK": "MAX_REGISTERS_PER_BLOCK",
    "MAXIMUM_TEXTURE2D_LAYERED_WIDTH": "MAXIMUM_TEXTURE2D_ARRAY_WIDTH",
    "MAXIMUM_TEXTURE2D_LAYERED_HEIGHT": "MAXIMUM_TEXTURE2D_ARRAY_HEIGHT",
    "MAXIMUM_TEXTURE2D_LAYERED_LAYERS": "MAXIMUM_TEXTURE2D_ARRAY_NUMSLICES",
}


class device_attribute(Enum):
    pass


# Of two names for one number, the later is the one that is printed.
device_attribute._define({alias: PYCUDA_ATTRIBUTES[name][0] for alias, name in _ATTRIBUTE_ALIASES.items()})
device_attribute._define({name: number for name, (number, _) in PYCUDA_ATTRIBUTES.items()})


class compute_mode(Enum):
    DEFAULT = 0
    PROHIBITED = 2
    EXCLUSIVE_PROCESS = 3


class ctx_flags(Enum):
    SCHED_AUTO = 0
    SCHED_SPIN = 1
    SCHED_YIELD = 2
    SCHED_MASK = 7
    BLOCKING_SYNC = 4
    SCHED_BLOCKING_SYNC = 4
    MAP_HOST = 8
    LMEM_RESIZE_TO_MAX = 16
    FLAGS_MASK = 255


class direction_vector_set(Enum):
    VECTOR_32 = 101
    SCRAMBLED_VECTOR_32 = 102
    VECTOR_64 = 103
    SCRAMBLED_VECTOR_64 = 104


class event_flags(Enum):
    DEFAULT = 0
    BLOCKING_SYNC = 1
    DISABLE_TIMING = 2
    INTERPROCESS = 4


class func_cache(Enum):
    PREFER_NONE = 0
    PREFER_SHARED = 1
    PREFER_L1 = 2
    PREFER_EQUAL = 3


class function_attribute(Enum):
    MAX = 16


# PyCUDA has no names for the attributes of clusters.
function_attribute._define({each.name: each.value for each in KernelAttribute if "CLUSTER" not in each.name})


class graphics_register_flags(Enum):
    NONE = 0
    READ_ONLY = 1
    WRITE_DISCARD = 2
    SURFACE_LDST = 4
    TEXTURE_GATHER = 8


class ipc_mem_flags(Enum):
    LAZY_ENABLE_PEER_ACCESS = 1


class jit_fallback(Enum):
    PREFER_PTX = 0
    PREFER_BINARY = 1


class jit_input_type(Enum):
    CUBIN = 0
    PTX = 1
    FATBINARY = 2
    OBJECT = 3
    LIBRARY = 4


class jit_option(Enum):
    MAX_REGISTERS = 0
    THREADS_PER_BLOCK = 1
    WALL_TIME = 2
    INFO_LOG_BUFFER = 3
    INFO_LOG_BUFFER_SIZE_BYTES = 4
    ERROR_LOG_BUFFER = 5
    ERROR_LOG_BUFFER_SIZE_BYTES = 6
    OPTIMIZATION_LEVEL = 7
    TARGET_FROM_CUCONTEXT = 8
    TARGET = 9
    FALLBACK_STRATEGY = 10


class jit_target(Enum):
    COMPUTE_30 = 30
    COMPUTE_32 = 32
    COMPUTE_35 = 35
    COMPUTE_37 = 37
    COMPUTE_50 = 50
    COMPUTE_52 = 52
    COMPUTE_53 = 53
    COMPUTE_60 = 60
    COMPUTE_61 = 61
    COMPUTE_62 = 62
    COMPUTE_70 = 70
    COMPUTE_72 = 72
    COMPUTE_75 = 75
    COMPUTE_80 = 80
    COMPUTE_86 = 86
    COMPUTE_90 = 90
    COMPUTE_90A = 65626


class limit(Enum):
    STACK_SIZE = 0
    PRINTF_FIFO_SIZE = 1
    MALLOC_HEAP_SIZE = 2
    DEV_RUNTIME_SYNC_DEPTH = 3
    DEV_RUNTIME_PENDING_LAUNCH_COUNT = 4


class mem_attach_flags(Enum):
    GLOBAL = 1
    HOST = 2
    SINGLE = 4


class memory_type(Enum):
    HOST = 1
    DEVICE = 2
    ARRAY = 3
    UNIFIED = 4


class pointer_attribute(Enum):
    CONTEXT = 1
    MEMORY_TYPE = 2
    DEVICE_POINTER = 3
    HOST_POINTER = 4


class profiler_output_mode(Enum):
    KEY_VALUE_PAIR = 0
    CSV = 1


class shared_config(Enum):
    DEFAULT_BANK_SIZE = 0
    FOUR_BYTE_BANK_SIZE = 1
    EIGHT_BYTE_BANK_SIZE = 2


class host_alloc_flags:
    PORTABLE = 1
    DEVICEMAP = 2
    WRITECOMBINED = 4


class mem_host_register_flags:
    PORTABLE = 1
    DEVICEMAP = 2
