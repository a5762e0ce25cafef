/* The shared memory through which a Hopper block's producer feeds its consumers. */
#pragma once

#include "device/cuda/ptx/hopper.cuh"
#include "kernels/gemm/gpu/geometry.h"
#include "kernels/gemm/shared/launch.h"

constexpr uint32_t GROUP_WARPS = 4;
constexpr uint32_t LOAD_BOX_BYTES = HOPPER_LOAD_ROWS * HOPPER_BOX_BYTES;
constexpr uint32_t SWIZZLE_BYTES = 8 * HOPPER_BOX_BYTES;
constexpr uint32_t BARRIER_BYTES = 8;
constexpr uint32_t TILE_COLUMNS = 2 * HOPPER_LOAD_ROWS;
constexpr uint32_t QUARTER_COLUMNS = TILE_COLUMNS / 4;

/* A position in the ring of stages. A stage holds a box of A and then two of B. */
struct Ring {
    uint32_t base;
    uint32_t stage;
    uint32_t parity;

    __device__ __forceinline__ uint32_t data() const
    {
        return base + stage * HOPPER_STAGE_BYTES;
    }
    __device__ __forceinline__ uint32_t staging() const
    {
        return base + HOPPER_STAGES * HOPPER_STAGE_BYTES;
    }
    __device__ __forceinline__ uint32_t full() const
    {
        return staging() + HOPPER_STAGING_BYTES + stage * BARRIER_BYTES;
    }
    __device__ __forceinline__ uint32_t empty() const
    {
        return full() + HOPPER_STAGES * BARRIER_BYTES;
    }
    __device__ __forceinline__ void advance()
    {
        if (++stage == HOPPER_STAGES) {
            stage = 0;
            parity ^= 1;
        }
    }
};

/* How many quarters of a tile have columns of the product. */
static __device__ __forceinline__ uint32_t quarters_of(const gemm_launch &launch, tile_place place)
{
    const uint32_t columns = launch.shape.size - place.across * TILE_COLUMNS;
    return columns < TILE_COLUMNS ? (columns + QUARTER_COLUMNS - 1) / QUARTER_COLUMNS : 4;
}
