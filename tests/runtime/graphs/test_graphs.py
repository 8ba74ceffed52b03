import ctypes
import json
import threading

import numpy as np
import pycuda.driver as cuda
import pytest
from support.runtime_api import Status, arguments, download, kernel, launch, load, ok, upload

import fakecuda
from fakecuda import cudart
from fakecuda._runtime.state import state

pytestmark = pytest.mark.usefixtures("own_context")

GLOBAL = cudart.cudaStreamCaptureMode.cudaStreamCaptureModeGlobal
NodeType = cudart.cudaGraphNodeType


def add_kernel(graph, dependencies, name, *values):
    parameters = cudart.cudaKernelNodeParams(func=kernel(name), gridDim=1, blockDim=1, kernelParams=arguments(*values))
    return ok(cudart.cudaGraphAddKernelNode(graph, dependencies, len(dependencies), parameters))


def add_conditional(graph, dependencies, handle, kind, bodies=1):
    """Returns the node and its bodies."""
    parameters = cudart.cudaGraphNodeParams(type=NodeType.cudaGraphNodeTypeConditional)
    parameters.conditional.handle, parameters.conditional.size = handle, bodies
    parameters.conditional.type = cudart.cudaGraphConditionalNodeType[f"cudaGraphCondType{kind}"]
    node = ok(cudart.cudaGraphAddNode(graph, dependencies, None, len(dependencies), parameters))
    return node, parameters.conditional.phGraph_out.read(bodies)


def new_loop():
    """A graph, its loop's handle, the loop's node and its body."""
    graph = ok(cudart.cudaGraphCreate(0))
    handle = ok(cudart.cudaGraphConditionalHandleCreate(graph, 1, 1))
    node, (body,) = add_conditional(graph, [], handle, "While")
    return graph, handle, node, body


def run(graph, stream, times=1):
    executable = ok(cudart.cudaGraphInstantiate(graph, 0))
    for _ in range(times):
        ok(cudart.cudaGraphLaunch(executable, stream))
    ok(cudart.cudaGraphExecDestroy(executable))
    ok(cudart.cudaStreamSynchronize(stream))


def test_a_diamond_runs_in_order(any_schedule, stream, total):
    graph, seen = ok(cudart.cudaGraphCreate(0)), []
    top = add_kernel(graph, [], "add", total, np.int32(1))
    sides = [add_kernel(graph, [top], "add", total, np.int32(amount)) for amount in (10, 100)]
    bottom = add_kernel(graph, sides, "twice", total)
    ok(cudart.cudaGraphAddHostNode(graph, [bottom], 1, cudart.cudaHostNodeParams(fn=seen.append, userData=5)))
    assert ok(cudart.cudaGraphGetNodes(graph)) == ([], 5)
    assert ok(cudart.cudaGraphNodeGetDependencies(bottom, 2))[0] == sides
    run(graph, stream, times=2)
    assert (download(total), seen) == ([666], [5, 5])


@pytest.mark.parametrize("has_top", [False, True])
@pytest.mark.parametrize("has_bottom", [False, True])
def test_a_missing_edge_goes_wrong_by_default(stream, total, has_top, has_bottom):
    graph = ok(cudart.cudaGraphCreate(0))
    top = [add_kernel(graph, [], "add", total, np.int32(0))] if has_top else []
    sides = [add_kernel(graph, top, "add", total, np.int32(1)), add_kernel(graph, top, "twice", total)]
    if has_bottom:
        add_kernel(graph, sides, "add", total, np.int32(0))
    run(graph, stream)
    assert download(total) == [1]


@pytest.mark.parametrize("seed", range(4))
def test_any_graph_keeps_its_edges(any_schedule, stream, seed):
    random, graph, nodes, edges, order = np.random.default_rng(seed), ok(cudart.cudaGraphCreate(0)), [], [], []
    for number in range(40):
        earlier = {max(0, number - back) for back in random.integers(1, 6, random.integers(4))} - {number}
        call = cudart.cudaHostNodeParams(fn=order.append, userData=number)
        nodes.append(ok(cudart.cudaGraphAddHostNode(graph, [nodes[each] for each in earlier], len(earlier), call)))
        edges += [(each, number) for each in earlier]
    run(graph, stream, times=2)
    for one_launch in (order[:40], order[40:]):
        assert sorted(one_launch) == list(range(40))
        assert all(one_launch.index(source) < one_launch.index(target) for source, target in edges)


def test_launch_blocking_waits_for_a_graph_as_a_whole(monkeypatch, stream, total):
    graph = ok(cudart.cudaGraphCreate(0))
    add_kernel(graph, [], "add", total, np.int32(1))
    add_kernel(graph, [], "twice", total)
    monkeypatch.setattr(state, "blocks_launches", True)
    ok(cudart.cudaGraphLaunch(ok(cudart.cudaGraphInstantiate(graph, 0)), stream))
    assert cudart.cudaStreamQuery(stream) == (Status.cudaSuccess,)
    assert download(total) == [1]  # the missing edge still shows


def test_a_missing_edge_shows_under_random_schedules(configure, stream, total):
    graph = ok(cudart.cudaGraphCreate(0))
    add_kernel(graph, [], "add", total, np.int32(1))
    add_kernel(graph, [], "twice", total)
    results = set()
    for seed in range(16):
        configure(schedule=f"random:{seed}")
        ok(cudart.cudaMemset(total, 0, 4))
        run(graph, stream)
        results.update(download(total))
    assert results == {1, 2}


def test_pycuda_work_is_captured_too(total):
    stream = cuda.Stream()
    ok(cudart.cudaStreamBeginCapture(stream, GLOBAL))
    cuda.memset_d32_async(total, 3, 1, stream)
    ok(launch("twice", total, stream=stream))
    status, _, _, frontier, _, count = ok(cudart.cudaStreamGetCaptureInfo(stream))
    assert (status.name, count) == ("cudaStreamCaptureStatusActive", 1)
    assert ok(cudart.cudaGraphNodeGetType(frontier[0])) is NodeType.cudaGraphNodeTypeKernel
    graph = ok(cudart.cudaStreamEndCapture(stream))
    assert download(total) == [0]
    run(graph, stream)
    assert download(total) == [6]


@pytest.mark.parametrize(
    ("kind", "bodies", "limit", "expected"), [("While", 1, 7, 9), ("If", 2, 7, 3), ("If", 2, 0, -1)]
)
def test_conditional_nodes(any_schedule, stream, total, kind, bodies, limit, expected):
    graph = ok(cudart.cudaGraphCreate(0))
    handle = ok(cudart.cudaGraphConditionalHandleCreate(graph, 0, 0))
    decide = add_kernel(graph, [], "below", total, np.int32(limit), handle)
    for body, amount in zip(add_conditional(graph, [decide], handle, kind, bodies)[1], (3, -1), strict=False):
        step = add_kernel(body, [], "add", total, np.int32(amount))
        add_kernel(body, [step], "below", total, np.int32(limit), handle)
    run(graph, stream)
    assert download(total) == [expected]


def test_the_host_can_end_a_loop_after_the_launch(any_schedule, stream):
    flag = ctypes.c_int.from_address(ok(cudart.cudaMallocHost(4)))
    flag.value = 0
    graph, handle, _, body = new_loop()
    add_kernel(body, [], "below", ctypes.addressof(flag), np.int32(1), handle)
    ok(cudart.cudaGraphLaunch(ok(cudart.cudaGraphInstantiate(graph, 0)), stream))
    assert [cudart.cudaStreamQuery(stream) for _ in range(4)] == [(Status.cudaErrorNotReady,)] * 4
    flag.value = 1
    ok(cudart.cudaStreamSynchronize(stream))


def test_the_watchdog_ends_an_endless_loop(configure, stream):
    configure(timeout=0.2)
    ok(cudart.cudaGraphLaunch(ok(cudart.cudaGraphInstantiate(new_loop()[0], 0)), stream))
    assert cudart.cudaStreamSynchronize(stream) == (Status.cudaErrorLaunchTimeout,)


def test_a_fault_ends_a_loop(any_schedule, stream):
    graph, _, _, body = new_loop()
    add_kernel(body, [], "twice", 16)
    ok(cudart.cudaGraphLaunch(ok(cudart.cudaGraphInstantiate(graph, 0)), stream))
    assert cudart.cudaStreamSynchronize(stream) == (Status.cudaErrorIllegalAddress,)


def test_an_update_leaves_a_queued_body_alone(stream, total):
    graph = ok(cudart.cudaGraphCreate(0))
    _, (body,) = add_conditional(graph, [], ok(cudart.cudaGraphConditionalHandleCreate(graph, 1, 1)), "If")
    node, executable = add_kernel(body, [], "add", total, np.int32(1)), ok(cudart.cudaGraphInstantiate(graph, 0))
    ok(cudart.cudaGraphLaunch(executable, stream))
    ok(cudart.cudaGraphNodeSetEnabled(executable, node, 0))
    ok(cudart.cudaGraphLaunch(executable, stream))
    assert download(total) == [1]


@pytest.mark.parametrize("missing", [None, "in the body", "after the loop"])
def test_the_checker_follows_a_loop(stream, missing):
    with fakecuda.check() as findings:
        total = upload(np.zeros(1, np.int32))
        graph, handle, loop, body = new_loop()
        step = add_kernel(body, [], "add", total, np.int32(3))
        add_kernel(body, [] if missing == "in the body" else [step], "below", total, np.int32(7), handle)
        add_kernel(graph, [] if missing == "after the loop" else [loop], "twice", total)
        ok(launch("twice", total, stream=stream))
        run(graph, stream, times=2)
        download(total)
    assert {finding.kind for finding in findings} == ({"stream-race"} if missing else set())


def test_a_profile_has_the_rounds_of_a_loop_in_order(stream, total, tmp_path):
    graph, handle, loop, body = new_loop()
    add_kernel(body, [add_kernel(body, [], "add", total, np.int32(3))], "below", total, np.int32(5), handle)
    add_kernel(graph, [loop], "twice", total)
    with fakecuda.profile() as profile:
        run(graph, stream)
    profile.save(tmp_path / "profile.json")
    assert [launch.kernel for launch in profile.launches] == ["add", "below", "add", "below", "twice"]
    (timeline,) = json.loads((tmp_path / "profile.json").read_text())["timelines"]
    assert timeline["steps"][-1]["waits_for"] == len(timeline["steps"]) - 2


def test_a_kernel_cannot_be_updated_to_one_that_launches_kernels():
    source = """
    extern "C" __global__ void child() {}
    __device__ __noinline__ void spawn() { child<<<1, 1>>>(); }
    extern "C" __global__ void parent() { spawn(); }
    """
    library = load(source, options=["-rdc=true"])
    graphs = {name: ok(cudart.cudaGraphCreate(0)) for name in (b"child", b"parent")}
    for name, graph in graphs.items():
        node = cudart.cudaKernelNodeParams(func=ok(cudart.cudaLibraryGetKernel(library, name)), gridDim=1, blockDim=1)
        ok(cudart.cudaGraphAddKernelNode(graph, [], 0, node))
    child, parent = (ok(cudart.cudaGraphInstantiate(graph, 0)) for graph in graphs.values())
    assert cudart.cudaGraphExecUpdate(child, graphs[b"parent"])[0] is Status.cudaErrorGraphExecUpdateFailure
    ok(cudart.cudaGraphExecUpdate(parent, graphs[b"child"]))


def test_a_user_object_outlives_a_queued_launch(stream):
    graph, seen, has_returned = ok(cudart.cudaGraphCreate(0)), [], threading.Event()
    call = cudart.cudaHostNodeParams(fn=lambda _: seen.append(has_returned.wait(10)))
    ok(cudart.cudaGraphAddHostNode(graph, [], 0, call))
    ok(cudart.cudaGraphRetainUserObject(graph, ok(cudart.cudaUserObjectCreate(9, seen.append, 1, 1)), 1, 1))
    executable = ok(cudart.cudaGraphInstantiate(graph, 0))
    ok(cudart.cudaGraphLaunch(executable, stream))
    ok(cudart.cudaGraphDestroy(graph))
    ok(cudart.cudaGraphExecDestroy(executable))
    has_returned.set()
    ok(cudart.cudaDeviceSynchronize())
    assert seen == [True, 9]


def test_a_user_object_lives_as_long_as_the_executable():
    graph, destroyed = ok(cudart.cudaGraphCreate(0)), []
    user_object = ok(cudart.cudaUserObjectCreate(9, destroyed.append, 1, 1))
    ok(
        cudart.cudaGraphRetainUserObject(
            graph, user_object, 1, cudart.cudaUserObjectRetainFlags.cudaGraphUserObjectMove
        )
    )
    executable = ok(cudart.cudaGraphInstantiate(graph, 0))
    ok(cudart.cudaGraphDestroy(graph))
    assert destroyed == []
    ok(cudart.cudaGraphExecDestroy(executable))
    assert destroyed == [9]


def test_a_graph_refuses_to_copy_freed_memory(stream, total):
    graph = ok(cudart.cudaGraphCreate(0))
    fill = cudart.cudaMemsetParams(dst=total, elementSize=4, width=1, height=1)
    ok(cudart.cudaGraphAddMemsetNode(graph, None, 0, fill))
    executable = ok(cudart.cudaGraphInstantiate(graph, 0))
    ok(cudart.cudaFree(total))
    assert cudart.cudaGraphLaunch(executable, stream) == (Status.cudaErrorInvalidValue,)


def test_arguments_of_the_wrong_size_are_refused(total):
    node = cudart.cudaKernelNodeParams(func=kernel("add"), gridDim=1, blockDim=1, kernelParams=arguments(total))
    assert cudart.cudaGraphAddKernelNode(ok(cudart.cudaGraphCreate(0)), [], 0, node)[0] is Status.cudaErrorInvalidValue
    assert launch("add", total, np.float64(1)) == (Status.cudaErrorInvalidValue,)
    assert download(total) == [0]
