// Conditional nodes and their handles.
#include "show.cuh"
#include "graph_tools.cuh"

__global__ void set_below(cudaGraphConditionalHandle handle, int *total, int limit) {
    cudaGraphSetConditional(handle, *total < limit);
}

cudaGraphConditionalHandle handle;
cudaGraph_t *bodies;

cudaError_t conditional_in(cudaGraph_t graph, int type, unsigned size) {
    cudaGraphNodeParams choice = {cudaGraphNodeTypeConditional};
    choice.conditional = {handle, (cudaGraphConditionalNodeType)type, size};
    cudaError_t status = cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, &choice);
    return bodies = choice.conditional.phGraph_out, status;
}

cudaGraph_t with_handle(unsigned value = 1, unsigned flags = cudaGraphCondAssignDefault) {
    cudaGraph_t made = fresh();
    return cudaGraphConditionalHandleCreate(&handle, made, value, flags), made;
}

cudaGraph_t switching(unsigned value, unsigned size = 3, int type = cudaGraphCondTypeSwitch) {
    cudaGraph_t made = with_handle(value);
    conditional_in(made, type, size);
    for (unsigned i = 0; i < size; ++i) kernel_in(bodies[i], {}, 10 + i);
    return made;
}

void handles() {
    SHOW(cudaGraphConditionalHandleCreate(&handle, fresh(), 0, 2));
    SHOW(cudaGraphConditionalHandleCreate(&handle, nullptr, 0, 0));
    SHOW(conditional_in(with_handle(), 3, 1));
    SHOW(conditional_in(with_handle(), cudaGraphCondTypeWhile, 2));
    SHOW(conditional_in(with_handle(), cudaGraphCondTypeSwitch, 0));
    SHOW(handle = 0, conditional_in(fresh(), cudaGraphCondTypeIf, 1));
    SHOW(with_handle(), conditional_in(graph = fresh(), cudaGraphCondTypeIf, 1));
    run(graph);
    cudaGraphInstantiateParams parameters = {};
    SHOW(cudaGraphInstantiateWithParams(&executable, with_handle(), &parameters));
    VALUE(parameters.result_out);
    SHOW(cudaGraphClone(&other, with_handle()));
    graph = with_handle(), conditional_in(graph, cudaGraphCondTypeIf, 1), other = bodies[0];
    SHOW(cudaGraphConditionalHandleCreate(&handle, other, 1, cudaGraphCondAssignDefault));
    SHOW(conditional_in(other, cudaGraphCondTypeIf, 1));
    if (bodies) kernel_in(bodies[0]);
    run(graph);
    graph = with_handle(), conditional_in(graph, cudaGraphCondTypeIf, 1), other = bodies[0];
    SHOW(cudaGraphConditionalHandleCreate(&handle, graph, 1, cudaGraphCondAssignDefault), conditional_in(other, 0, 1));
    run(graph);
    graph = switching(0);
    SHOW(cudaGraphDestroyNode(node));
    run(graph);
    SHOW(conditional_in(graph, cudaGraphCondTypeIf, 1));
}

void choices() {
    for (unsigned value : {0, 2, 3}) run(switching(value));
    for (unsigned value : {0, 5}) run(switching(value, 2, cudaGraphCondTypeIf));
    show_update("another default", switching(0), switching(1)), run(executable);
    show_update("more bodies", switching(0), switching(0, 4));
    show_update("another type", switching(0, 2), switching(0, 2, cudaGraphCondTypeIf));
    graph = switching(0), cudaGraphInstantiate(&executable, graph), cudaGraphGetNodes(bodies[0], &a, &(count = 1));
    auto kernel = adding(50);
    SHOW(cudaGraphExecKernelNodeSetParams(executable, a, &kernel));
    run(executable);
    SHOW(cudaGraphNodeSetEnabled(executable, node, 0));
    cudaGraphNodeParams choice = {cudaGraphNodeTypeConditional};
    choice.conditional = {handle, cudaGraphCondTypeSwitch, 3};
    SHOW(cudaGraphNodeSetParams(node, &choice));
    SHOW(cudaGraphExecNodeSetParams(executable, node, &choice));
    SHOW(cudaGraphAddChildGraphNode(&a, fresh(), nullptr, 0, graph));
    SHOW(cudaGraphChildGraphNodeGetGraph(node, &other));
    SHOW(cudaGraphClone(&other, bodies[0]));
    run(bodies[1]);
    cudaGraphNodeParams moved = {cudaGraphNodeTypeGraph};
    moved.graph = {switching(1), cudaGraphChildGraphOwnershipMove};
    SHOW(cudaGraphAddNode(&a, graph = fresh(), nullptr, nullptr, 0, &moved));
    run(graph);
}

void contents() {
    // Whether a loop's inner handle gets its default again in each round.
    graph = with_handle(), conditional_in(graph, cudaGraphCondTypeWhile, 1), other = bodies[0];
    auto outer = handle;
    cudaGraphConditionalHandleCreate(&handle, other, 1, cudaGraphCondAssignDefault),
        conditional_in(other, cudaGraphCondTypeIf, 1);
    cudaStreamBeginCaptureToGraph(stream, bodies[0], nullptr, nullptr, 0, cudaStreamCaptureModeGlobal);
    add<<<1, 1, 0, stream>>>(total, 100), set_below<<<1, 1, 0, stream>>>(handle, total, 0),
        cudaStreamEndCapture(stream, nullptr);
    cudaStreamBeginCaptureToGraph(stream, other, &node, nullptr, 1, cudaStreamCaptureModeGlobal);
    add<<<1, 1, 0, stream>>>(total, 1), set_below<<<1, 1, 0, stream>>>(outer, total, 103),
        cudaStreamEndCapture(stream, nullptr);
    cudaGraphInstantiate(&executable, graph), run(executable), run(executable);
    auto wanted = request();
    SHOW(graph = switching(0), cudaGraphAddMemAllocNode(&a, bodies[0], nullptr, 0, &wanted));
    run(graph);
    SHOW(graph = switching(0), cudaGraphAddEventRecordNode(&a, bodies[0], nullptr, 0, event));
    cudaGraphInstantiateParams parameters = {};
    SHOW(cudaGraphInstantiateWithParams(&executable, graph, &parameters));
    VALUE(parameters.result_out), VALUE(parameters.errNode_out == a);
    SHOW(graph = switching(0), cudaGraphAddMemcpyNode1D(&a, bodies[0], nullptr, 0, host, total + 1, 4, D2H));
    run(graph);
    SHOW(graph = switching(0), cudaGraphAddMemcpyNode1D(&a, bodies[0], nullptr, 0, pinned, total + 1, 4, D2H));
    run(graph);
}

// The host function lets the graph go on only after the launch has returned.
void loops() {
    static volatile int has_returned;
    graph = with_handle(), conditional_in(graph, cudaGraphCondTypeWhile, 1);
    cudaStreamBeginCaptureToGraph(stream, bodies[0], nullptr, nullptr, 0, cudaStreamCaptureModeGlobal);
    add<<<1, 1, 0, stream>>>(total, 3), set_below<<<1, 1, 0, stream>>>(handle, total, 10);
    SHOW(cudaStreamEndCapture(stream, nullptr));
    cudaGraphInstantiate(&executable, graph), run(executable), run(executable), cudaMemset(total, 0, 4);
    cudaLaunchHostFunc(stream,
        [](void *) { for (int i = 0; i < 3000 && !has_returned; ++i) usleep(1000); host[0] = has_returned; }, nullptr);
    cudaGraphLaunch(executable, stream), cudaGraphLaunch(executable, stream), has_returned = 1;
    VALUE(fetch(total)), VALUE(host[0]);
}

int main() { return run_parts({handles, choices, contents, loops}); }
