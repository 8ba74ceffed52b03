"""Recorded answers that fakecuda does not give. Each must still differ, so a fix takes its entry out.

The outer keys are the words with which docs/compatibility.md lists them.
"""

_LOADS = ["curandom.rand(8)", "cuda.module_from_buffer(PTX)", "cuda.module_from_buffer(PTX) -> it.clear()"]

DIFFERENCES = {
    "Of two `float64` NaNs": {
        "array_corners.bits_of_nans": [
            "f8: x * y",
            "f8: g.minimum(x, y)",
            "f8: g.maximum(x, y)",
            "f8: g.sum(y[:10])",
            "f8: g.dot(x[10:11], y[2:3])",
        ]
    },
    "`gpuarray.take`, `multi_take` and `multi_take_put`": {
        "array_corners.gathers_and_scatters": [
            "g.take(x, i)",
            "g.multi_take([x], i)",
            "g.multi_take([x], i, [x.copy()])",
            "g.multi_take_put([x], i, i, (6,))",
        ]
    },
    "`arch` older than `sm_75`": {"object_corners.images_for_other_cards": ["load('sm_70')"]},
    "`compile()` returns a cubin": {"object_corners.images_for_other_cards": ["c.compile(K)[:4] == b'\\x7fELF'"]},
    "Parameters for which no argument was passed": {
        "driver_corners.argument_bytes": ["read(m) again again again again"]
    },
    "Loading or unloading a module waits": {
        "wait_corners.kernel_in_the_default_stream": _LOADS,
        "wait_corners.kernel_in_a_stream_that_does_not_block": _LOADS,
    },
    "Giving up a primary context": {
        "context_corners.context_lifetimes": ["attached == context"],
        "object_corners.contexts_that_nobody_holds": ["nothing(block=one) again again"],
        "object_corners.primary_context_given_up": [f"nothing(block=one){' again' * count}" for count in (0, 2, 4)],
    },
    "Two objects for one context": {
        "object_corners.attached_context": ["hash(attached) == hash(context)"],
        "object_corners.primary_context_given_up": ["hash(extra) == hash(held)"],
    },
    "`free()` in a thread": {"object_corners.lifetimes": ["read(memory).shape"]},
    "Mistakes that go unnoticed": {
        "array_corners.outputs_and_streams": ["g.to_gpu(np.broadcast_to(np.int32(1), (2, 3))).strides"],
        "object_corners.contexts_that_nobody_holds": ["context.push() again"],
        "object_corners.pointers_as_buffers": ["cuda.pagelocked_empty(2, object).shape"],
    },
    "`SystemError` in `register_host_memory`": {
        "object_corners.registered_memory": [f"cuda.register_host_memory(a).shape{end}" for end in ("", " again")]
    },
}

# Calls that both refuse. Where the recording has Boost's ArgumentError, a TypeError is its base class.
REFUSED_AS_TYPE_ERRORS = {
    "object_corners.copying_and_comparing",
    "object_corners.keywords",
    "object_corners.launch_arguments",
    "toolkit_corners.pools",
}
REFUSED_OTHERWISE = {
    "object_corners.copying_and_comparing": dict.fromkeys(
        ["cuda.Context()", "cuda.Function()", "cuda.Module()", "cuda.DeviceAllocation()"], "TypeError"
    ),
    "object_corners.launch_arguments": {"nothing.prepared_call((1,), [1, 1, 1])": "ArgumentError"},
    "object_corners.pointers_as_buffers": {
        "cuda.pagelocked_empty(2, 'i4', 'X').shape": "LogicError: numpy_empty failed: invalid argument"
    },
    "toolkit_corners.pools": {"h.allocate((2, 3), 'f4', 'X').strides": "ValueError"},
}
