// One program for many tests, since a build is slow: `features NAME` runs one part.
#include <sys/wait.h>
#include <unistd.h>

#include <cassert>
#include <cstdio>
#include <map>
#include <string>
#include <thread>

__managed__ int managed_table[4] = {1, 2, 3, 4};
__managed__ int *managed_pointer;

__global__ void gather() { managed_table[threadIdx.x] += managed_pointer[threadIdx.x]; }
__global__ void greet() { printf("device %d\n", threadIdx.x); }
__global__ void insist(int limit) { assert(threadIdx.x < limit); }
__global__ void store(int *out, int index, int value) {
    out[index] = value;  // the store
}
__global__ void wait_for(volatile int *flag) {
    while (!*flag) {
    }
}

void report(cudaError_t status) { printf("%s\n", cudaGetErrorName(status)); }

int *memory;

const std::map<std::string, void (*)()> parts = {
    {"managed", [] {
         int copied = 0, ten = 10;
         cudaMallocManaged(&managed_pointer, 4 * sizeof(int));
         for (int i = 0; i < 4; ++i) managed_pointer[i] = 100 * managed_table[i];
         cudaMemcpyToSymbol(managed_table, &ten, sizeof ten);
         gather<<<1, 4>>>();
         cudaMemcpyFromSymbol(&copied, managed_table, sizeof copied, 3 * sizeof(int));
         printf("%d %d %d\n", managed_table[0], managed_table[1], copied);
     }},
    {"reset", [] {
         for (int round = 0; round < 2; ++round) {
             cudaMallocManaged(&managed_pointer, 4 * sizeof(int));
             managed_pointer[1] = 10, managed_table[1] += 100;
             gather<<<1, 4>>>();
             cudaDeviceSynchronize();
             printf("%d\n", managed_table[1]);
             cudaDeviceReset();
         }
     }},
    {"advice", [] {
         int read_mostly = 0, location = 0;
         void *answers[] = {&read_mostly, &location};
         size_t sizes[] = {sizeof(int), sizeof(int)};
         cudaMemRangeAttribute asked[] = {cudaMemRangeAttributeReadMostly, cudaMemRangeAttributeLastPrefetchLocation};
         cudaMallocManaged(&memory, 64);
         cudaMemAdvise(memory, 64, cudaMemAdviseSetReadMostly, {cudaMemLocationTypeDevice, 0});
         cudaMemPrefetchAsync(memory, 64, {cudaMemLocationTypeHost}, 0);
         report(cudaMemRangeGetAttributes(answers, sizes, asked, 2, memory, 64));
         printf("%d %d\n", read_mostly, location);
     }},
    {"printf", [] {
         greet<<<1, 2>>>();
         printf("before\n");
         cudaDeviceSynchronize();
         printf("after\n");
     }},
    {"no_wait", [] { greet<<<1, 1>>>(); }},
    {"assert", [] {
         insist<<<1, 4>>>(3);
         report(cudaDeviceSynchronize());
     }},
    {"wild", [] {
         store<<<1, 1>>>(nullptr, 0, 1);
         report(cudaDeviceSynchronize());
         report(cudaDeviceSynchronize());
     }},
    {"overflow", [] {
         cudaMalloc(&memory, 4 * sizeof(int));  // the allocation
         store<<<1, 1>>>(memory, 4, 1);
         report(cudaDeviceSynchronize());
     }},
    {"dereference", [] {
         cudaMalloc(&memory, 4 * sizeof(int));
         std::thread([] {
             printf("%d\n", memory[1]);  // the host's read
         }).join();
     }},
    {"nested", [] {
         int **table;
         cudaMalloc(&table, sizeof(int *));
         report(cudaMalloc(&table[0], sizeof(int)));
     }},
    {"entry_point", [] {
         void *function = &function;
         auto found = cudaDriverEntryPointSuccess;
         report(cudaGetDriverEntryPointByVersion("cuMemAlloc", &function, 13000, 0, &found));
         printf("%d %d\n", !function, found == cudaDriverEntryPointSymbolNotFound);
     }},
    {"per_thread", [] {
         // With one default stream for both threads, the first kernel would wait for ever.
         int *flag;
         cudaMalloc(&flag, sizeof(int)), cudaMemset(flag, 0, sizeof(int)), cudaDeviceSynchronize();
         wait_for<<<1, 1>>>(flag);
         std::thread([=] { store<<<1, 1>>>(flag, 0, 1), cudaStreamSynchronize(0); }).join();
         report(cudaStreamSynchronize(0));
     }},
    {"unimplemented", [] {
         for (int i = 0; i < 2; ++i) report(cudaDestroyExternalMemory(nullptr));
     }},
    {"fork", [] {
         cudaFree(nullptr);
         if (!fork()) report(cudaDeviceSynchronize()), exit(0);
         wait(nullptr);
         report(cudaDeviceSynchronize());
     }},
    {"name", [] {
         cudaDeviceProp properties = {};
         report(cudaGetDeviceProperties(&properties, 0));
         puts(properties.name);
     }},
};

int main(int count, char **arguments) {
    parts.at(arguments[1])();
    return count > 2 ? atoi(arguments[2]) : 0;
}
