// What the manuals leave open. Each probe runs in a block of 64 threads; `out` has 1,024 zeroed words, and `x` keeps
// the compiler from seeing what will happen.
#define PROBE(name) extern "C" __global__ void name(long long *out, long long x)
#define LANE (threadIdx.x % 32)

PROBE(shared_read) {
    __shared__ int cells[100];
    cells[threadIdx.x] = 1;
    __syncthreads();
    out[0] = ((volatile int *)cells)[x / 4] * 0 + 1;
}

PROBE(shared_write) {
    __shared__ int cells[100];
    ((volatile int *)cells)[x / 4] = 7;
    out[0] = ((volatile int *)cells)[x / 4];
}

PROBE(dynamic_shared_write) {
    extern __shared__ int dynamic[];
    ((volatile int *)dynamic)[x / 4] = 7;
    out[0] = ((volatile int *)dynamic)[x / 4];
}

PROBE(generic_shared_write) {
    __shared__ int cells[100];
    volatile int *cell = (x == 1 ? (int *)out : cells) + x / 4;
    *cell = 7;
    out[0] = *cell;
}

PROBE(local_write) {
    volatile int cells[16];
    cells[x / 4] = 7;
    out[0] = cells[x / 4];
}

__constant__ int constants[16] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16};
PROBE(constant_read) { out[0] = *(int *)((char *)constants + x + (threadIdx.x >> 8)); }

PROBE(misaligned_shared) {
    __shared__ int cells[100];
    *(volatile int *)((char *)cells + x) = 7;
}

PROBE(misaligned_local) {
    int cells[16];
    *(volatile int *)((char *)cells + x) = 7;
    out[0] = cells[x & 15] * 0 + *(volatile int *)((char *)cells + x);
}

PROBE(wild_write) { *(volatile int *)x = 7; }
PROBE(wild_prefetch) { asm volatile("prefetch.global.L2 [%0];" : : "l"(x)); }
PROBE(wild_call) { out[0] = ((int (*)(int))x)(1); }

__device__ __noinline__ unsigned descend(unsigned state, int depth) {
    return depth ? descend(state * 3 + 1, depth - 1) * state + depth : state;
}
PROBE(recursion) { out[threadIdx.x] = descend(threadIdx.x, x); }

__device__ __noinline__ unsigned descend_with_array(unsigned state, int depth) {
    volatile unsigned cells[32];
    cells[state % 32] = state;
    return depth ? descend_with_array(state * 3 + 1, depth - 1) * cells[state % 32] : state;
}
PROBE(recursion_with_array) { out[threadIdx.x] = descend_with_array(threadIdx.x, x); }

PROBE(stack_allocation) {
    volatile char *bytes = (char *)alloca(x);
    bytes[0] = 3, bytes[x - 1] = 4;
    out[0] = bytes[0] + bytes[x - 1];
}

PROBE(double_free) {
    if (threadIdx.x) return;
    char *volatile memory = (char *)malloc(64);
    free(memory), free(memory);
    out[0] = 1;
}

PROBE(free_of_a_foreign_pointer) {
    if (threadIdx.x) return;
    char *volatile memory = (char *)malloc(64);
    free(x ? memory + x : (char *)out);
    out[0] = 1;
}

__device__ __noinline__ unsigned twice(unsigned value) { return 2 * value; }
__device__ unsigned (*volatile doubler)(unsigned) = twice;
PROBE(call_as_another_type) { out[0] = ((unsigned (*)(unsigned, long long))doubler)(21, x); }

// The compiler leaves this loop of one turn to ptxas.
PROBE(product_and_sum_across_a_loop) {
    float factor = 1.0f + (threadIdx.x + x + 1) / 4099.0f, sum;
    asm("{ .reg .f32 product; .reg .u32 turn; .reg .pred again; mul.f32 product, %1, %1; mov.f32 %0, -1.0;"
        "mov.u32 turn, 0; top: add.f32 %0, %0, product; add.u32 turn, turn, 1; setp.lt.u32 again, turn, 1;"
        "@again bra top; }"
        : "=&f"(sum)
        : "f"(factor));
    out[threadIdx.x] = __float_as_uint(sum);
}

#define OF_CONSTANT(instruction) [&] { asm(instruction ";" : "=f"(value)); *out++ = __float_as_uint(value); }()
PROBE(approximations_of_constants) {
    float value;
    OF_CONSTANT("ex2.approx.f32 %0, 0.3"), OF_CONSTANT("ex2.approx.f32 %0, 1.7"), OF_CONSTANT("lg2.approx.f32 %0, 1.7");
    OF_CONSTANT("rcp.approx.f32 %0, 1.7"), OF_CONSTANT("sqrt.approx.f32 %0, 1.7"), OF_CONSTANT("sin.approx.f32 %0, 0.3");
}
PROBE(nan_times_one) {
    float value = __uint_as_float(0x7FC12345 + x);
    asm("mul.f32 %0, %0, 1.0;" : "+f"(value));
    out[0] = __float_as_uint(value);
}

PROBE(shuffle_from_exited) {
    int value = 100 + threadIdx.x + x;
    if (LANE >= 20) return;
    out[threadIdx.x] = __shfl_down_sync(~0u, value, 8);
}

PROBE(shuffle_from_outside_the_mask) {
    int value = 100 + threadIdx.x + x;
    if (LANE < 20) out[threadIdx.x] = __shfl_down_sync(0xFFFFF, value, 8);
    out[64 + threadIdx.x] = value;
}

PROBE(shuffle_from_the_other_half) {
    out[threadIdx.x] = __shfl_xor_sync(LANE < 16 ? 0xFFFF : 0xFFFF0000, 100 + threadIdx.x + x, 16);
}

PROBE(shuffle_in_a_partial_warp) { out[threadIdx.x] = __shfl_down_sync(~0u, 100 + threadIdx.x + x, 8); }
PROBE(ballot_by_halves) { out[threadIdx.x] = __ballot_sync(0xFFFFu << (LANE & 16), threadIdx.x % 3 + x); }

PROBE(collectives_after_exits) {
    if (LANE >= 20 + x) return;
    int same;
    long long *row = out + 8 * threadIdx.x;
    row[0] = __ballot_sync(~0u, 1), row[1] = __all_sync(~0u, LANE < 25), row[2] = __match_any_sync(~0u, LANE / 8);
    row[3] = __match_all_sync(~0u, x, &same), row[4] = same, row[5] = __reduce_add_sync(~0u, LANE);
    row[6] = __reduce_min_sync(~0u, LANE + 5), row[7] = __syncthreads_count(1);
}

PROBE(barriers_in_both_arms) {
    __shared__ int cells[64];
    if (threadIdx.x & x) {
        cells[threadIdx.x] = 1, __syncthreads(), out[threadIdx.x] = cells[threadIdx.x ^ 33];
    } else {
        cells[threadIdx.x] = out[512] + 2, __syncthreads(), out[threadIdx.x + 64] = 3 * cells[threadIdx.x ^ 33];
    }
}

PROBE(order_of_atomics) {
    __shared__ int cells[2];
    int warp = threadIdx.x / 32;
    cells[warp] = 0;
    __syncthreads();
    out[64 + threadIdx.x] = atomicExch((int *)(out + warp), LANE + 1);
    out[128 + threadIdx.x] = atomicAdd((int *)(out + 2 + warp + x * LANE), LANE + 1);
    out[192 + threadIdx.x] = atomicExch(cells + warp, LANE + 1);
    out[256 + threadIdx.x] = atomicCAS((int *)(out + 4 + warp), 0, LANE + 1);
}

#define SPECIAL(name) [&] { asm volatile("mov.u32 %0, %%" #name ";" : "=r"(word)); *out++ = word; }()
PROBE(special_registers) {
    __shared__ int cells[100];
    extern __shared__ int dynamic[];
    unsigned word;
    if (threadIdx.x) return;
    SPECIAL(nwarpid), SPECIAL(total_smem_size), SPECIAL(aggr_smem_size), SPECIAL(dynamic_smem_size);
    SPECIAL(reserved_smem_offset_begin), SPECIAL(reserved_smem_offset_end), SPECIAL(reserved_smem_offset_cap);
    SPECIAL(reserved_smem_offset_0), SPECIAL(reserved_smem_offset_1), SPECIAL(cluster_nctarank);
    SPECIAL(cluster_ctarank), SPECIAL(nclusterid.x), SPECIAL(cluster_nctaid.x), SPECIAL(tid.w), SPECIAL(ntid.w);
    SPECIAL(nctaid.w), SPECIAL(envreg1), SPECIAL(envreg2), SPECIAL(envreg3), SPECIAL(pm0);
    *out++ = __cvta_generic_to_shared(cells), *out++ = __cvta_generic_to_shared(dynamic);
}

// These keep what printf returns.
#define PRINT(...) *out++ = printf(__VA_ARGS__)
#define PRINTING(name) extern "C" __global__ void name(long long *out, long long x) { if (threadIdx.x == 0)
#define EIGHT 1, 2, 3, 4, 5, 6, 7, 8
#define EIGHT_PLACES "%d %d %d %d %d %d %d %d "

PRINTING(print_size) { PRINT("%zu\n", (size_t)5), PRINT("%d %zu\n", 7, (size_t)5); }}

PRINTING(print_stars) {
    PRINT("[%*d]%d\n", 5, 42, 7), PRINT("[%-*d]%d\n", 5, 42, 7), PRINT("[%*d]%d\n", -5, 42, 7);
    PRINT("[%*f]%d\n", 12, 1.5, 7), PRINT("[%*s]%d\n", 5, "ab", 7);
}}

PRINTING(print_unknown_conversions) {
    PRINT("%y|%d\n", 5, 7), PRINT("%F|%d\n", 1.5, 7);
    PRINT("100%%|%d\n", 7), PRINT("100%%\n"), PRINT("%d%\n", 7), PRINT("%d%", 7), PRINT("\n");
    PRINT("50% done %d\n", 5, 7), PRINT("%2$d %1$d\n", 5, 7);
}}

PRINTING(print_nulls) {
    PRINT("[%s]%d\n", (char *)x, 7), PRINT("[%8s][%.3s]\n", (char *)x, (char *)x), PRINT("[%p]\n", (void *)x);
    PRINT((char *)x, 1), PRINT(""), PRINT("[%s]\n", ""), PRINT("[%20p][%-8p]\n", (void *)0xABC, (void *)0xABC);
    PRINT("[%c]%d\n", (int)x, 7);
}}

PRINTING(print_argument_counts) {
    PRINT("none\n"), PRINT("spare %d\n", 1, 2, 3);
    PRINT(EIGHT_PLACES EIGHT_PLACES EIGHT_PLACES EIGHT_PLACES "\n", EIGHT, EIGHT, EIGHT, EIGHT);
}}

PRINTING(print_without_arguments) { PRINT("%d\n"); }}

PRINTING(print_mismatched_types) {
    PRINT("%d|%d\n", 1LL << 33 | 5, 7), PRINT("%d|%d\n", 1.1, 7), PRINT("%f\n", 1LL << 62), PRINT("%lld\n", 5, 7);
    PRINT("%c|%u|%#o|%+.3d\n", 0x141, -1, 8, 5), PRINT("%f|%f|%F|%a|%G\n", nan(""), -nan(""), 1 / (double)x, 0.1, 1e-9);
}}

PRINTING(print_local_strings) {
    char text[8] = "abc", format[8] = "<%s>\n";
    text[x] = 'x', format[x] = '(';
    PRINT("%s\n", text), text[x] = 'y', PRINT(format, text), PRINT("%300d|\n", 1), PRINT("%.60f\n", 0.1);
}}

PRINTING(print_char_size) { PRINT("%hhd|%d\n", 5, 7); }}
PRINTING(print_star_precision) { PRINT("%.*f|%d\n", 2, 1.5, 7); }}
PRINTING(print_long_double) { PRINT("%Lf|%d\n", 1.5, 7); }}
PRINTING(print_33_arguments) {
    PRINT(EIGHT_PLACES EIGHT_PLACES EIGHT_PLACES EIGHT_PLACES "%d\n", EIGHT, EIGHT, EIGHT, EIGHT, 9);
}}

PRINTING(print_wide_string) { PRINT("%ls|%d\n", L"ab", 7); }}
PRINTING(print_before_a_trap) { PRINT("before\n"), __trap(); }}
PRINTING(print_before_a_wild_write) { PRINT("before\n"), *(volatile int *)x = 1; }}

