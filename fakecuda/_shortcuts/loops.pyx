"""Runs the loops of csrc/shortcuts/ on NumPy arrays."""

from cpython.buffer cimport PyBUF_SIMPLE, PyBuffer_Release, PyObject_GetBuffer


cdef extern from "shortcuts/loops.h" nogil:
    ctypedef struct named_loop:
        const char *name
        char result
        void (*run)(size_t count, void **operands) noexcept nogil

    const named_loop *float_loops
    const named_loop *double_loops
    const named_loop *comparison_loops
    const named_loop *cast_loops

cdef extern from "host.h" nogil:
    ctypedef struct FloatMode:
        pass

    enum:
        ROUND_NEAREST

    void save_float_mode(FloatMode *mode)
    void restore_float_mode(const FloatMode *mode)
    void set_rounding(int rounding)

cdef enum:
    MAX_OPERANDS = 5

cdef dict entries = {}


cdef enter(const named_loop *loop):
    while loop.name != NULL:
        entries[loop.name.decode(), chr(loop.result)] = <size_t>loop
        loop += 1


enter(float_loops)
enter(double_loops)
enter(comparison_loops)
enter(cast_loops)


def in_device_float_mode(action):
    """Call `action`. A library may have told this thread to flush subnormals, which no kernel would notice."""
    cdef FloatMode programs_own
    save_float_mode(&programs_own)
    set_rounding(ROUND_NEAREST)
    try:
        action()
    finally:
        restore_float_mode(&programs_own)


def exists(str name, result):
    return (name, result.char) in entries


def run(str name, size_t count, *operands):
    """Run a loop over `count` elements, in the type of the last operand. The caller answers for sizes and types."""
    cdef const named_loop *loop = <const named_loop *><size_t>entries[name, operands[len(operands) - 1].dtype.char]
    cdef void *addresses[MAX_OPERANDS]
    cdef Py_buffer view
    assert len(operands) <= MAX_OPERANDS
    for position, operand in enumerate(operands):
        # The tuple keeps each array, and so its memory, alive. Strided arrays are refused here.
        PyObject_GetBuffer(operand, &view, PyBUF_SIMPLE)
        addresses[position] = view.buf
        PyBuffer_Release(&view)
    with nogil:
        loop.run(count, addresses)
