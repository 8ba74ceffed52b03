"""A graph as a file for Graphviz."""

from __future__ import annotations

import json
import os

from fakecuda._runtime.code.launches import KernelLaunch
from fakecuda._runtime.errors import Code, CudaError
from fakecuda._runtime.graphs.graph import Graph, Operation

_VERBOSE, _KERNEL_NODE_PARAMS = 1, 4


def write_dot(graph: Graph, path: bytes, flags: int) -> None:
    found = list(graph.walk())
    names = {node: f"node_{number}" for number, node in enumerate(found)}
    lines = [f"{names[node]} [label={json.dumps(_label(node.operation, flags))}];" for node in found]
    lines += [f"{names[source]} -> {names[node]};" for node in found for source in node.dependencies]
    try:
        with open(path, "w") as file:
            file.write("digraph dot {\n" + "".join(f"  {line}\n" for line in lines) + "}\n")
    except OSError as error:
        raise CudaError(Code.OPERATING_SYSTEM, f"{os.fsdecode(path)}: {error.strerror}") from None


def _label(operation: Operation, flags: int) -> str:
    work = getattr(operation, "work", None)
    if flags & (_VERBOSE | _KERNEL_NODE_PARAMS) and isinstance(work, KernelLaunch):
        return f"{operation}\n<<<{work.grid}, {work.block}, {work.dynamic_shared}>>>"
    return str(operation)
