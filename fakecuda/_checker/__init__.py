"""Finds the bugs that a GPU hides, by observing the runtime and an instrumented copy of each kernel.

`instrument/` adds operations to a kernel. Their `handlers/` check each access against `shadow/` memory, and `explain/`
turns the handlers' reports into findings. `checks/` run between launches, on what `tracking/` knows of allocations and
streams. `reporting/` delivers the findings.
"""
