// Programmatic dependent launch. Each line has what the second kernel read before its wait, and then after it.
#include "show.cuh"

constexpr int BLOCKS = 20;

__global__ void first(int *data, bool triggers) {
    if (triggers) cudaTriggerProgrammaticLaunchCompletion();
    linger(5000000 / (1 + 1000 * (blockIdx.x > 0)));
    data[blockIdx.x] = 5 + blockIdx.x;
}

__global__ void second(volatile int *data, int *out) {
    int early = data[0];
    cudaGridDependencySynchronize();
    if (blockIdx.x == 0) out[0] = early;
    atomicAdd(out + 1, data[blockIdx.x]);
}

// A link of a chain, which lets the next start before it has waited itself.
__global__ void step(int *data, int *other, bool triggers_first) {
    if (triggers_first) cudaTriggerProgrammaticLaunchCompletion();
    cudaGridDependencySynchronize();
    cudaTriggerProgrammaticLaunchCompletion();
    int t = blockIdx.x * blockDim.x + threadIdx.x, count = gridDim.x * blockDim.x;
    other[t] = 3 * data[count - 1 - t] + t;
    cg::this_cluster().sync();
}

// Its other blocks wait for those that have triggered.
__global__ void together(int *data) {
    if (blockIdx.x < 2) cudaTriggerProgrammaticLaunchCompletion();
    cg::this_grid().sync();
    data[blockIdx.x] = 5 + blockIdx.x;
}

struct Overlapping : Config {
    Overlapping(cudaStream_t on, dim3 grid = BLOCKS, dim3 block = 1, dim3 cluster = 0) : Config(grid, block, cluster) {
        stream = on;
        add(cudaLaunchAttributeProgrammaticStreamSerialization).programmaticStreamSerializationAllowed = 1;
    }
};

cudaStream_t one, other;
int *data, *out;

template <class Submit> void observe(const char *what, Submit submit, int skipped = 0) {
    cudaMemset(data, 0, 4 * BLOCKS), cudaMemset(out, 0, 8);
    cudaDeviceSynchronize();
    submit();
    cudaDeviceSynchronize();
    print(what, out + skipped, 2 - skipped);
}

void pair(bool triggers) {
    first<<<BLOCKS, 1, 0, one>>>(data, triggers);
    launch(Overlapping(one), second, data, out);
}

void through_event(bool also_waits_for_the_end) {
    cudaEvent_t event, end;
    cudaEventCreateWithFlags(&event, cudaEventDisableTiming), cudaEventCreate(&end);
    Config config(BLOCKS, 1);
    config.stream = one;
    config.add(cudaLaunchAttributeProgrammaticEvent).programmaticEvent = {event, 0, 0};
    launch(config, first, data, true);
    cudaEventRecord(end, one);
    cudaStreamWaitEvent(other, event);
    if (also_waits_for_the_end) cudaStreamWaitEvent(other, end);
    second<<<BLOCKS, 1, 0, other>>>(data, out);
}

void run(cudaGraph_t graph) {
    cudaGraphExec_t executable;
    cudaGraphInstantiate(&executable, graph);
    cudaGraphLaunch(executable, one);
}

void captured() {
    cudaGraph_t graph;
    cudaStreamBeginCapture(one, cudaStreamCaptureModeGlobal);
    pair(true);
    cudaStreamEndCapture(one, &graph);
    run(graph);
}

// The first kernel has two dependents, and the one whose edge is plain has a place of its own for its results.
void with_edges(int *programmatic_out, int *plain_out) {
    cudaGraph_t graph;
    cudaGraphNode_t nodes[3];
    cudaGraphCreate(&graph, 0);
    bool triggers = true;
    void *arguments[][2] = {{&data, &triggers}, {&data, &programmatic_out}, {&data, &plain_out}};
    for (int i = 0; i < 3; i++) {
        cudaKernelNodeParams parameters = {i ? (void *)second : (void *)first, BLOCKS, 1, 0, arguments[i]};
        cudaGraphAddKernelNode(nodes + i, graph, nodes, i == 2, &parameters);
    }
    cudaGraphEdgeData edge = {cudaGraphKernelNodePortProgrammatic, 0, cudaGraphDependencyTypeProgrammatic};
    cudaGraphAddDependencies(graph, nodes, nodes + 1, &edge, 1);
    run(graph);
}

int main() {
    cudaStreamCreate(&one), cudaStreamCreate(&other);
    data = numbers(BLOCKS), out = numbers(2);
    int *spare = numbers(2), *left = numbers(300 * 64, 1), *right = numbers(300 * 64);
    observe("loading", [] { pair(true); }, 1);
    observe("triggered", [] { pair(true); });
    observe("never triggered", [] { pair(false); });
    observe("no attribute", [] { first<<<BLOCKS, 1, 0, one>>>(data, true), second<<<BLOCKS, 1, 0, one>>>(data, out); });
    observe("event", [] { through_event(false); });
    observe("event and the end", [] { through_event(true); });
    observe("captured", captured);
    observe("programmatic edge", [=] { with_edges(out, spare); });
    observe("plain edge", [=] { with_edges(spare, out); });
    observe("cooperative", [] {
        void *arguments[] = {&data};
        cudaLaunchCooperativeKernel((void *)together, BLOCKS, 1, arguments, 0, one);
        launch(Overlapping(one), second, data, out);
    }, 1);
    for (int i = 0; i < 12; i++)
        launch(Overlapping(one, 300, 64, i % 3), step, i % 2 ? right : left, i % 2 ? left : right, i % 4 < 2);
    cudaDeviceSynchronize();
    print("chain", left, 300 * 64);
    return 0;
}
