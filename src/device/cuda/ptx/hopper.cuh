/* Thin wrappers for Hopper's instructions (sm_90a). Shared memory is named by 32-bit address. */
#pragma once

#include "device/cuda/number_types.cuh"
#include "device/cuda/ptx/common.cuh"

/* Opaque; the driver encodes it. */
struct alignas(64) TensorMap {
    uint64_t words[16];
};

static __device__ __forceinline__ uint32_t shared_memory_address()
{
    return static_cast<uint32_t>(__cvta_generic_to_shared(shared_memory()));
}

static __device__ __forceinline__ void cluster_sync()
{
    asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
}

template <int Registers> static __device__ __forceinline__ void registers_shrink()
{
    asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(Registers));
}

template <int Registers> static __device__ __forceinline__ void registers_grow()
{
    asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(Registers));
}

/* Makes this thread's shared-memory writes visible to TMA. */
static __device__ __forceinline__ void fence_for_copy_engine()
{
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

static __device__ __forceinline__ void barrier_init(uint32_t barrier, uint32_t arrivals)
{
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(barrier), "r"(arrivals)
                 : "memory");
}

static __device__ __forceinline__ void barrier_publish()
{
    asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
}

static __device__ __forceinline__ void barrier_arrive(uint32_t barrier)
{
    asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(barrier) : "memory");
}

/* Arrives at the barrier with this address in block `rank` of the cluster. */
static __device__ __forceinline__ void barrier_arrive_at(uint32_t barrier, uint32_t rank)
{
    asm volatile("{ .reg .b32 remote; mapa.shared::cluster.u32 remote, %0, %1;"
                 "mbarrier.arrive.shared::cluster.b64 _, [remote]; }" ::"r"(barrier),
                 "r"(rank)
                 : "memory");
}

static __device__ __forceinline__ void barrier_arrive_expecting(uint32_t barrier, uint32_t bytes)
{
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(barrier), "r"(bytes)
                 : "memory");
}

static __device__ __forceinline__ bool barrier_try_wait(uint32_t barrier, uint32_t parity)
{
    uint32_t passed;
    asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2;"
                 "selp.u32 %0, 1, 0, p; }"
                 : "=r"(passed)
                 : "r"(barrier), "r"(parity)
                 : "memory");
    return passed != 0;
}

/* Waits until the phase of this parity is over, and traps rather than hang the GPU. Each lap
 * counts for at most a bounded time, so being switched out for another process costs nothing. */
static __device__ __forceinline__ void barrier_wait(uint32_t barrier, uint32_t parity)
{
    if (barrier_try_wait(barrier, parity))
        return;
    constexpr uint32_t lap_cycles = 1U << 25;
    constexpr uint32_t max_laps = 256; /* four to eight seconds */
    uint32_t lap_start = static_cast<uint32_t>(clock());
    uint32_t laps = 0;
    while (!barrier_try_wait(barrier, parity)) {
        const uint32_t now = static_cast<uint32_t>(clock());
        if (now - lap_start > lap_cycles) {
            lap_start = now;
            /* The same machine instruction as __trap(), with which ptxas ignores setmaxnreg and
             * keeps the whole kernel to the registers that it starts with. */
            if (++laps > max_laps)
                asm volatile("brkpt;");
        }
    }
}

/* L2 eviction policies, as createpolicy encodes them. */
constexpr uint64_t EVICT_NORMAL = 0x1000000000000000ULL;
constexpr uint64_t EVICT_FIRST = 0x12f0000000000000ULL;
constexpr uint64_t EVICT_LAST = 0x14f0000000000000ULL;

static __device__ __forceinline__ void box_load(uint32_t destination, const TensorMap *map,
                                                uint32_t column, uint32_t row, uint32_t barrier,
                                                uint64_t policy)
{
    asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
                 ".L2::cache_hint [%0], [%1, {%2, %3}], [%4], %5;" ::"r"(destination),
                 "l"(map), "r"(column), "r"(row), "r"(barrier), "l"(policy)
                 : "memory");
}

/* Delivers the box to the same address, and barrier, in each block named in `blocks`. */
static __device__ __forceinline__ void box_multicast(uint32_t destination, const TensorMap *map,
                                                     uint32_t column, uint32_t row,
                                                     uint32_t barrier, uint16_t blocks,
                                                     uint64_t policy)
{
    asm volatile(
        "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
        ".multicast::cluster.L2::cache_hint [%0], [%1, {%2, %3}], [%4], %5, %6;" ::"r"(destination),
        "l"(map), "r"(column), "r"(row), "r"(barrier), "h"(blocks), "l"(policy)
        : "memory");
}

static __device__ __forceinline__ void box_store(const TensorMap *map, uint32_t column,
                                                 uint32_t row, uint32_t source, uint64_t policy)
{
    asm volatile("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group.L2::cache_hint"
                 " [%0, {%1, %2}], [%3], %4;" ::"l"(map),
                 "r"(column), "r"(row), "r"(source), "l"(policy)
                 : "memory");
}

static __device__ __forceinline__ void box_stores_commit()
{
    asm volatile("cp.async.bulk.commit_group;" ::: "memory");
}

/* Waits until this thread's committed stores have no more use for their shared memory. */
static __device__ __forceinline__ void box_stores_wait()
{
    asm volatile("cp.async.bulk.wait_group.read 0;" ::: "memory");
}

/* Stores four 8x8 matrices of 16-bit elements. Lane l names row l % 8 of matrix l / 8. */
static __device__ __forceinline__ void store_matrices(uint32_t row_address,
                                                      const uint32_t (&words)[4])
{
    asm volatile(
        "stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(row_address),
        "r"(words[0]), "r"(words[1]), "r"(words[2]), "r"(words[3])
        : "memory");
}

static __device__ __forceinline__ void wgmma_begin()
{
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
}

static __device__ __forceinline__ void wgmma_commit()
{
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

template <int StillRunning> static __device__ __forceinline__ void wgmma_wait()
{
    asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(StillRunning) : "memory");
}

/* The compiler cannot see that wgmma writes its registers late. This pins their uses after it. */
template <typename Sum> static __device__ __forceinline__ void wgmma_results_ready(Sum (&sums)[128])
{
    UNROLL
    for (Sum &sum : sums) {
        if constexpr (std::is_same_v<Sum, float>)
            asm volatile("" : "+f"(sum)::"memory");
        else
            asm volatile("" : "+r"(sum)::"memory");
    }
}

#define SUMS_4(as, i) as(sums[i]), as(sums[(i) + 1]), as(sums[(i) + 2]), as(sums[(i) + 3])
#define SUMS_16(as, i) SUMS_4(as, i), SUMS_4(as, (i) + 4), SUMS_4(as, (i) + 8), SUMS_4(as, (i) + 12)
#define SUMS_64(as, i)                                                                             \
    SUMS_16(as, i), SUMS_16(as, (i) + 16), SUMS_16(as, (i) + 32), SUMS_16(as, (i) + 48)
#define REGISTERS_64                                                                               \
    "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, "                       \
    "%16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31"
#define REGISTERS_128                                                                              \
    REGISTERS_64                                                                                   \
    ", "                                                                                           \
    "%32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, "             \
    "%48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63"
#define REGISTERS_192                                                                              \
    REGISTERS_128                                                                                  \
    ", "                                                                                           \
    "%64, %65, %66, %67, %68, %69, %70, %71, %72, %73, %74, %75, %76, %77, %78, %79, "             \
    "%80, %81, %82, %83, %84, %85, %86, %87, %88, %89, %90, %91, %92, %93, %94, %95"
#define REGISTERS_256                                                                              \
    REGISTERS_192 ", "                                                                             \
                  "%96, %97, %98, %99, %100, %101, %102, %103, %104, %105, %106, %107, %108, "     \
                  "%109, %110, %111, "                                                             \
                  "%112, %113, %114, %115, %116, %117, %118, %119, %120, %121, %122, %123, %124, " \
                  "%125, %126, %127"
#define WGMMA_OF(columns, types, as, options)                                                      \
    if constexpr (Columns == (columns))                                                            \
    asm volatile("{ .reg .pred p; setp.ne.u32 p, %130, 0;"                                         \
                 "wgmma.mma_async.sync.aligned.m64n" #columns types " {" REGISTERS_##columns       \
                 "}, %128, %129, p" options "; }"                                                  \
                 : SUMS_64(as, 0), SUMS_64(as, 64)                                                 \
                 : "l"(a), "l"(b), "r"(accumulate))
#define WGMMA(...)                                                                                 \
    WGMMA_OF(64, __VA_ARGS__);                                                                     \
    WGMMA_OF(128, __VA_ARGS__);                                                                    \
    WGMMA_OF(192, __VA_ARGS__);                                                                    \
    WGMMA_OF(256, __VA_ARGS__)

/* sums (64 x Columns) = a (64 rows) * b (Columns rows)^T, added to the old sums if `accumulate`.
 * The rows are 32 bytes long, whatever the type. The sums of further columns stay as they are. */
template <dtype Type, uint32_t Columns>
static __device__ __forceinline__ void wgmma(SumOf<Type> (&sums)[128], uint64_t a, uint64_t b,
                                             uint32_t accumulate)
{
    if constexpr (Type == DTYPE_BF16) {
        WGMMA("k16.f32.bf16.bf16", "+f", ", 1, 1, 0, 0");
    } else if constexpr (Type == DTYPE_FP16) {
        WGMMA("k16.f32.f16.f16", "+f", ", 1, 1, 0, 0");
    } else if constexpr (Type == DTYPE_TF32) {
        WGMMA("k8.f32.tf32.tf32", "+f", ", 1, 1");
    } else if constexpr (Type == DTYPE_FP8) {
        WGMMA("k32.f32.e4m3.e4m3", "+f", ", 1, 1");
    } else {
        WGMMA("k32.s32.s8.s8", "+r", "");
    }
}
