// Each atomic on the next block's shared memory, by one thread and by many.
// nvcc: --extended-lambda
#include "show.cuh"

typedef unsigned long long Wide;

template <class Value, class Update> __global__ void on_next(int *out, Update update, int reach) {
    __shared__ Value word;
    auto cluster = cg::this_cluster();
    word = 64;
    cluster.sync();
    update(cluster.map_shared_rank(&word, (blockIdx.x + 1 + threadIdx.x % reach) % 4), Value(60 + 3 * blockIdx.x + threadIdx.x));
    cluster.sync();
    out[blockIdx.x] = word;
}

#define TRY(Value, function)                                                                      \
    {                                                                                             \
        auto update = [] __device__(Value *place, Value value) { function(place, value); };       \
        launch(Config(4, 1, 4), on_next<Value, decltype(update)>, out, update, 1);                \
        print(#function " of " #Value ", alone", out, 4);                                         \
        launch(Config(4, 256, 4), on_next<Value, decltype(update)>, out, update, 1);              \
        print(#function " of " #Value ", from one block", out, 4);                                \
        launch(Config(4, 256, 4), on_next<Value, decltype(update)>, out, update, 4);              \
        print(#function " of " #Value ", from all", out, 4);                                      \
    }

int main() {
    int *out = numbers(4);
    TRY(int, atomicAdd) TRY(int, atomicMax) TRY(int, atomicXor) TRY(float, atomicAdd) TRY(double, atomicAdd)
    TRY(Wide, atomicAdd) TRY(Wide, atomicMax) TRY(Wide, atomicMin) TRY(long long, atomicMax) TRY(long long, atomicMin)
    TRY(Wide, atomicAnd) TRY(Wide, atomicOr) TRY(Wide, atomicXor)
    return 0;
}
