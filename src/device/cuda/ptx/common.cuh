/* Thin wrappers for instructions that every supported GPU has. */
#pragma once

#include <stdint.h>

/* The compute capability that is being compiled for: 90 for 9.0. */
#define CHIP (__CUDA_ARCH__ / 10)

/* Before Volta a kernel cannot take its argument's address. The compiler then makes a copy. */
#if CHIP < 70
#undef __grid_constant__
#define __grid_constant__
#endif

#define UNROLL _Pragma("unroll")

extern __shared__ __align__(16) unsigned char dynamic_shared_memory[];

static __device__ __forceinline__ unsigned char *shared_memory()
{
    return dynamic_shared_memory;
}

static __device__ __forceinline__ uint32_t sm_id()
{
    uint32_t id;
    asm volatile("mov.u32 %0, %%smid;" : "=r"(id));
    return id;
}

/* A zero that the optimiser cannot see, so that nothing computed from it leaves a loop. */
static __device__ __forceinline__ uint32_t opaque_zero()
{
    uint32_t zero;
    asm volatile("mov.u32 %0, 0;" : "=r"(zero));
    return zero;
}

/* For data that is read once: it should not push the matrices out of the caches. */
static __device__ __forceinline__ uint4 load_streaming(const void *address)
{
    return __ldcs(static_cast<const uint4 *>(address));
}

static __device__ __forceinline__ void store_streaming(void *address, uint4 words)
{
    __stcs(static_cast<uint4 *>(address), words);
}

/* Two words, by way of L2 alone. They are read even if nothing uses them. */
static __device__ __forceinline__ void load_past_l1(const uint64_t *address, uint64_t *words)
{
    asm volatile("ld.global.cg.v2.u64 {%0, %1}, [%2];"
                 : "=l"(words[0]), "=l"(words[1])
                 : "l"(address)
                 : "memory");
}

static __device__ __forceinline__ void store_past_l1(uint64_t *address, const uint64_t *words)
{
    asm volatile("st.global.cg.v2.u64 [%0], {%1, %2};" ::"l"(address), "l"(words[0]), "l"(words[1])
                 : "memory");
}

/* Starts to bring a range into L2, on the chips that can. Both numbers are multiples of 16. */
static __device__ __forceinline__ void prefetch_to_l2(const void *address, uint32_t bytes)
{
#if CHIP >= 90
    asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(address), "r"(bytes));
#endif
}

/* A load that sees what the host has written since the kernel began. */
static __device__ __forceinline__ uint64_t load_afresh(const uint64_t *address)
{
    return *static_cast<const volatile uint64_t *>(address);
}

/* Rounds to nearest, or before Ampere, which has no instruction for that, truncates. */
static __device__ __forceinline__ uint32_t pack_bf16(float low, float high)
{
#if CHIP >= 80
    uint32_t word;
    asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(word) : "f"(high), "f"(low));
    return word;
#else
    return __float_as_uint(low) >> 16 | (__float_as_uint(high) & 0xffff0000U);
#endif
}
