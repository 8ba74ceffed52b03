// Which launches with clusters are accepted, and the shape that their kernels see.
// environment: FAKECUDA_DEVICE=h100
#include "show.cuh"

__device__ void note(int *out) {
    auto cluster = cg::this_cluster();
    int is_explicit;
    asm("{.reg .pred p; mov.pred p, %%is_explicit_cluster; selp.b32 %0, 1, 0, p;}" : "=r"(is_explicit));
    if (blockIdx.x + blockIdx.y + blockIdx.z == 0)
        out[0] = cluster.dim_blocks().x, out[1] = cluster.dim_blocks().y, out[2] = cluster.dim_blocks().z, out[3] = is_explicit;
}
__global__ void plain(int *out) { note(out); }
__global__ void changed(int *out) { note(out); }
__global__ void __cluster_dims__(2, 2, 1) fixed(int *out) { note(out); }
__global__ void __cluster_dims__(16, 1, 1) wide(int *out) { note(out); }
__global__ void __cluster_dims__() unsized(int *out) { note(out); }
__global__ void __launch_bounds__(128, 1, 4) bounded(int *out) { note(out); }

int *out;
#define TRY(...) (cudaMemset(out, 0, 16), SHOW(__VA_ARGS__), print("  shape", out, 4))

void attributes(const char *name, void (*kernel)(int *)) {
    cudaFuncAttributes a;
    cudaFuncGetAttributes(&a, kernel);
    printf("%s: %d, %d %d %d, %d %d\n", name, a.clusterDimMustBeSet, a.requiredClusterWidth, a.requiredClusterHeight,
           a.requiredClusterDepth, a.nonPortableClusterSizeAllowed, a.clusterSchedulingPolicyPreference);
}

cudaError_t cooperative(int blocks, int cluster) {
    Config config(blocks, 1024, cluster);
    config.add(cudaLaunchAttributeCooperative).cooperative = 1;
    return launch(config, plain, out);
}

cudaError_t preferring(int cluster, int preferred) {
    Config config(8, 1, cluster);
    config.add(cudaLaunchAttributePreferredClusterDimension).preferredClusterDim = {unsigned(preferred), 1, 1};
    return launch(config, plain, out);
}

cudaError_t run(cudaGraph_t graph) {
    cudaGraphExec_t executable;
    cudaError_t status = cudaGraphInstantiate(&executable, graph);
    return status ? status : cudaGraphLaunch(executable, 0);
}

void shape_of(cudaGraphNode_t node) {
    cudaLaunchAttributeValue value = {};
    cudaError_t status = cudaGraphKernelNodeGetAttribute(node, cudaLaunchAttributeClusterDimension, &value);
    printf("  node: %d, %u %u %u\n", status, value.clusterDim.x, value.clusterDim.y, value.clusterDim.z);
}

cudaError_t reshape(cudaGraphNode_t node, dim3 cluster) {
    cudaLaunchAttributeValue value = {};
    value.clusterDim = {cluster.x, cluster.y, cluster.z};
    return cudaGraphKernelNodeSetAttribute(node, cudaLaunchAttributeClusterDimension, &value);
}

void graphs() {
    cudaStream_t stream;
    cudaGraph_t graph, built;
    cudaGraphNode_t node;
    size_t count = 1;
    cudaStreamCreate(&stream);
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    Config config(8, 1, 4);
    config.stream = stream;
    SHOW(launch(config, plain, out));
    cudaStreamEndCapture(stream, &graph);
    cudaGraphGetNodes(graph, &node, &count);
    shape_of(node);
    TRY(run(graph));
    for (dim3 cluster : {dim3(3), dim3(16), dim3(2, 0, 1), dim3(0, 0, 0), dim3(2)}) {
        SHOW(reshape(node, cluster));
        shape_of(node);
        TRY(run(graph));
    }
    void *arguments[] = {&out};
    cudaKernelNodeParams parameters = {(void *)plain, 6, 1, 0, arguments};
    SHOW(cudaGraphKernelNodeSetParams(node, &parameters));
    TRY(run(graph));
    parameters.gridDim = 5;
    SHOW(cudaGraphKernelNodeSetParams(node, &parameters));
    TRY(run(graph));
    for (auto kernel : {fixed, unsized}) {
        parameters = {(void *)kernel, dim3(4, 2), 1, 0, arguments};
        cudaGraphCreate(&built, 0);
        cudaError_t status = cudaGraphAddKernelNode(&node, built, nullptr, 0, &parameters);
        SHOW(status);
        if (status) continue;
        shape_of(node);
        TRY(run(built));
        SHOW(reshape(node, 4));
        TRY(run(built));
    }
}

int main() {
    int has_clusters;
    cudaDeviceGetAttribute(&has_clusters, cudaDevAttrClusterLaunch, 0);
    printf("cudaDevAttrClusterLaunch: %d\n", has_clusters);
    out = numbers(4);
    attributes("plain", plain), attributes("fixed", fixed), attributes("wide", wide);
    attributes("unsized", unsized), attributes("bounded", bounded);
    TRY(LAUNCH(plain<<<4, 1>>>(out)));
    TRY(launch(Config(4, 1, 1), plain, out));
    TRY(launch(Config(dim3(4, 2, 6), 1024, dim3(2, 2, 2)), plain, out));
    TRY(launch(Config(dim3(1, 1, 7), 1, dim3(1, 1, 7)), plain, out));
    TRY(launch(Config(9, 1, 9), plain, out));
    TRY(launch(Config(0, 1, 2), plain, out));
    TRY(launch(Config(3, 2048, 2), plain, out));
    TRY(LAUNCH(fixed<<<dim3(4, 2), 1>>>(out)));
    TRY(LAUNCH(fixed<<<4, 1>>>(out)));
    TRY(launch(Config(dim3(4, 2), 1, dim3(2, 2)), fixed, out));
    TRY(launch(Config(dim3(4, 2), 1, 4), fixed, out));
    TRY(LAUNCH(wide<<<16, 1>>>(out)));
    SHOW(cudaFuncSetAttribute(wide, cudaFuncAttributeNonPortableClusterSizeAllowed, 1));
    TRY(LAUNCH(wide<<<16, 1>>>(out)));
    TRY(LAUNCH(unsized<<<4, 1>>>(out)));
    TRY(launch(Config(4, 1, 2), unsized, out));
    TRY(launch(Config(8, 1, 4), bounded, out));
    TRY(launch(Config(8, 1, 8), bounded, out));
    SHOW(cudaFuncSetAttribute(fixed, cudaFuncAttributeRequiredClusterWidth, 4));
    SHOW(cudaFuncSetAttribute(changed, cudaFuncAttributeClusterDimMustBeSet, 1));
    SHOW(cudaFuncSetAttribute(changed, cudaFuncAttributeNonPortableClusterSizeAllowed, 1));
    TRY(launch(Config(11, 1, 11), changed, out));
    TRY(launch(Config(17, 1, 17), changed, out));
    SHOW(cudaFuncSetAttribute(changed, cudaFuncAttributeRequiredClusterWidth, 2));
    TRY(LAUNCH(changed<<<4, 1>>>(out)));
    SHOW(cudaFuncSetAttribute(changed, cudaFuncAttributeRequiredClusterHeight, 1));
    SHOW(cudaFuncSetAttribute(changed, cudaFuncAttributeRequiredClusterDepth, 1));
    TRY(LAUNCH(changed<<<4, 1>>>(out)));
    attributes("changed", changed);
    TRY(cooperative(8, 4));
    TRY(cooperative(264, 2));
    TRY(cooperative(264, 8));
    TRY(preferring(2, 2));
    TRY(preferring(2, 4));
    TRY(preferring(2, 3));
    graphs();
    return 0;
}
