// Copies, memsets, symbols and batches.
// environment: FAKECUDA_DEVICE=h100
#include "show.cuh"

__device__ int table[4];
__constant__ int constant[4];
char *device, *other, *pinned, host[4096];
cudaStream_t stream;

cudaError_t batch(void *to, void *from, size_t size, cudaMemcpyAttributes attributes, cudaStream_t in = stream) {
    size_t first = 0;
    cudaError_t status = cudaMemcpyBatchAsync(&to, (const void *const *)&from, &size, 1, &attributes, &first, 1, in);
    cudaDeviceSynchronize();
    return status;
}

cudaError_t batch_of_three(std::initializer_list<size_t> starts) {
    void *to[] = {device, device + 4, device + 8};
    const void *from[] = {other, other + 4, other + 8};
    size_t sizes[] = {4, 4, 4};
    cudaMemcpyAttributes attributes[4] = {};
    for (auto &each : attributes) each.srcAccessOrder = cudaMemcpySrcAccessOrderStream;
    return cudaMemcpyBatchAsync(to, from, sizes, 3, attributes, (size_t *)starts.begin(), starts.size(), stream);
}

int main() {
    void *p;
    size_t size;
    const size_t far = 1ul << 31;
    cudaMalloc(&device, 4096), cudaMalloc(&other, 4096), cudaMallocHost(&pinned, 4096), cudaStreamCreate(&stream);
    SHOW(cudaMemcpy(device, device, 16, D2D));
    SHOW(cudaMemcpy(device, host, ~0ul, H2D));
    SHOW(cudaMemcpy(nullptr, host, 4, H2H));
    SHOW(cudaMemcpy(host, nullptr, 4, ANY));
    SHOW(cudaMemcpyAsync(nullptr, nullptr, 0, (cudaMemcpyKind)9, stream));
    SHOW(cudaMemcpy2D(nullptr, 0, nullptr, 0, 0, 0, (cudaMemcpyKind)9));
    SHOW(cudaMemcpy2D(nullptr, 8, nullptr, 8, 16, 0, H2D));
    SHOW(cudaMemcpy2D(nullptr, 16, host, 16, 16, 2, H2D));
    SHOW(cudaMemcpy2D(device, 0, host, 0, 16, 2, H2D));
    SHOW(cudaMemcpy2D(device, 8, host, 8, 16, 2, (cudaMemcpyKind)9));
    SHOW(cudaMemcpy2D(device, 8, host, 8, 0, 2, (cudaMemcpyKind)9));
    SHOW(cudaMemcpy2D(device, 17, other + 1, 19, 16, 5, D2D));
    SHOW(cudaMemcpy2D(device, 2040, host, 16, 16, 3, H2D));
    SHOW(cudaMemcpy2D(device, 2041, host, 16, 16, 3, H2D));
    SHOW(cudaMemcpy2D(device, far, host, 16, 16, 2, H2D));
    SHOW(cudaMemcpy2D(device, far, host, far, 16, 1, H2D));
    SHOW(cudaMemcpy2D(device, ~0ul, other, ~0ul, 16, 1, D2D));
    SHOW(cudaMemcpy2DAsync(device, 8, host, 16, 16, 2, H2D, stream));
    SHOW(cudaMemcpy2DAsync(device, 8, host, 8, 16, 1, H2D, stream));
    char *vast;
    cudaMalloc(&vast, far + 4096);
    SHOW(cudaMemcpy2D(vast, far - 1, host, 16, 16, 2, H2D));
    SHOW(cudaMemcpy2D(vast, far, host, 16, 16, 2, H2D));
    SHOW(cudaMemcpy2D(device, 16, vast, far, 16, 2, D2D));
    SHOW(cudaMemset2D(vast, far, 0, 16, 2));
    cudaFree(vast);
    SHOW(cudaMemcpyPeer(nullptr, 0, nullptr, 0, 0));
    SHOW(cudaMemcpyPeer(nullptr, 7, nullptr, 0, 0));
    SHOW(cudaMemcpyPeer(nullptr, 0, other, 0, 4));
    SHOW(cudaMemcpyPeer(nullptr, 7, other, 0, 4));
    SHOW(cudaMemcpyPeer(host, 0, other, 0, 4));
    SHOW(cudaMemcpyPeer(device, 0, host, 0, 4));
    SHOW(cudaMemcpyPeer(pinned, 0, other, 0, 4));
    SHOW(cudaMemcpyPeer(device, -1, other, 0, 4));
    SHOW(cudaMemcpyPeer(device, 0, other, 0, 4097));
    SHOW(cudaMemcpyPeerAsync(device, 0, other, 0, 4, stream));
    SHOW(cudaMemcpyPeerAsync(device, 0, other, 7, 4, stream));

    cudaMemcpy3DParms box = {};
    SHOW(cudaMemcpy3DAsync(nullptr, stream));
    SHOW(box.kind = (cudaMemcpyKind)9, cudaMemcpy3D(&box));
    SHOW(box.kind = D2D, box.extent = {16, 2, 2}, cudaMemcpy3D(&box));
    box.srcPtr = {other, 16, 16, 2}, box.dstPtr = {device, 16, 0, 2};
    SHOW(cudaMemcpy3D(&box));
    SHOW(box.dstPos.z = 126, cudaMemcpy3D(&box));
    SHOW(box.dstPos.z = 127, cudaMemcpy3D(&box));
    SHOW(box.dstPos.z = 0, box.dstPtr.ysize = 0, cudaMemcpy3D(&box));
    SHOW(box.extent = {16, 1, 2}, cudaMemcpy3D(&box));
    SHOW(box.extent = {16, 2, 1}, box.dstPos.z = 1, cudaMemcpy3D(&box));
    SHOW(box.dstPos.z = 0, box.dstPtr = {host, 16, 16, 2}, cudaMemcpy3D(&box));
    SHOW(box.kind = D2H, cudaMemcpy3DAsync(&box, stream));
    cudaMemcpy3DPeerParms peer = {};
    SHOW(cudaMemcpy3DPeer(nullptr));
    SHOW(cudaMemcpy3DPeer(&peer));
    SHOW(peer.srcDevice = 7, cudaMemcpy3DPeer(&peer));
    peer.srcPtr = {other, 16, 16, 2}, peer.dstPtr = {device, 16, 16, 2}, peer.extent = {16, 2, 2};
    SHOW(cudaMemcpy3DPeer(&peer));
    SHOW(peer.srcDevice = 0, cudaMemcpy3DPeerAsync(&peer, stream));
    SHOW(peer.extent.width = 17, cudaMemcpy3DPeer(&peer));

    SHOW(cudaMemset(device + 4096, 0, 0));
    SHOW(cudaMemsetAsync(host, 0, 4, stream));
    SHOW(cudaMemset2D(nullptr, 0, 0, 0, 2));
    SHOW(cudaMemset2D(nullptr, 16, 0, 16, 2));
    SHOW(cudaMemset2D(device, 0, 0, 16, 2));
    SHOW(cudaMemset2D(device + 1, 17, 0, 3, 3));
    SHOW(cudaMemset2D(device, 2040, 0, 16, 3));
    SHOW(cudaMemset2D(device, 2041, 0, 16, 3));
    SHOW(cudaMemset2D(pinned, 32, 0, 16, 2));
    SHOW(cudaMemset2D(host, 32, 0, 16, 2));
    SHOW(cudaMemset3D({nullptr, 0, 0, 0}, 0, {0, 1, 1}));
    SHOW(cudaMemset3D({device, 16, 16, 2}, 0, {17, 3, 0}));
    SHOW(cudaMemset3D({device, 16, 16, 0}, 0, {16, 2, 1}));
    SHOW(cudaMemset3D({device, 16, 16, 0}, 0, {16, 2, 2}));
    SHOW(cudaMemset3D({device, 16, 16, 0}, 0, {16, 1, 2}));
    SHOW(cudaMemset3D({device, 16, 16, 2}, 0, {17, 1, 2}));
    SHOW(cudaMemset3D({device, 16, 4, 2}, 0, {16, 2, 2}));
    SHOW(cudaMemset3D({device, 16, 0, 2}, 0, {8, 2, 128}));
    SHOW(cudaMemset3D({device, 16, 16, 2}, 0, {16, 2, 129}));

    SHOW(cudaMemcpyToSymbol(table, nullptr, 4));
    SHOW(cudaMemcpyToSymbol(table, host, 17));
    SHOW(cudaMemcpyToSymbol(table, host, 0, 99));
    SHOW(cudaMemcpyToSymbol(table, host, 0, 0, D2H));
    SHOW(cudaMemcpyToSymbol(table, host, 4, ~0ul));
    SHOW(cudaMemcpyToSymbol(table, host, 17, 0, D2H));
    SHOW(cudaMemcpyToSymbol(table, host, 4, 0, D2D));
    SHOW(cudaMemcpyToSymbol(table, device, 4, 0, H2D));
    SHOW(cudaMemcpyToSymbolAsync(constant, device, 16, 0, D2D, stream));
    SHOW(cudaMemcpyFromSymbol(nullptr, table, 4));
    SHOW(cudaMemcpyFromSymbol(host, table, 0, 0, H2D));
    SHOW(cudaMemcpyFromSymbol(host, table, 4, 0, D2D));
    SHOW(cudaMemcpyFromSymbolAsync(host, constant, 4, 13, D2H, stream));
    SHOW(cudaGetSymbolAddress(&p, (const void *)nullptr));
    SHOW(cudaGetSymbolSize(&size, (const void *)nullptr));
    SHOW(cudaGetSymbolAddress(&p, constant), cudaMemset(p, 0, 16));
    SHOW(cudaMemset(p, 0, 17));
    SHOW(cudaMemcpy(table, host, 4, H2D));

    const auto in_order = cudaMemcpySrcAccessOrderStream;
    for (char *to : {host, pinned, device})
        ROW("a batch from pageable, pinned and device memory, by order", for (char *from : {host, pinned, other})
            for (int order = 0; order < 5; ++order) CODE(batch(to, from + 64, 4, {(cudaMemcpySrcAccessOrder)order})));
    ROW("flags of a batch", for (unsigned i = 0; i < 4; ++i) CODE(batch(device, other, 4, {in_order, {}, {}, i})));
    ROW("location hints", for (char *from : {host, other}) for (int type = 0; type < 6; ++type) for (int id : {0, 99})
        CODE(batch(device, from, 4, {in_order, {(cudaMemLocationType)type, id}})));
    SHOW(batch(device, other, 0, {in_order}));
    SHOW(batch(nullptr, nullptr, 0, {in_order}));
    SHOW(batch(nullptr, other, 4, {in_order}));
    SHOW(batch(device, other, 4097, {in_order}));
    SHOW(batch(device, other, 4, {in_order}, cudaStreamLegacy));
    SHOW(batch(device, other, 4, {in_order}, cudaStreamPerThread));
    SHOW(batch_of_three({}));
    SHOW(batch_of_three({0, 1, 2}));
    SHOW(batch_of_three({0, 2, 1}));
    SHOW(batch_of_three({0, 0}));
    SHOW(batch_of_three({0, 3}));
    SHOW(batch_of_three({0, 4}));
    SHOW(batch_of_three({0, 1, 2, 2}));
    SHOW(cudaMemcpyBatchAsync(nullptr, nullptr, nullptr, 0, (cudaMemcpyAttributes *)nullptr, nullptr, 0, stream));
    cudaMemcpy3DBatchOp good = {}, copy;
    good.src.type = good.dst.type = cudaMemcpyOperandTypePointer;
    good.src.op.ptr.ptr = other, good.dst.op.ptr.ptr = device, good.extent = {16, 2, 2}, good.srcAccessOrder = in_order;
    auto boxes = [&] { auto status = cudaMemcpy3DBatchAsync(1, &copy, 0, stream); copy = good; return status; };
    copy = good;
    SHOW(boxes());
    SHOW(cudaMemcpy3DBatchAsync(0, &copy, 0, stream));
    SHOW(cudaMemcpy3DBatchAsync(1, nullptr, 0, stream));
    SHOW(cudaMemcpy3DBatchAsync(1, &copy, 1, stream));
    SHOW(cudaMemcpy3DBatchAsync(1, &copy, 0, 0));
    SHOW(copy.extent.depth = 0, boxes());
    SHOW(copy.extent.width = 0, boxes());
    SHOW(copy.src.op.ptr.rowLength = 15, boxes());
    SHOW(copy.src.op.ptr.layerHeight = 1, boxes());
    SHOW(copy.src.op.ptr.ptr = nullptr, boxes());
    SHOW(copy.src.type = (cudaMemcpy3DOperandType)0, boxes());
    SHOW(copy.srcAccessOrder = cudaMemcpySrcAccessOrderInvalid, boxes());
    SHOW(copy.flags = 1, boxes());
    SHOW(copy.flags = 2, boxes());
    SHOW(cudaDeviceSynchronize());
    SHOW(cudaMemset(device, 0, ~0ul));
    SHOW(cudaDeviceSynchronize());
}
