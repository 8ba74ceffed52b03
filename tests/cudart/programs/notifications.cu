// Notifications, remote writes, and the asynchronous forms of copies.
#include "show.cuh"

int main() {
    static char host[256];
    char *device, *pinned;
    cudaStream_t stream;
    cudaArray_t array;
    cudaChannelFormatDesc byte = cudaCreateChannelDesc<char>();
    cudaAsyncCallbackHandle_t handle;
    cudaAsyncCallback callback = [](cudaAsyncNotificationInfo_t *, void *, cudaAsyncCallbackHandle_t) {};
    cudaMalloc(&device, 256), cudaMallocHost(&pinned, 256), cudaStreamCreate(&stream), cudaMallocArray(&array, &byte, 16, 4);
    SHOW(cudaDeviceRegisterAsyncNotification(99, callback, nullptr, &handle));
    SHOW(cudaDeviceRegisterAsyncNotification(0, nullptr, nullptr, &handle));
    SHOW(cudaDeviceRegisterAsyncNotification(0, callback, nullptr, &handle));
    SHOW(cudaDeviceUnregisterAsyncNotification(99, handle));
    SHOW(cudaDeviceUnregisterAsyncNotification(0, handle));
    SHOW(cudaDeviceUnregisterAsyncNotification(0, nullptr));
    ROW("flushing remote writes", for (int target : {0, 1}) for (int scope : {0, 100, 200})
        CODE(cudaDeviceFlushGPUDirectRDMAWrites((cudaFlushGPUDirectRDMAWritesTarget)target, (cudaFlushGPUDirectRDMAWritesScope)scope)));
    for (char *other : {host, pinned, device}) {
        ROW("rows to an array, by kind", for (int i = 0; i < 6; ++i)
            CODE(cudaMemcpy2DToArrayAsync(array, 0, 0, other, 16, 16, 4, (cudaMemcpyKind)i, stream)));
        ROW("rows from it", for (int i = 0; i < 6; ++i)
            CODE(cudaMemcpy2DFromArrayAsync(other, 16, array, 0, 0, 16, 4, (cudaMemcpyKind)i, stream)));
        ROW("a run to it", for (int i = 0; i < 6; ++i) CODE(cudaMemcpyToArrayAsync(array, 0, 0, other, 64, (cudaMemcpyKind)i, stream)));
        ROW("a run from it", for (int i = 0; i < 6; ++i) CODE(cudaMemcpyFromArrayAsync(other, array, 0, 0, 64, (cudaMemcpyKind)i, stream)));
        SHOW(cudaMemset3DAsync({other, 16, 16, 2}, 0, {16, 2, 2}, stream));
        cudaMemLocation gpu = {cudaMemLocationTypeDevice, 0};
        int value;
        SHOW(cudaMemPrefetchAsync(other, 4, gpu, 0, stream));
        SHOW(cudaMemAdvise(other, 4, cudaMemAdviseSetReadMostly, gpu));
        SHOW(cudaMemRangeGetAttribute(&value, 4, cudaMemRangeAttributeReadMostly, other, 4));
        SHOW(cudaStreamAttachMemAsync(stream, other, 0, cudaMemAttachGlobal));
    }
    SHOW(cudaDeviceSynchronize());
}
