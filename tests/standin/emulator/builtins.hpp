/* The words that CUDA adds to C++, as far as the kernels use them. */
#pragma once

#include <cstdint>
#include <cstring>

#include "emulator/meetings.hpp"

#define __global__
#define __device__
#define __host__
#define __forceinline__ inline
#define __noinline__
#define __grid_constant__
#define __launch_bounds__(...)
#define __cluster_dims__(...)

struct uint3 {
    uint32_t x, y, z;
};

struct alignas(16) uint4 {
    uint32_t x, y, z, w;
};

struct alignas(16) double2 {
    double x, y;
};

namespace emulation
{

/* `const` lets the compiler hoist these out of loops. No caller ever changes fibers. */
__attribute__((const)) uint32_t thread_index();
__attribute__((const)) uint32_t block_index();
__attribute__((const)) uint32_t block_threads();
__attribute__((const)) uint32_t grid_blocks();
__attribute__((const)) uint32_t sm_index();
__attribute__((const)) unsigned char *block_shared_memory();
/* The bit that a faulty SM flips for this thread, or 0. */
__attribute__((const)) uint32_t shuffle_error();
__attribute__((const)) uint32_t read_error();

} // namespace emulation

#define threadIdx (uint3{emulation::thread_index(), 0, 0})
#define blockIdx (uint3{emulation::block_index(), 0, 0})
#define blockDim (uint3{emulation::block_threads(), 1, 1})
#define gridDim (uint3{emulation::grid_blocks(), 1, 1})

inline void __syncthreads()
{
    emulation::block_sync();
}

inline void __barrier_sync(uint32_t /* barrier */)
{
    emulation::block_sync();
}

inline void __syncwarp(uint32_t mask = UINT32_MAX)
{
    emulation::warp_sync(mask);
}

template <typename Value> Value __shfl_sync(uint32_t mask, Value value, uint32_t lane)
{
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof value);
    bits = emulation::warp_shuffle(mask, bits, lane);
    memcpy(&value, &bits, sizeof value);
    return value;
}

template <typename Value> Value __shfl_xor_sync(uint32_t mask, Value value, uint32_t distance)
{
    return __shfl_sync(mask, value, threadIdx.x ^ distance) ^ emulation::shuffle_error();
}

inline uint32_t __reduce_add_sync(uint32_t mask, uint32_t value)
{
    for (uint32_t distance = 16; distance > 0; distance /= 2)
        value += __shfl_xor_sync(mask, value, distance);
    return value;
}

inline uint32_t __ballot_sync(uint32_t mask, bool vote)
{
    return emulation::warp_ballot(mask, vote);
}

inline uint32_t __brev(uint32_t word)
{
    word = __builtin_bswap32(word);
    word = (word & 0x0f0f0f0fU) << 4 | (word >> 4 & 0x0f0f0f0fU);
    word = (word & 0x33333333U) << 2 | (word >> 2 & 0x33333333U);
    return (word & 0x55555555U) << 1 | (word >> 1 & 0x55555555U);
}

template <typename Integer> Integer atomicAdd(Integer *address, Integer value)
{
    return __atomic_fetch_add(address, value, __ATOMIC_RELAXED);
}

template <typename Integer> Integer atomicOr(Integer *address, Integer value)
{
    return __atomic_fetch_or(address, value, __ATOMIC_RELAXED);
}

/* A context's threads take turns, so this needs no lock. */
inline uint32_t atomicInc(uint32_t *address, uint32_t last)
{
    const uint32_t old = *address;
    *address = old >= last ? 0 : old + 1;
    return old;
}
