// One product of square matrices, tuned step by step. record.py times each kernel on a GPU.
extern "C" {

__global__ void by_columns(const float *a, const float *b, float *c, int n) {
    int row = blockIdx.x * 32 + threadIdx.x % 32, column = blockIdx.y * 32 + threadIdx.x / 32;
    float sum = 0;
    for (int k = 0; k < n; k++) sum += a[row * n + k] * b[k * n + column];
    c[row * n + column] = sum;
}

__global__ void by_rows(const float *a, const float *b, float *c, int n) {
    int row = blockIdx.y * 32 + threadIdx.x / 32, column = blockIdx.x * 32 + threadIdx.x % 32;
    float sum = 0;
    for (int k = 0; k < n; k++) sum += a[row * n + k] * b[k * n + column];
    c[row * n + column] = sum;
}
}

// A block computes TILE by TILE results, and a thread ROWS by COLUMNS of them, from slices that are DEPTH deep.
template <int TILE, int DEPTH, int ROWS, int COLUMNS, bool CROSSED = false>
__device__ void tiled(const float *a, const float *b, float *c, int n) {
    constexpr int ACROSS = TILE / COLUMNS, THREADS = ACROSS * TILE / ROWS;
    __shared__ float left[TILE][DEPTH], right[DEPTH][TILE];
    int y = threadIdx.x / ACROSS * ROWS, x = threadIdx.x % ACROSS * COLUMNS;
    if (CROSSED) y = threadIdx.x % ACROSS * ROWS, x = threadIdx.x / ACROSS * COLUMNS;
    a += blockIdx.y * TILE * n, b += blockIdx.x * TILE, c += (blockIdx.y * n + blockIdx.x) * TILE;
    float sums[ROWS][COLUMNS] = {};
    for (int start = 0; start < n; start += DEPTH) {
#pragma unroll
        for (int step = 0; step < TILE * DEPTH; step += THREADS) {
            int i = step + threadIdx.x;
            left[i / DEPTH][i % DEPTH] = a[i / DEPTH * n + start + i % DEPTH];
            right[i / TILE][i % TILE] = b[(start + i / TILE) * n + i % TILE];
        }
        __syncthreads();
#pragma unroll
        for (int k = 0; k < DEPTH; k++)
            for (int i = 0; i < ROWS; i++)
                for (int j = 0; j < COLUMNS; j++) sums[i][j] += left[y + i][k] * right[k][x + j];
        __syncthreads();
    }
    for (int i = 0; i < ROWS; i++)
        for (int j = 0; j < COLUMNS; j++) c[(y + i) * n + x + j] = sums[i][j];
}

#define PRODUCT(name, ...) \
    extern "C" __global__ void name(const float *a, const float *b, float *c, int n) { tiled<__VA_ARGS__>(a, b, c, n); }
PRODUCT(with_conflicts, 32, 32, 1, 1, true)
PRODUCT(small_tiles, 16, 16, 1, 1)
PRODUCT(large_tiles, 32, 32, 1, 1)
PRODUCT(column_in_registers, 64, 8, 8, 1)
PRODUCT(square_in_registers, 64, 16, 4, 4)
PRODUCT(large_square_in_registers, 128, 8, 8, 8)
