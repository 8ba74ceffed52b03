// Edges and their data, the order of listings, and how an update pairs the nodes of two graphs.
#include "show.cuh"
#include "graph_tools.cuh"

cudaGraphEdgeData edge, edges[8];
cudaGraphNode_t targets[8];

void kinds_of_edge() {
    for (int ends = 0; ends < 4; ++ends)
        for (int type = 0; type < 3; ++type) {
            printf("%s to %s, type %d, by port:", ends & 1 ? "empty" : "kernel", ends & 2 ? "empty" : "kernel", type);
            for (int port = 0; port < 4; ++port) {
                graph = fresh(), a = ends & 1 ? empty_in(graph) : kernel_in(graph);
                b = ends & 2 ? empty_in(graph) : kernel_in(graph), edge = {}, edge.type = type, edge.from_port = port;
                printf(" %d", cudaGraphAddDependencies(graph, &a, &b, &edge, 1));
            }
            printf("\n"), cudaGetLastError();
        }
    graph = fresh(), a = kernel_in(graph), b = kernel_in(graph);
    SHOW(edge = {0, 1}, cudaGraphAddDependencies(graph, &a, &b, &edge, 1));
    SHOW(edge = {0, 0, 0, {1}}, cudaGraphAddDependencies(graph, &a, &b, &edge, 1));
    graph = fresh(), a = kernel_in(graph), b = kernel_in(graph);
    SHOW(edge = {1, 0, 1}, cudaGraphAddDependencies(graph, &a, &b, &edge, 1));
    SHOW(cudaGraphGetEdges(graph, nullptr, nullptr, nullptr, &count));
    SHOW(cudaGraphNodeGetDependencies(b, nullptr, nullptr, &count));
    SHOW(count = 8, cudaGraphNodeGetDependentNodes(a, found, nullptr, &count));
    SHOW(count = 8, cudaGraphNodeGetDependentNodes(a, found, edges, &count));
    VALUE(count), VALUE(edges[0].from_port), VALUE(edges[0].type);
    SHOW(count = 8, cudaGraphGetEdges(graph, nullptr, nullptr, edges, &count));
    SHOW(count = 8, cudaGraphGetEdges(graph, found, nullptr, edges, &count));
    SHOW(count = 8, cudaGraphNodeGetDependencies(b, nullptr, edges, &count));
    run(graph);
    SHOW(cudaGraphAddDependencies(graph, &a, &b, nullptr, 1));
    cudaGraphGetEdges(graph, nullptr, nullptr, nullptr, &count), VALUE(count);
    graph = fresh(), a = kernel_in(graph), b = kernel_in(graph), cudaGraphAddDependencies(graph, &a, &b, &edge, 1);
    SHOW(edges[0] = {}, cudaGraphRemoveDependencies(graph, &a, &b, edges, 1));
    cudaGraphAddDependencies(graph, &a, &b, &edge, 1), cudaGetLastError();
    SHOW(cudaGraphRemoveDependencies(graph, &a, &b, nullptr, 1));
    SHOW(cudaGraphRemoveDependencies(graph, &a, &b, &edge, 1));
    cudaGraphNodeParams empty = {cudaGraphNodeTypeEmpty};
    SHOW(cudaGraphAddNode(&node, graph, &a, &edge, 1, &empty));
}

void lists_of_edges() {
    graph = fresh(), a = empty_in(graph), b = empty_in(graph), c = empty_in(graph);
    SHOW(cudaGraphAddDependencies(graph, nullptr, nullptr, nullptr, 0));
    SHOW(cudaGraphRemoveDependencies(graph, nullptr, nullptr, nullptr, 0));
    SHOW(cudaGraphAddDependencies(graph, &a, nullptr, nullptr, 1));
    cudaGraphNode_t from[] = {a, a}, to[] = {b, b};
    SHOW(cudaGraphAddDependencies(graph, from, to, nullptr, 2));
    cudaGraphGetEdges(graph, nullptr, nullptr, nullptr, &count), VALUE(count);
    cudaGraphAddDependencies(graph, from, to, nullptr, 1), cudaGetLastError();
    SHOW(to[1] = c, cudaGraphRemoveDependencies(graph, from, to, nullptr, 2));
    cudaGraphGetEdges(graph, nullptr, nullptr, nullptr, &count), VALUE(count);
    SHOW(node = empty_in(fresh()), cudaGraphAddDependencies(graph, &a, &node, nullptr, 1));
    SHOW(node = nullptr, cudaGraphAddDependencies(graph, &a, &node, nullptr, 1));
    SHOW(cudaGraphGetNodes(graph, found, nullptr));
    SHOW(count = 0, cudaGraphGetRootNodes(graph, found, &count));
    SHOW(count = 0, cudaGraphGetEdges(graph, found, targets, nullptr, &count));
    SHOW(count = 0, cudaGraphNodeGetDependencies(a, found, nullptr, &count));
    SHOW(count = 0, cudaGraphNodeGetDependentNodes(a, found, nullptr, &count));
    SHOW(count = 0, cudaGraphGetNodes(fresh(), found, &count));
}

cudaGraphNode_t made[4];
void show_places(const char *what, cudaGraphNode_t *nodes) {
    printf("%s:", what);
    for (size_t i = 0; i < count; ++i)
        for (int place = 0; place < 4; ++place)
            if (made[place] == nodes[i]) printf(" %d", place);
    printf("\n");
}

void order_of_listings() {
    graph = fresh();
    for (auto &each : made) each = empty_in(graph);
    cudaGraphGetRootNodes(graph, found, &(count = 8)), show_places("roots", found);
    cudaGraphClone(&other, graph), cudaGraphGetRootNodes(other, found, &(count = 8));
    cudaGraphNodeFindInClone(&node, made[0], other), VALUE(node == found[0]);
    for (int pair : {23, 3, 2, 13, 1}) cudaGraphAddDependencies(graph, made + pair / 10, made + pair % 10, nullptr, 1);
    cudaGraphGetEdges(graph, found, targets, nullptr, &(count = 8)), show_places("from", found),
        show_places("to", targets);
    cudaGraphNodeGetDependencies(made[3], found, nullptr, &(count = 8)), show_places("dependencies", found);
    cudaGraphNodeGetDependentNodes(made[0], found, nullptr, &(count = 8)), show_places("dependents", found);
    cudaGraphDestroyNode(made[0]), made[0] = empty_in(graph);
    cudaGraphGetNodes(graph, found, &(count = 8)), show_places("nodes", found);
    cudaGraphGetRootNodes(graph, found, &(count = 8)), show_places("roots", found);
}

// Nodes that add 1, 10, 100 and so on, and an edge for each pair of digits.
cudaGraph_t shaped(int nodes, const char *pairs) {
    cudaGraph_t graph = fresh();
    for (int i = 0, amount = 1; i < nodes; ++i, amount *= 10) made[i] = kernel_in(graph, {}, amount);
    for (; *pairs; pairs += 2 + !!pairs[2])
        cudaGraphAddDependencies(graph, made + pairs[0] - '0', made + pairs[1] - '0', nullptr, 1);
    return graph;
}

void pair_up(int nodes, const char *before, const char *after) {
    graph = shaped(nodes, before), a = made[0];
    printf("%s / ", before), show_update(after, graph, shaped(nodes, after)), count = 1;
    if (info.result) show_places("  node", &info.errorNode), show_places("  from", &info.errorFromNode);
    else cudaGraphNodeSetEnabled(executable, a, 0), run(executable);
}

void pairing() {
    pair_up(2, "01", "10"), pair_up(2, "01", ""), pair_up(2, "", "01");
    pair_up(3, "02 12", "12 02"), pair_up(3, "01 02", "02 01"), pair_up(3, "01 02", "10 12"), pair_up(3, "01", "02");
    pair_up(3, "01 12", "02 12"), pair_up(3, "01 12", "01 12 02"), pair_up(3, "01 12 02", "01 02 12");
    pair_up(4, "01 02 13 23", "01 02 23 13"), pair_up(4, "02 13", "03 12"), pair_up(4, "02 03 13", "02 13 03");
    pair_up(4, "01 02 13", "01 02 23");
    graph = shaped(2, "01"), other = shaped(2, ""), edge = {1, 0, 1};
    cudaGraphAddDependencies(other, made, made + 1, &edge, 1), show_update("another kind of edge", graph, other);
    show_update("no graph", graph, nullptr);
    SHOW(cudaGraphExecUpdate(executable, graph, nullptr));
    SHOW(info = {}, cudaGraphExecUpdate(nullptr, graph, &info));
    VALUE(info.result);
    show_update("a cycle", shaped(3, "01 12"), shaped(3, "01 10 12"));
}

void cycles() {
    cudaGraphInstantiateParams parameters = {};
    SHOW(cudaGraphInstantiateWithParams(&executable, shaped(2, "01 10"), &parameters));
    VALUE(parameters.result_out), VALUE(!!parameters.errNode_out);
    SHOW(cudaGraphClone(&other, shaped(2, "01 10")));
    SHOW(cudaGraphAddChildGraphNode(&node, graph = fresh(), nullptr, 0, shaped(2, "01 10")));
    run(graph);
}

void captured_edges() {
    cudaStreamCaptureStatus status;
    const cudaGraphNode_t *frontier;
    const cudaGraphEdgeData *data;
    cudaLaunchAttribute overlap = {cudaLaunchAttributeProgrammaticStreamSerialization};
    overlap.val.programmaticStreamSerializationAllowed = 1;
    cudaLaunchConfig_t config = {1, 1, 0, stream, &overlap, 1};
    begin(), cudaMemsetAsync(total, 0, 4, stream);
    cudaLaunchKernelEx(&config, twice, total), cudaLaunchKernelEx(&config, twice, total);
    SHOW(cudaStreamEndCapture(stream, &graph));
    cudaGraphGetEdges(graph, found, targets, edges, &(count = 8));
    VALUE(count), VALUE(edges[0].type), VALUE(edges[1].type), VALUE(edges[1].from_port);
    graph = fresh(), a = kernel_in(graph), edge = {1, 0, 1};
    SHOW(cudaStreamBeginCaptureToGraph(stream, graph, &a, &edge, 1, cudaStreamCaptureModeGlobal));
    SHOW(cudaStreamGetCaptureInfo(stream, &status, nullptr, nullptr, &frontier, nullptr, &count));
    SHOW(cudaStreamGetCaptureInfo(stream, &status, nullptr, nullptr, nullptr, nullptr, &count));
    SHOW(cudaStreamGetCaptureInfo(stream, &status, nullptr, nullptr, nullptr, &data, &count));
    SHOW(cudaStreamGetCaptureInfo(stream, &status, nullptr, nullptr, &frontier, &data, &count));
    VALUE(count), VALUE(count && data && data[0].type);
    twice<<<1, 1, 0, stream>>>(total);
    SHOW(cudaStreamUpdateCaptureDependencies(stream, &a, &edge, 1, cudaStreamAddCaptureDependencies));
    SHOW(cudaMemsetAsync(total, 0, 4, stream));
    SHOW(cudaStreamEndCapture(stream, &other));
}

int main() { return run_parts({kinds_of_edge, lists_of_edges, order_of_listings, pairing, cycles, captured_edges}); }
