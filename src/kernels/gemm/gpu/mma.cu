/* The product on the tensor cores of any GPU, by mma.sync. A warp computes 64 x 64 of a
 * 128 x 256 tile, or in fp64 64 x 32 of a 128 x 128 one. */
#include "device/cuda/ptx/mma.cuh"
#include "kernels/gemm/gpu/pipeline.cuh"
#include "kernels/gemm/gpu/volta_part.cuh"

namespace
{

/* A slice is 32 bytes of each row. In it, each block of 16 rows has a chunk for each lane: all that
 * the lane gives to one mma as A, or to two as B. */
template <dtype Type> struct MmaPart {
    static constexpr bool IS_WIDE = Type == DTYPE_FP64;
    static constexpr uint32_t PANELS = IS_WIDE ? 2 : 3;
    static constexpr uint32_t SLICES = PIPELINE_STEP_BYTES / 32;
    static constexpr uint32_t SLICE_CHUNKS = STEP_CHUNKS / SLICES;
    static constexpr uint32_t PANEL_BLOCKS = GPU_TILE_ROWS / 16;
    static constexpr uint32_t A_BLOCKS = PANEL_BLOCKS / 2;
    static constexpr uint32_t B_BLOCKS = (PANELS - 1) * PANEL_BLOCKS / 4;
    /* A lane gets two columns from an mma, and stores this many pairs as one chunk. */
    static constexpr uint32_t PAIRS = IS_WIDE ? 1 : 4;
    static constexpr uint32_t ROW_CHUNKS = 2 * B_BLOCKS / PAIRS;

    using Chunk = ChunkOf<Type>;
    struct Operands {
        Chunk a[A_BLOCKS], b[B_BLOCKS];
    };

    SumOf<Type> sums[A_BLOCKS][2 * B_BLOCKS][4];

    static __device__ __forceinline__ Position at(uint32_t chunk, uint32_t member,
                                                  uint32_t /* depth */, bool in_a)
    {
        constexpr uint32_t run = CHUNK_ELEMENTS<Type> / 2;
        const uint32_t lane = chunk % WARP_THREADS;
        const uint32_t block = chunk % SLICE_CHUNKS / WARP_THREADS;
        const uint32_t first_k = (chunk / SLICE_CHUNKS * 4 + lane % 4) * run;
        if constexpr (!IS_WIDE) {
            /* The two rows of A take turns, a word at a time. */
            constexpr uint32_t word = run / 2;
            if (in_a)
                return {16 * block + member / word % 2 * 8 + lane / 4,
                        first_k + member / run * word + member % word};
        }
        /* The rows of B are dealt out so that a lane's pairs of columns lie side by side. */
        const uint32_t eight = 2 * block + member / run;
        const uint32_t pair = (eight / PAIRS * 4 + lane / 8) * PAIRS + eight % PAIRS;
        return {2 * pair + lane / 4 % 2, first_k + member % run};
    }

    static __device__ __forceinline__ Operands load(const uint4 *stage, uint32_t slice)
    {
        const Chunk *own = reinterpret_cast<const Chunk *>(stage) + slice * SLICE_CHUNKS +
                           threadIdx.x % WARP_THREADS;
        const uint32_t first_of_b = warp_column() * B_BLOCKS;
        const Chunk *a = own + warp_row<Type>() * A_BLOCKS * WARP_THREADS;
        const Chunk *b = own + (1 + first_of_b / PANEL_BLOCKS) * STEP_CHUNKS +
                         first_of_b % PANEL_BLOCKS * WARP_THREADS;
        Operands operands;
        UNROLL
        for (uint32_t i = 0; i < A_BLOCKS; i++)
            operands.a[i] = a[i * WARP_THREADS];
        UNROLL
        for (uint32_t j = 0; j < B_BLOCKS; j++)
            operands.b[j] = b[j * WARP_THREADS];
        return operands;
    }

    __device__ __forceinline__ void accumulate(const Operands &operands)
    {
        UNROLL
        for (uint32_t i = 0; i < A_BLOCKS; i++) {
            UNROLL
            for (uint32_t j = 0; j < B_BLOCKS; j++)
                mma_pair<Type>(sums[i][2 * j], sums[i][2 * j + 1], operands.a[i], operands.b[j]);
        }
    }

    template <typename Writer> __device__ __forceinline__ void hand_to(Writer &writer) const
    {
        const uint32_t lane = threadIdx.x % WARP_THREADS;
        UNROLL
        for (uint32_t i = 0; i < 2 * A_BLOCKS; i++) {
            UNROLL
            for (uint32_t j = 0; j < ROW_CHUNKS; j++) {
                SumOf<Type> chunk[2 * PAIRS];
                UNROLL
                for (uint32_t member = 0; member < 2 * PAIRS; member++)
                    chunk[member] = sums[i / 2][j * PAIRS + member / 2][i % 2 * 2 + member % 2];
                writer.put(chunk, (warp_row<Type>() * 2 * A_BLOCKS + i) * 8 + lane / 4,
                           (warp_column() * ROW_CHUNKS + j) * 4 + lane % 4);
            }
        }
    }
};

} // namespace

#if CHIP >= 75
PIPELINED_KERNEL_PAIR(mma_fp16, DTYPE_FP16, MmaPart)
PIPELINED_KERNEL_PAIR(mma_int8, DTYPE_INT8, MmaPart)
#elif CHIP >= 70
PIPELINED_KERNEL_PAIR(mma_fp16, DTYPE_FP16, VoltaPart)
#endif
#if CHIP >= 80
PIPELINED_KERNEL_PAIR(mma_bf16, DTYPE_BF16, MmaPart)
PIPELINED_KERNEL_PAIR(mma_tf32, DTYPE_TF32, MmaPart)
PIPELINED_KERNEL_PAIR(mma_fp64, DTYPE_FP64, MmaPart)
#endif
#if CHIP >= 89
PIPELINED_KERNEL_PAIR(mma_fp8, DTYPE_FP8, MmaPart)
#endif
