// Stream-ordered pools: their properties, counters and access, and what a reset leaves of them.
#include "show.cuh"
#include "graph_tools.cuh"

cudaMemPool_t pool, chosen;
cudaMemPoolProps properties;

void show_counters(const char *when) {
    printf("%s:", when);
    for (int attribute = cudaMemPoolAttrReservedMemCurrent; attribute <= cudaMemPoolAttrUsedMemHigh; ++attribute)
        cudaMemPoolGetAttribute(pool, (cudaMemPoolAttr)attribute, &count), printf(" %zu", count);
    printf("\n");
}

void creation() {
#define CREATE(...) properties = request().poolProps, SHOW(__VA_ARGS__, cudaMemPoolCreate(&pool, &properties))
    CREATE(properties.location.id = 99);
    CREATE(properties.location.id = -1);
    CREATE(properties.location.type = cudaMemLocationTypeInvalid);
    CREATE(properties.location.type = cudaMemLocationTypeHostNumaCurrent);
    for (int type : {1, 2, 4, 16}) CREATE(properties.handleTypes = (cudaMemAllocationHandleType)type);
    CREATE(properties.win32SecurityAttributes = host);
    CREATE(properties.usage = 1);
    CREATE(properties.reserved[0] = 1);
    CREATE(properties.maxSize = 1ull << 60);
    CREATE(properties.maxSize = 1);
    for (size_t size : {2, 30, 1}) SHOW(cudaMallocFromPoolAsync(&p, size * MiB, pool, stream));
    SHOW(cudaMemPoolCreate(&pool, nullptr));
    SHOW(cudaMemPoolDestroy(nullptr));
    SHOW(cudaMemPoolTrimTo(nullptr, 0));
    SHOW(cudaMallocFromPoolAsync(&p, 4, nullptr, stream));
    SHOW(cudaMallocAsync(nullptr, 4, stream));
    SHOW(cudaDeviceGetDefaultMemPool(&chosen, 99));
    SHOW(cudaDeviceGetMemPool(&chosen, 99));
    SHOW(cudaDeviceSetMemPool(99, pool));
    SHOW(cudaDeviceSetMemPool(0, nullptr));
    cudaMemLocation location = {cudaMemLocationTypeDevice, 0}, absent = {cudaMemLocationTypeDevice, 99};
    SHOW(cudaMemGetDefaultMemPool(&chosen, &location, cudaMemAllocationTypeInvalid));
    SHOW(cudaMemGetDefaultMemPool(&chosen, &absent, cudaMemAllocationTypePinned));
    SHOW(cudaMemGetMemPool(&chosen, &absent, cudaMemAllocationTypePinned));
    SHOW(cudaMemSetMemPool(&absent, cudaMemAllocationTypePinned, pool));
    SHOW(cudaMemSetMemPool(&location, cudaMemAllocationTypePinned, pool));
    cudaDeviceGetMemPool(&chosen, 0), VALUE(chosen == pool), cudaMemPoolDestroy(pool);
    cudaDeviceGetMemPool(&chosen, 0), cudaDeviceGetDefaultMemPool(&pool, 0), VALUE(chosen == pool);
}

void attributes_and_access() {
    int flag = 5;
    cudaMemAccessFlags flags;
    cudaMemAccessDesc access;
    properties = request().poolProps, cudaMemPoolCreate(&pool, &properties);
    SHOW(cudaMemPoolSetAttribute(pool, cudaMemPoolReuseAllowOpportunistic, &flag));
    cudaMemPoolGetAttribute(pool, cudaMemPoolReuseAllowOpportunistic, &flag), VALUE(flag);
    SHOW(cudaMemPoolGetAttribute(pool, (cudaMemPoolAttr)0, &count));
    SHOW(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemHigh, nullptr));
    SHOW(cudaMemPoolSetAttribute(pool, (cudaMemPoolAttr)99, &count));
#define ACCESS(...) SHOW(access = {__VA_ARGS__}, cudaMemPoolSetAccess(pool, &access, 1))
    ACCESS({cudaMemLocationTypeDevice, 0}, cudaMemAccessFlagsProtReadWrite);
    ACCESS({cudaMemLocationTypeDevice, 0}, cudaMemAccessFlagsProtRead);
    ACCESS({cudaMemLocationTypeDevice, 0}, (cudaMemAccessFlags)2);
    ACCESS({cudaMemLocationTypeDevice, 99}, cudaMemAccessFlagsProtReadWrite);
    SHOW(cudaMemPoolGetAccess(&flags, pool, &access.location));
    ACCESS({cudaMemLocationTypeInvalid, 0}, cudaMemAccessFlagsProtReadWrite);
    SHOW(cudaMemPoolGetAccess(&flags, pool, &access.location));
    ACCESS({cudaMemLocationTypeHost, 0}, cudaMemAccessFlagsProtReadWrite);
    SHOW(cudaMemPoolGetAccess(&flags, pool, &access.location));
    SHOW(cudaMemPoolSetAccess(pool, nullptr, 0));
    SHOW(cudaMemPoolSetAccess(pool, &access, 0));
}

void counters() {
    void *blocks[3];
    properties = request().poolProps, cudaMemPoolCreate(&pool, &properties), show_counters("new");
    for (auto &block : blocks) cudaMallocFromPoolAsync(&block, 20 * MiB + 1, pool, stream), show_counters("allocated");
    cudaFreeAsync(blocks[2], stream), show_counters("freed"), cudaMemPoolTrimTo(pool, 0),
        show_counters("trimmed early");
    cudaMallocFromPoolAsync(&p, 20 * MiB + 1, pool, stream), VALUE(p == blocks[2]), show_counters("again");
    SHOW(cudaFreeAsync((char *)p + 512, stream));
    SHOW(cudaFreeAsync(p, stream));
    SHOW(cudaFreeAsync(p, stream));
    cudaFreeAsync(blocks[1], stream), cudaStreamSynchronize(stream), show_counters("waited");
    cudaMemPoolSetAttribute(pool, cudaMemPoolAttrUsedMemHigh, &(count = 0)), show_counters("set while in use");
    cudaFree(blocks[0]), show_counters("cudaFree"), cudaDeviceSynchronize(), show_counters("waited");
    cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &(count = 40 * MiB));
    cudaMallocFromPoolAsync(&p, 200 * MiB, pool, stream), cudaFreeAsync(p, stream), cudaDeviceSynchronize();
    show_counters("threshold"), cudaMemPoolTrimTo(pool, 1), show_counters("keep 1"), cudaMemPoolTrimTo(pool, 0);
    cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReservedMemHigh, &(count = 0)), show_counters("reset");
    cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &(count = ~0ull));
    size_t available;
    cudaMemGetInfo(&available, &count), available = available / 3 * 2;
    cudaMallocFromPoolAsync(&p, 4, pool, stream), cudaStreamSynchronize(stream), cudaFree(p), show_counters("kept");
    SHOW(cudaMallocFromPoolAsync(&p, available, pool, stream));
    SHOW(cudaFreeAsync(p, stream), cudaDeviceSynchronize(), cudaMalloc(&p, available));
    cudaFree(p), cudaMemPoolDestroy(pool);
    SHOW(cudaFreeAsync(pinned, stream));
}

// A host function holds the stream up until the free has returned, or for a second.
void free_does_not_wait() {
    static volatile int has_returned;
    for (bool of_graph : {false, true}) {
        if (of_graph) allocation_in(graph = fresh(), p), run(graph);
        else cudaMallocAsync(&p, 4, stream);
        has_returned = 0;
        cudaLaunchHostFunc(stream,
            [](void *) { for (int i = 0; i < 1000 && !has_returned; ++i) usleep(1000); host[0] = has_returned; },
            nullptr);
        cudaFree(p), has_returned = 1, cudaDeviceSynchronize(), VALUE(host[0]);
    }
}

void reset() {
    properties = request().poolProps, cudaMemPoolCreate(&pool, &properties),
        cudaMallocFromPoolAsync(&p, 4, pool, stream);
    cudaMemsetAsync(p, 1, 4, stream), allocation_in(graph = fresh(), q), run(graph), cudaDeviceReset();
    show_counters("after a reset"), VALUE(fetch((int *)p));
    add<<<1, 1>>>((int *)p, 1), VALUE(fetch((int *)p));
    SHOW(cudaFreeAsync(p, 0));
    SHOW(cudaFree(q));
}

int main() { return run_parts({creation, attributes_and_access, counters, free_does_not_wait, reset}); }
