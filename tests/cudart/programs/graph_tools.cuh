// What the programs about graphs share. Each includes it in its own namespace, so it has no include guard.
__global__ void add(int *total, int amount) { atomicAdd(total, amount); }
__global__ void twice(int *total) { *total *= 2; }
__device__ int variable[4];

int *total, *pinned, host[64];
void *p, *q;
size_t count;
cudaStream_t stream, side;
cudaEvent_t event;
cudaGraph_t graph, other;
cudaGraphExec_t executable;
cudaGraphNode_t a, b, c, node, found[8];
cudaGraphExecUpdateResultInfo info;
using Nodes = std::initializer_list<cudaGraphNode_t>;
constexpr size_t MiB = 1 << 20;

cudaGraph_t fresh() {
    cudaGraph_t made;
    return cudaGraphCreate(&made, 0), made;
}

cudaKernelNodeParams adding(int amount = 1) {
    static int value;
    static void *arguments[] = {&total, &value};
    return value = amount, cudaKernelNodeParams{(void *)add, 1, 1, 0, arguments};
}

cudaGraphNode_t kernel_in(cudaGraph_t graph, Nodes after = {}, int amount = 1) {
    cudaGraphNode_t made = nullptr;
    auto kernel = adding(amount);
    return cudaGraphAddKernelNode(&made, graph, after.begin(), after.size(), &kernel), made;
}

cudaGraphNode_t empty_in(cudaGraph_t graph, Nodes after = {}) {
    cudaGraphNode_t made = nullptr;
    return cudaGraphAddEmptyNode(&made, graph, after.begin(), after.size()), made;
}

cudaMemAllocNodeParams request(size_t size = 4) {
    cudaMemAllocNodeParams made = {};
    made.poolProps.allocType = cudaMemAllocationTypePinned, made.poolProps.location = {cudaMemLocationTypeDevice, 0};
    return made.bytesize = size, made;
}

cudaGraphNode_t allocation_in(cudaGraph_t graph, void *&address, Nodes after = {}, size_t size = 4) {
    cudaGraphNode_t made = nullptr;
    auto wanted = request(size);
    return cudaGraphAddMemAllocNode(&made, graph, after.begin(), after.size(), &wanted), address = wanted.dptr, made;
}

cudaGraphNode_t free_in(cudaGraph_t graph, void *address, Nodes after = {}) {
    cudaGraphNode_t made = nullptr;
    return cudaGraphAddMemFreeNode(&made, graph, after.begin(), after.size(), address), made;
}

void begin() { cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal); }

// Shows the status and the total after one launch.
void run(cudaGraphExec_t executable) {
    cudaMemset(total, 0, 4);
    cudaError_t status = cudaGraphLaunch(executable, stream);
    printf("  launch: %s, total %d\n", cudaGetErrorName(status), fetch(total)), cudaGetLastError();
}

void run(cudaGraph_t graph) {
    cudaError_t status = cudaGraphInstantiate(&executable, graph);
    if (status) printf("  instantiation: %s\n", cudaGetErrorName(status)), cudaGetLastError();
    else run(executable), cudaGraphExecDestroy(executable);
}

void show_update(const char *what, cudaGraph_t before, cudaGraph_t after, unsigned long long flags = 0) {
    cudaGraphInstantiate(&executable, before, flags), info = {};
    cudaError_t status = cudaGraphExecUpdate(executable, after, &info);
    printf("%s: %s, result %d, node %d, from %d\n", what, cudaGetErrorName(status), info.result, !!info.errorNode,
           !!info.errorFromNode);
    cudaGetLastError();
}

void set_up() {
    cudaMalloc(&total, 1024), cudaMallocHost(&pinned, 1024);
    cudaStreamCreate(&stream), cudaStreamCreate(&side), cudaEventCreate(&event);
    add<<<1, 1>>>(total, 0), twice<<<1, 1>>>(total), cudaGetSymbolAddress(&p, variable), cudaDeviceSynchronize();
}

int run_parts(std::initializer_list<void (*)()> parts) {
    set_up();
    for (auto part : parts) puts("--"), part(), cudaDeviceSynchronize(), cudaGetLastError();
    return 0;
}
