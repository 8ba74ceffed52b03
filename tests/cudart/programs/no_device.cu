// A process from which every device is hidden.
// environment: CUDA_VISIBLE_DEVICES=
#include "show.cuh"

__global__ void kernel() {}

int main() {
    int number = 7;
    void *p;
    cudaGraph_t graph;
    cudaPointerAttributes attributes;
    cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
    VALUE(cudaPeekAtLastError());
    VALUE(cudaGetLastError());
    SHOW(cudaGetDeviceCount(&number));
    VALUE(number);
    VALUE(cudaGetLastError());
    VALUE(cudaPeekAtLastError());
    SHOW(cudaDriverGetVersion(&number));
    SHOW(cudaRuntimeGetVersion(&number));
    puts(cudaGetErrorString(cudaErrorNoDevice));
    VALUE(cudaCreateChannelDesc(8, 0, 0, 0, cudaChannelFormatKindSigned).x);
    SHOW(cudaGetDevice(&number));
    SHOW(cudaSetDevice(0));
    SHOW(cudaMalloc(&p, 4));
    SHOW(cudaMalloc(nullptr, 4));
    SHOW(cudaMallocHost(&p, 4));
    SHOW(cudaFree(nullptr));
    SHOW(cudaFreeArray(nullptr));
    SHOW(cudaMemcpy(&p, &graph, 4, H2H));
    SHOW(cudaPointerGetAttributes(&attributes, &p));
    SHOW(cudaEventDestroy(nullptr));
    SHOW(cudaDestroyTextureObject(0));
    SHOW(cudaGraphCreate(&graph, 0));
    SHOW(cudaThreadExchangeStreamCaptureMode(&mode));
    SHOW(cudaIpcCloseMemHandle(nullptr));
    SHOW(LAUNCH(kernel<<<1, 1>>>()));
    SHOW(cudaDeviceReset());
    SHOW(cudaDeviceSynchronize());
}
