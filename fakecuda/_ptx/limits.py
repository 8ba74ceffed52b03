"""Limits on size and nesting, far above real use, so that hostile or broken PTX is refused quickly."""

TEXT_BYTES = 1 << 28
NESTING = 64  # of braces, of parentheses, and of inlined calls that are remembered
LOOP_DEPTH = 200
VARIABLE_BYTES = 1 << 40
NUMBERED_NAMES = 1 << 16  # that one `name<n>` stands for, unless they are registers
ALIGNMENT = 1 << 16
PARAMETER_BYTES = 32764
FRAME_BYTES = 512 * 1024  # a GPU's limit for one thread's local memory
SHARED_BYTES = 1 << 20
OPERATIONS = 4_000_000  # in one kernel and all that it calls; each statement counts as one at least
VARIADIC_BYTES = 512  # of the arguments that one call passes for `...`
