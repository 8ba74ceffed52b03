// nvcc: -lcuda
// Memory, pools and events that two processes share. They take turns, so their lines come in one order.
#include "show.cuh"

constexpr size_t PAGE = 2 << 20;
constexpr auto DESCRIPTOR = CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR;
constexpr unsigned LAZY = CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS;
constexpr unsigned SHARED_EVENT = CU_EVENT_INTERPROCESS | CU_EVENT_DISABLE_TIMING;
struct Handles {
    CUipcMemHandle memory, freed;
    CUipcEventHandle event, destroyed;
    CUmemPoolPtrExportData first, second, foreign;
} given;
int files[2], channel;  // of physical memory and of a pool
const CUmemAccessDesc READ_WRITE = {{CU_MEM_LOCATION_TYPE_DEVICE, 0}, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};

void exchange(bool sends) {
    alignas(cmsghdr) char control[CMSG_SPACE(sizeof files)] = {};
    iovec data = {&given, sizeof given};
    msghdr message = {nullptr, 0, &data, 1, control, sizeof control, 0};
    cmsghdr *rights = CMSG_FIRSTHDR(&message);
    *rights = {CMSG_LEN(sizeof files), SOL_SOCKET, SCM_RIGHTS};
    memcpy(CMSG_DATA(rights), files, sizeof files);
    sends ? sendmsg(channel, &message, 0) : recvmsg(channel, &message, MSG_WAITALL);
    memcpy(files, CMSG_DATA(rights), sizeof files);
}

void take_turns() {
    char token = 0;
    write(channel, &token, 1), read(channel, &token, 1);
}

CUdeviceptr mapped(CUmemGenericAllocationHandle memory, size_t size) {
    CUdeviceptr address;
    cuMemAddressReserve(&address, size, 0, 0, 0);
    SHOW(cuMemMap(address, size, 0, memory, 0));
    cuMemSetAccess(address, size, &READ_WRITE, 1);
    return address;
}

void owner() {
    CUdeviceptr plain, freed, pooled[3], opened;
    CUevent event, destroyed, other;
    CUipcMemHandle handle;
    CUipcEventHandle event_handle;
    void *host;
    int file;
    cuMemAlloc(&plain, 4096), cuMemAlloc(&freed, 2 * PAGE), cuMemAllocHost(&host, 64), cuMemsetD32(plain, 7, 1024);
    SHOW(cuIpcGetMemHandle(&given.memory, plain));
    SHOW(cuIpcGetMemHandle(&handle, plain + 8));
    SHOW(cuIpcGetMemHandle(&handle, 0));
    SHOW(cuIpcGetMemHandle(nullptr, plain));
    SHOW(cuIpcGetMemHandle(&handle, (CUdeviceptr)host));
    SHOW(cuIpcOpenMemHandle(&opened, given.memory, LAZY));
    SHOW(cuIpcCloseMemHandle(plain));
    cuIpcGetMemHandle(&given.freed, freed), cuMemFree(freed);
    SHOW(cuIpcGetMemHandle(&handle, freed));
    SHOW(cuEventCreate(&other, CU_EVENT_INTERPROCESS));
    cuEventCreate(&event, SHARED_EVENT), cuEventCreate(&destroyed, SHARED_EVENT), cuEventCreate(&other, 2);
    SHOW(cuIpcGetEventHandle(&event_handle, other));
    SHOW(cuIpcGetEventHandle(&given.event, event));
    SHOW(cuIpcOpenEventHandle(&other, given.event));
    cuIpcGetEventHandle(&given.destroyed, destroyed), cuEventDestroy(destroyed), cuEventRecord(event, 0);

    CUmemAllocationProp properties = {CU_MEM_ALLOCATION_TYPE_PINNED, CU_MEM_HANDLE_TYPE_NONE, READ_WRITE.location};
    CUmemGenericAllocationHandle own, shared, again;
    cuMemCreate(&own, PAGE, &properties, 0);
    properties.requestedHandleTypes = DESCRIPTOR;
    cuMemCreate(&shared, 2 * PAGE, &properties, 0);
    SHOW(cuMemExportToShareableHandle(&file, own, DESCRIPTOR, 0));
    SHOW(cuMemExportToShareableHandle(&file, shared, DESCRIPTOR, 1));
    SHOW(cuMemExportToShareableHandle(nullptr, shared, DESCRIPTOR, 0));
    ROW("types", for (int n : {0, 2, 4, 3}) CODE(cuMemExportToShareableHandle(&file, shared, (CUmemAllocationHandleType)n, 0)));
    SHOW(cuMemExportToShareableHandle(&files[0], shared, DESCRIPTOR, 0));
    SHOW(cuMemImportFromShareableHandle(&again, (void *)(size_t)files[0], DESCRIPTOR));
    VALUE(again == shared);
    SHOW(cuMemRelease(again));
    CUdeviceptr address = mapped(shared, 2 * PAGE);
    cuMemsetD32(address + PAGE, 8, 16);
    SHOW(cuIpcGetMemHandle(&handle, address));

    CUmemPoolProps pool_properties = {CU_MEM_ALLOCATION_TYPE_PINNED, DESCRIPTOR, READ_WRITE.location};
    CUmemoryPool pool, second_pool, default_pool, same_pool;
    CUmemPoolPtrExportData data;
    cuMemPoolCreate(&pool, &pool_properties), cuMemPoolCreate(&second_pool, &pool_properties);
    cuDeviceGetDefaultMemPool(&default_pool, 0);
    cuMemAllocFromPoolAsync(&pooled[0], 1000, pool, 0), cuMemAllocAsync(&opened, 64, 0);
    cuMemAllocFromPoolAsync(&pooled[2], 1000, second_pool, 0);
    SHOW(cuMemPoolExportPointer(&data, pooled[0]));
    SHOW(cuMemPoolExportToShareableHandle(&file, default_pool, DESCRIPTOR, 0));
    SHOW(cuMemPoolExportToShareableHandle(&file, pool, DESCRIPTOR, 1));
    ROW("types", for (int n : {0, 2, 4, 3}) CODE(cuMemPoolExportToShareableHandle(&file, pool, (CUmemAllocationHandleType)n, 0)));
    SHOW(cuMemPoolExportToShareableHandle(&files[1], pool, DESCRIPTOR, 0));
    cuMemPoolExportToShareableHandle(&file, second_pool, DESCRIPTOR, 0);
    cuMemAllocFromPoolAsync(&pooled[1], 20 * PAGE, pool, 0);
    cuMemsetD32(pooled[0], 9, 250), cuMemsetD32(pooled[1], 10, 5 * PAGE), cuCtxSynchronize();
    SHOW(cuMemPoolExportPointer(&given.first, pooled[0]));
    SHOW(cuMemPoolExportPointer(&given.second, pooled[1]));
    SHOW(cuMemPoolExportPointer(&given.foreign, pooled[2]));
    SHOW(cuMemPoolExportPointer(&data, pooled[0] + 8));
    SHOW(cuMemPoolExportPointer(&data, plain));
    SHOW(cuMemPoolExportPointer(&data, opened));
    SHOW(cuIpcGetMemHandle(&handle, pooled[0]));
    SHOW(cuMemPoolImportPointer(&opened, pool, &given.first));
    exchange(true), take_turns();
    VALUE(fetch(plain)), VALUE(fetch(address + PAGE)), VALUE(fetch(pooled[0]));
    SHOW(cuMemPoolImportFromShareableHandle(&same_pool, (void *)(size_t)files[1], DESCRIPTOR, 0));
    VALUE(same_pool == pool);
    SHOW(cuMemUnmap(address, 2 * PAGE));
    SHOW(cuMemRelease(shared));
    close(files[0]), take_turns();
}

void borrower() {
    CUdeviceptr opened, again, base;
    CUevent event, other;
    CUipcMemHandle junk = {}, handle;
    CUipcEventHandle junk_event = {}, event_handle;
    size_t size;
    float time;
    char token;
    int file;
    exchange(false), read(channel, &token, 1);
    ROW("flags", for (unsigned n : {2, 3}) CODE(cuIpcOpenMemHandle(&opened, given.memory, n)));
    SHOW(cuIpcOpenMemHandle(&opened, junk, LAZY));
    SHOW(cuIpcOpenMemHandle(&opened, given.freed, LAZY));
    SHOW(cuIpcOpenMemHandle(nullptr, given.memory, LAZY));
    SHOW(cuIpcOpenMemHandle(&opened, given.memory, LAZY));
    SHOW(cuIpcOpenMemHandle(&again, given.memory, LAZY));
    cuMemGetAddressRange(&base, &size, opened);
    VALUE(again == opened), VALUE(fetch(opened)), VALUE(size);
    cuMemsetD32(opened, 17, 1), cuCtxSynchronize();
    SHOW(cuIpcGetMemHandle(&handle, opened));
    SHOW(cuIpcCloseMemHandle(opened + 8));
    ROW("close", for (int n = 0; n < 3; n++) CODE(cuIpcCloseMemHandle(opened)));
    SHOW(cuIpcCloseMemHandle(0));
    SHOW(cuIpcOpenMemHandle(&again, given.memory, 0));
    cuIpcCloseMemHandle(again), cuIpcOpenMemHandle(&opened, given.memory, LAZY);
    SHOW(cuMemFree(opened));
    SHOW(cuIpcOpenEventHandle(&other, junk_event));
    SHOW(cuIpcOpenEventHandle(&event, given.event));
    SHOW(cuEventSynchronize(event));
    SHOW(cuEventElapsedTime(&time, event, event));
    SHOW(cuIpcGetEventHandle(&event_handle, event));
    SHOW(cuEventDestroy(event));

    CUmemGenericAllocationHandle memory, second;
    CUmemAllocationProp properties = {};
    SHOW(cuMemImportFromShareableHandle(&memory, (void *)(size_t)channel, DESCRIPTOR));
    SHOW(cuMemImportFromShareableHandle(&memory, (void *)999, DESCRIPTOR));
    SHOW(cuMemImportFromShareableHandle(&memory, (void *)(size_t)files[0], CU_MEM_HANDLE_TYPE_NONE));
    SHOW(cuMemImportFromShareableHandle(&memory, (void *)(size_t)files[0], DESCRIPTOR));
    SHOW(cuMemImportFromShareableHandle(&second, (void *)(size_t)files[0], DESCRIPTOR));
    VALUE(second == memory);
    cuMemRelease(second), close(files[0]), cuMemGetAllocationPropertiesFromHandle(&properties, memory);
    VALUE(properties.type), VALUE(properties.requestedHandleTypes), VALUE(properties.location.type);
    SHOW(cuMemExportToShareableHandle(&file, memory, DESCRIPTOR, 0));
    CUdeviceptr address = mapped(memory, 2 * PAGE);
    VALUE(fetch(address + PAGE));
    cuMemsetD32(address + PAGE, 18, 1);

    CUmemoryPool pool, default_pool;
    CUmemPoolPtrExportData data = {};
    CUmemAccess_flags access;
    cuuint64_t used = 99;
    cuDeviceGetDefaultMemPool(&default_pool, 0);
    SHOW(cuMemPoolImportFromShareableHandle(&pool, (void *)(size_t)channel, DESCRIPTOR, 0));
    SHOW(cuMemPoolImportFromShareableHandle(&pool, (void *)(size_t)files[1], DESCRIPTOR, 1));
    SHOW(cuMemPoolImportFromShareableHandle(&pool, (void *)(size_t)files[1], DESCRIPTOR, 0));
    cuMemPoolGetAccess(&access, pool, (CUmemLocation *)&READ_WRITE.location);
    VALUE(access);
    SHOW(cuMemPoolSetAccess(pool, &READ_WRITE, 1));
    SHOW(cuMemAllocFromPoolAsync(&opened, 64, pool, 0));
    SHOW(cuDeviceSetMemPool(0, pool));
    SHOW(cuMemPoolExportToShareableHandle(&file, pool, DESCRIPTOR, 0));
    SHOW(cuMemPoolImportPointer(&opened, default_pool, &given.first));
    SHOW(cuMemPoolImportPointer(&opened, pool, &given.first));
    SHOW(cuMemPoolImportPointer(&again, pool, &given.first));
    VALUE(again == opened);
    SHOW(cuMemPoolImportPointer(&again, pool, &given.second));
    cuMemGetAddressRange(&base, &size, opened), cuMemPoolGetAttribute(pool, CU_MEMPOOL_ATTR_USED_MEM_CURRENT, &used);
    VALUE(fetch(opened)), VALUE(fetch(again + 20 * PAGE - 4)), VALUE(size), VALUE(used);
    cuMemsetD32(opened, 19, 1), cuCtxSynchronize();
    SHOW(cuMemPoolExportPointer(&data, opened));
    SHOW(cuMemFreeAsync(opened, 0));
    SHOW(cuMemFree(again));
    cuCtxSynchronize();
    SHOW(cuMemPoolImportPointer(&opened, pool, &given.foreign));
    SHOW(cuMemPoolImportPointer(&opened, pool, &(data = {})));
    SHOW(cuMemPoolDestroy(pool));
    take_turns();
    VALUE(fetch(address + PAGE));
}

int main() {
    int ends[2];
    setvbuf(stdout, nullptr, _IOLBF, 0);
    socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
    pid_t child = fork();
    channel = ends[!child], close(ends[!!child]);
    start();
    child ? owner() : borrower();
    if (child) wait(nullptr);
    return 0;
}
