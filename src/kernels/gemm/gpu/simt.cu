/* The product on the ordinary fp32 and fp64 cores. A thread computes 8 rows by four chunks of a
 * tile that is 128 x 256 in fp32 and 128 x 128 in fp64. */
#include "kernels/gemm/gpu/pipeline.cuh"

namespace
{

/* A panel is transposed: a slice is one column of it. */
template <dtype Type> struct SimtPart {
    using Real = SumOf<Type>;
    static constexpr uint32_t RUN = CHUNK_ELEMENTS<Type>;
    static constexpr uint32_t SLICES = PIPELINE_STEP_BYTES / sizeof(Real);
    static constexpr uint32_t SLICE_CHUNKS = GPU_TILE_ROWS / RUN;
    static constexpr uint32_t ROWS = 8;
    static constexpr uint32_t A_CHUNKS = ROWS / RUN;
    static constexpr uint32_t B_CHUNKS = 4;
    static constexpr uint32_t COLUMNS = B_CHUNKS * RUN;
    static constexpr uint32_t PANELS = 1 + 16 * COLUMNS / GPU_TILE_ROWS;

    struct alignas(sizeof(uint4)) Chunk {
        Real values[RUN];
    };
    struct Operands {
        Chunk a[A_CHUNKS], b[B_CHUNKS];
    };

    Real sums[ROWS][COLUMNS];

    static __device__ __forceinline__ Position at(uint32_t chunk, uint32_t member,
                                                  uint32_t /* depth */, bool /* in_a */)
    {
        return {chunk % SLICE_CHUNKS * RUN + member, chunk / SLICE_CHUNKS};
    }

    /* A warp is 8 lanes down and 4 across. Shared memory serves a read twice as fast when each
     * lane shares its address with lane ^ 1 or lane ^ 2, as it does here. */
    static __device__ __forceinline__ uint32_t chunk_of_a(uint32_t i)
    {
        return (warp_row<Type>() * A_CHUNKS + i) * 8 + threadIdx.x / 2 % 8;
    }

    static __device__ __forceinline__ uint32_t chunk_of_b(uint32_t j)
    {
        return (warp_column() * B_CHUNKS + j) * 4 + threadIdx.x / 16 % 2 * 2 + threadIdx.x % 2;
    }

    static __device__ __forceinline__ Operands load(const uint4 *stage, uint32_t slice)
    {
        const Chunk *column = reinterpret_cast<const Chunk *>(stage) + slice * SLICE_CHUNKS;
        const Chunk *a = column + chunk_of_a(0);
        const Chunk *b = column + (1 + chunk_of_b(0) / SLICE_CHUNKS) * STEP_CHUNKS +
                         chunk_of_b(0) % SLICE_CHUNKS;
        Operands operands;
        UNROLL
        for (uint32_t i = 0; i < A_CHUNKS; i++)
            operands.a[i] = a[i * 8];
        UNROLL
        for (uint32_t j = 0; j < B_CHUNKS; j++)
            operands.b[j] = b[j * 4];
        return operands;
    }

    /* The order zigzags, so that each multiply-add shares an operand with the one before. */
    __device__ __forceinline__ void accumulate(const Operands &operands)
    {
        UNROLL
        for (uint32_t i = 0; i < ROWS; i++) {
            UNROLL
            for (uint32_t turn = 0; turn < COLUMNS; turn++) {
                const uint32_t j = i % 2 ? COLUMNS - 1 - turn : turn;
                sums[i][j] +=
                    operands.a[i / RUN].values[i % RUN] * operands.b[j / RUN].values[j % RUN];
            }
        }
    }

    template <typename Writer> __device__ __forceinline__ void hand_to(Writer &writer) const
    {
        UNROLL
        for (uint32_t i = 0; i < ROWS; i++) {
            UNROLL
            for (uint32_t j = 0; j < B_CHUNKS; j++) {
                Real chunk[RUN];
                UNROLL
                for (uint32_t member = 0; member < RUN; member++)
                    chunk[member] = sums[i][j * RUN + member];
                writer.put(chunk, chunk_of_a(i / RUN) * RUN + i % RUN, chunk_of_b(j));
            }
        }
    }
};

} // namespace

PIPELINED_KERNEL_PAIR(simt_fp32, DTYPE_FP32, SimtPart)
PIPELINED_KERNEL_PAIR(simt_fp64, DTYPE_FP64, SimtPart)
