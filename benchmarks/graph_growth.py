"""How the cost of graphs and pools grows: the CPU time for ten times the work, over the time for the work itself.

    graph_growth.py [--check] [words]    the cases whose name contains one of the words, or all

Both sizes run in one process, and the best round of each counts. The target is a ratio of at most 15.
"""

from __future__ import annotations

import contextlib
import gc
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

import fakecuda
from fakecuda import cudart
from fakecuda.compiler import compile

SMALL, MOST_RATIO, ROUNDS = 500, 15, 2
SOURCE = """
extern "C" __device__ __cudart_builtin__ void cudaGraphSetConditional(cudaGraphConditionalHandle, unsigned);
extern "C" __global__ void count(int *total) { atomicAdd(total, 1); }
extern "C" __global__ void count_down(int *left, cudaGraphConditionalHandle handle) {
    cudaGraphSetConditional(handle, --*left > 0);
}
"""


def call(name: str, *arguments: Any) -> Any:
    status, *outputs = getattr(cudart, f"cuda{name}")(*arguments)
    if status:
        sys.exit(f"cuda{name}: {status.name}")
    return outputs[0] if len(outputs) == 1 else outputs


class Cases:
    """Each public method does `size` of its kind of work."""

    def __init__(self) -> None:
        image = compile(SOURCE, no_extern_c=True, target="fatbin")
        self._library = call("LibraryLoadData", image, None, None, 0, None, None, 0)
        self._total, self._stream, self._side = call("Malloc", 4), call("StreamCreate"), call("StreamCreate")
        self._count = self._kernel(b"count", self._total)
        call("Memset", self._total, 0, 4)

    def _kernel(self, name: bytes, *values: int) -> Any:
        function, arguments = call("LibraryGetKernel", self._library, name), (values, [None] * len(values))
        return cudart.cudaKernelNodeParams(func=function, gridDim=1, blockDim=1, kernelParams=arguments)

    def _add(self, graph: int, after: list[int]) -> Any:
        return call("GraphAddKernelNode", graph, after, len(after), self._count)

    def _chain(self, size: int) -> tuple[Any, list[Any]]:
        graph, nodes = call("GraphCreate", 0), list[Any]()
        for _ in range(size):
            nodes.append(self._add(graph, nodes[-1:]))
        return graph, nodes

    def _launch(self, stream: int) -> None:
        call("LaunchKernel", self._count.func, 1, 1, ((self._total,), [None]), 0, stream)

    def _run(self, graph: int, times: int = 1) -> None:
        executable = call("GraphInstantiate", graph, 0)
        for _ in range(times):
            call("GraphLaunch", executable, self._stream)
        call("StreamSynchronize", self._stream)
        call("GraphExecDestroy", executable)
        call("GraphDestroy", graph)

    @contextlib.contextmanager
    def _capturing(self) -> Iterator[None]:
        call("StreamBeginCapture", self._stream, 0)
        yield
        self._run(call("StreamEndCapture", self._stream))

    def nodes_in_a_chain(self, size: int) -> None:
        self._run(self._chain(size)[0])

    def nodes_side_by_side(self, size: int) -> None:
        graph = call("GraphCreate", 0)
        top = self._add(graph, [])
        self._add(graph, [self._add(graph, [top]) for _ in range(size)])
        self._run(graph)

    def edges_added_listed_and_removed(self, size: int) -> None:
        graph, nodes = self._chain(size)
        for node in nodes[2:]:
            call("GraphAddDependencies", graph, nodes[:1], [node], None, 1)
            call("GraphNodeGetDependentNodes", node, 1)
        for node in nodes:
            call("GraphDestroyNode", node)
        call("GraphDestroy", graph)

    def nodes_cloned_and_updated(self, size: int) -> None:
        graph, nodes = self._chain(size)
        clone, executable = call("GraphClone", graph), call("GraphInstantiate", graph, 0)
        for node in nodes:
            call("GraphNodeFindInClone", node, clone)
            call("GraphExecKernelNodeSetParams", executable, node, self._count)
        call("GraphExecUpdate", executable, clone)
        call("GraphExecDestroy", executable)
        for each in (graph, clone):
            call("GraphDestroy", each)

    def captured_forks_and_joins(self, size: int) -> None:
        event = call("EventCreate")
        with self._capturing():
            for _ in range(size):
                call("EventRecord", event, self._stream)
                call("StreamWaitEvent", self._side, event, 0)
                self._launch(self._stream)
                self._launch(self._side)
                call("EventRecord", event, self._side)
                call("StreamWaitEvent", self._stream, event, 0)

    def captured_temporaries(self, size: int) -> None:
        with self._capturing():
            for number in range(size):
                call("FreeAsync", call("MallocAsync", 4 + number, self._stream), self._stream)

    def captured_allocations_held_together(self, size: int) -> None:
        with self._capturing():
            for _ in range(2):
                for pointer in [call("MallocAsync", 4, self._stream) for _ in range(size)]:
                    call("FreeAsync", pointer, self._stream)

    def launches_of_a_fork(self, size: int) -> None:
        graph, nodes = self._chain(2)
        self._add(graph, nodes[:1])
        self._run(graph, times=size)

    def executables(self, size: int) -> None:
        graph, _ = self._chain(1)
        for executable in [call("GraphInstantiate", graph, 0) for _ in range(size)]:
            call("GraphLaunch", executable, self._stream)
            call("GraphExecDestroy", executable)
        self._run(graph)

    def rounds_of_a_loop(self, size: int) -> None:
        graph, loop = call("GraphCreate", 0), cudart.cudaGraphNodeParams()
        loop.type = cudart.cudaGraphNodeType.cudaGraphNodeTypeConditional
        loop.conditional.handle = handle = call("GraphConditionalHandleCreate", graph, 1, 1)
        loop.conditional.type, loop.conditional.size = cudart.cudaGraphConditionalNodeType.cudaGraphCondTypeWhile, 1
        call("GraphAddNode", graph, [], None, 0, loop)
        count_down = self._kernel(b"count_down", self._total, handle)
        call("GraphAddKernelNode", loop.conditional.phGraph_out[0], [], 0, count_down)
        call("Memcpy", self._total, size.to_bytes(4, "little"), 4, cudart.cudaMemcpyKind.cudaMemcpyDefault)
        self._run(graph)

    def pool_requests(self, size: int) -> None:
        pointers = [call("MallocAsync", 4 + number % 2000, self._stream) for number in range(size)]
        for pointer in pointers[::2]:
            call("FreeAsync", pointer, self._stream)
        for pointer in [*pointers[1::2], *(call("MallocAsync", 3000, self._stream) for _ in range(size))]:
            call("FreeAsync", pointer, self._stream)
        call("StreamSynchronize", self._stream)


def best_time(case: Callable[[int], None], size: int) -> float:
    times = []
    for _ in range(ROUNDS):
        gc.collect()
        start = time.process_time()
        case(size)
        times.append(time.process_time() - start)
    return min(times)


def main() -> int:
    words, worst = [word for word in sys.argv[1:] if word != "--check"], 0.0
    with fakecuda.check() if "--check" in sys.argv else contextlib.nullcontext():
        cases = Cases()
        for name in vars(Cases):
            if not name.startswith("_") and (not words or any(word in name for word in words)):
                small, large = (best_time(getattr(cases, name), size) for size in (SMALL, 10 * SMALL))
                worst = max(worst, large / small)
                print(f"{name.replace('_', ' '):36} {small:6.3f} s {large:6.3f} s {large / small:5.1f}x", flush=True)
    return worst > MOST_RATIO


if __name__ == "__main__":
    sys.exit(main())
