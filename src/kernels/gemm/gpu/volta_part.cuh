/* A thread's part of the product on Volta's tensor cores. A warp computes 64 x 64 of a 128 x 256
 * tile, in blocks of 16 x 16. Its four quad pairs take a quarter of each block. */
#pragma once

#include "device/cuda/ptx/mma.cuh"
#include "kernels/gemm/gpu/pipeline.cuh"

/* A slice has one chunk of each row: all that a lane gives to two mma. */
template <dtype Type> struct VoltaPart {
    static constexpr uint32_t PANELS = 3;
    static constexpr uint32_t SLICES = PIPELINE_STEP_BYTES / sizeof(uint4);
    static constexpr uint32_t BLOCK_ROWS = 16;
    static constexpr uint32_t BLOCKS = 4; /* of a warp, down and across */

    struct Operands {
        uint4 a[BLOCKS], b[BLOCKS];
    };

    float sums[BLOCKS][BLOCKS][8];

    static __device__ __forceinline__ Position at(uint32_t chunk, uint32_t member,
                                                  uint32_t /* depth */, bool in_a)
    {
        const uint32_t place = chunk % GPU_TILE_ROWS;
        /* The rows of B are dealt out so that a lane's columns of two blocks lie side by side. */
        const uint32_t dealt = place / 32 * 32 + place / 2 % 4 * 8 + place / 8 % 4 * 2 + place % 2;
        return {in_a ? place : dealt, chunk / GPU_TILE_ROWS * CHUNK_ELEMENTS<Type> + member};
    }

    /* Bit 2 of a lane's number picks its quad pair's rows of a block, and bit 3 its columns. */
    static __device__ __forceinline__ Operands load(const uint4 *stage, uint32_t slice)
    {
        const uint32_t lane = threadIdx.x % WARP_THREADS;
        const uint4 *own = stage + slice * GPU_TILE_ROWS + lane / 16 * 8 + lane % 4;
        const uint32_t first_of_b = warp_column() * BLOCKS * BLOCK_ROWS;
        const uint4 *a = own + warp_row<Type>() * BLOCKS * BLOCK_ROWS + (lane & 4);
        const uint4 *b = own + (1 + first_of_b / GPU_TILE_ROWS) * STEP_CHUNKS +
                         first_of_b % GPU_TILE_ROWS + (lane & 8) / 2;
        Operands operands;
        UNROLL
        for (uint32_t i = 0; i < BLOCKS; i++) {
            operands.a[i] = a[i * BLOCK_ROWS];
            operands.b[i] = b[i * BLOCK_ROWS];
        }
        return operands;
    }

    __device__ __forceinline__ void accumulate(const Operands &operands)
    {
        UNROLL
        for (uint32_t i = 0; i < BLOCKS; i++) {
            UNROLL
            for (uint32_t j = 0; j < BLOCKS; j++) {
                const uint4 a = operands.a[i];
                const uint4 b = operands.b[j];
                volta_mma(sums[i][j], a.x, a.y, b.x, b.y);
                volta_mma(sums[i][j], a.z, a.w, b.z, b.w);
            }
        }
    }

    /* A lane has two rows of each block, and four columns. */
    template <typename Writer> __device__ __forceinline__ void hand_to(Writer &writer) const
    {
        const uint32_t lane = threadIdx.x % WARP_THREADS;
        const uint32_t top = warp_row<Type>() * BLOCKS * BLOCK_ROWS + lane / 16 * 8 + (lane & 5);
        const uint32_t left = warp_column() * 2 * BLOCKS + (lane & 8) / 4 + (lane & 2) / 2;
        UNROLL
        for (uint32_t i = 0; i < 2 * BLOCKS; i++) {
            UNROLL
            for (uint32_t j = 0; j < BLOCKS; j += 2) {
                float chunk[8];
                UNROLL
                for (uint32_t member = 0; member < 8; member++)
                    chunk[member] =
                        sums[i / 2][j + member / 4][(member & 2) * 2 + i % 2 * 2 + member % 2];
                writer.put(chunk, top + i / 2 * BLOCK_ROWS + i % 2 * 2, left + 2 * j);
            }
        }
    }
};
