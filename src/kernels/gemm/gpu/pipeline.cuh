/* The main loop of the portable kernels. A block stays on its SM for the whole launch. Its inputs
 * pass through a ring of stages in shared memory, and from there into two sets of registers, so
 * that both moves are hidden behind the arithmetic.
 *
 * The fill has put each step of a panel in the order in which the warps read it. A stage is a
 * plain copy of one step of A's panel and then of B's one or two.
 *
 * A Part is what one thread holds of the tile, and has
 *
 *   PANELS                       of A and B together
 *   SLICES                       into which it cuts a step
 *   Operands load(stage, slice)
 *   accumulate(operands)
 *   hand_to(writer) */
#pragma once

#include "device/cuda/ptx/async_copy.cuh"
#include "kernels/gemm/gpu/fill.cuh"
#include "kernels/gemm/gpu/tile_writer.cuh"

constexpr uint32_t STEP_CHUNKS = GPU_TILE_ROWS * PIPELINE_STEP_BYTES / sizeof(uint4);

/* Whether a warp that has only padding leaves out the arithmetic. In the other kernels that makes
 * ptxas put the main loop's loads too close to their use. */
template <dtype Type>
constexpr bool SKIPS_PADDING = CHIP == 90 && (Type == DTYPE_FP32 || Type == DTYPE_FP64);

/* The eight warps stand in two rows of four. Warps four apart share a scheduler. If they stand in
 * different halves both down and across, a tile that is half padding takes half the time. */
template <dtype Type> static __device__ __forceinline__ uint32_t warp_row()
{
    const uint32_t warp = threadIdx.x / WARP_THREADS;
    return (SKIPS_PADDING<Type> ? warp + warp / 4 : warp) % 2;
}

static __device__ __forceinline__ uint32_t warp_column()
{
    return threadIdx.x / WARP_THREADS / 2;
}

/* The ballot shows the compiler that the answer is the same throughout the warp. Without it, the
 * main loop is scheduled less well. */
template <dtype Type>
static __device__ __forceinline__ bool has_only_padding(product_shape shape, tile_place place)
{
    const uint32_t top = place.down * GPU_TILE_ROWS + warp_row<Type>() * (GPU_TILE_ROWS / 2);
    const uint32_t left = (4 * place.across + warp_column()) * (shape.tile_columns / 4);
    return __ballot_sync(0xffffffffU, top < shape.size && left < shape.size) == 0;
}

/* Spreads the tiles that share a panel evenly along it, so that none finds in L2 what another read.
 * The misses load the memory too, so fp32 draws about 100 W more on an H100.
 * The order of a tile's sums depends on its place alone, so all units still agree. */
static __device__ __forceinline__ uint32_t staggered_start(tile_place place, uint32_t steps)
{
    constexpr uint32_t golden_part = 0x9e3779b9U;
    const uint32_t part = place.down * (UINT32_MAX / BAND_TILE_ROWS) + place.across * golden_part;
    return static_cast<uint32_t>(uint64_t{part} * steps >> 32);
}

/* Moves one step after another into the ring. Before Ampere each goes through the registers. */
template <uint32_t Panels, bool WarpsDiverge> struct Feeder {
    static constexpr bool IS_ASYNCHRONOUS = CHIP >= 80;
    static constexpr uint32_t STAGES = IS_ASYNCHRONOUS ? PIPELINE_STAGES : SYNCHRONOUS_STAGES;
    static constexpr uint32_t STAGE_CHUNKS = Panels * STEP_CHUNKS;
    static constexpr uint32_t LOADS = STEP_CHUNKS / PIPELINE_THREADS;

    const uint4 *sources[Panels];
    uint32_t steps;
    uint32_t last_before_wrap;
    uint4 carried[Panels * LOADS] = {};

    static __device__ __forceinline__ uint4 *stage_of(uint32_t step)
    {
        return reinterpret_cast<uint4 *>(shared_memory()) + step % STAGES * STAGE_CHUNKS;
    }

    __device__ __forceinline__ Feeder(const gemm_launch &launch, tile_place place,
                                      uint32_t step_count)
        : steps(step_count)
    {
        const uint32_t first = launch.staggers ? staggered_start(place, steps) : 0;
        last_before_wrap = steps - 1 - first;
        const uint32_t first_of_b = launch.shape.tiles_down + place.across * (Panels - 1);
        UNROLL
        for (uint32_t i = 0; i < Panels; i++) {
            const size_t panel = i == 0 ? place.down : first_of_b + i - 1;
            sources[i] = static_cast<const uint4 *>(launch.memory.inputs) +
                         (panel * steps + first) * STEP_CHUNKS + threadIdx.x;
        }
    }

    __device__ __forceinline__ void start(uint32_t step)
    {
        if (step < steps) {
            UNROLL
            for (uint32_t i = 0; i < Panels * LOADS; i++) {
                const uint4 *source = sources[i / LOADS] + i % LOADS * PIPELINE_THREADS;
                if constexpr (IS_ASYNCHRONOUS)
                    copy_start(stage_of(step) + i * PIPELINE_THREADS + threadIdx.x, source);
                else
                    carried[i] = *source;
            }
        }
        const int32_t stride = step == last_before_wrap ? 1 - static_cast<int32_t>(steps) : 1;
        UNROLL
        for (const uint4 *&source : sources)
            source += stride * int32_t{STEP_CHUNKS};
        if constexpr (IS_ASYNCHRONOUS)
            copies_commit();
    }

    /* After this the block may read `step`, and overwrite the one before it. */
    __device__ __forceinline__ void await(uint32_t step)
    {
        if constexpr (IS_ASYNCHRONOUS) {
            copies_wait<STAGES - 2>();
        } else {
            UNROLL
            for (uint32_t i = 0; i < Panels * LOADS; i++)
                stage_of(step)[i * PIPELINE_THREADS + threadIdx.x] = carried[i];
        }
        /* Unlike __syncthreads(), this may be reached from several places in the code. */
        if constexpr (WarpsDiverge)
            __barrier_sync(0);
        else
            __syncthreads();
    }
};

template <dtype Type, typename Part>
static __device__ __forceinline__ void
multiply_tile(Part &part, Feeder<Part::PANELS, SKIPS_PADDING<Type>> feeder, bool only_feeds)
{
    constexpr uint32_t lead = feeder.STAGES - 1;
    /* Other warps may still be reading the ring for the tile before. */
    __syncthreads();
    UNROLL
    for (uint32_t step = 0; step < lead; step++)
        feeder.start(step);
    feeder.await(0);
    /* Such a warp meets the others at each of their barriers, and its sums stay zero. */
    if (only_feeds) {
#pragma unroll 1
        for (uint32_t step = 0; step < feeder.steps; step++) {
            feeder.start(step + lead);
            feeder.await(step + 1);
        }
        return;
    }
    typename Part::Operands operands[2];
    operands[0] = Part::load(feeder.stage_of(0), 0);
#pragma unroll 1
    for (uint32_t step = 0; step < feeder.steps; step++) {
        UNROLL
        for (uint32_t slice = 0; slice < Part::SLICES; slice++) {
            const bool is_last = slice + 1 == Part::SLICES;
            if (is_last)
                feeder.await(step + 1);
            operands[(slice + 1) % 2] =
                Part::load(feeder.stage_of(step + is_last), (slice + 1) % Part::SLICES);
            if (slice == 0)
                feeder.start(step + lead);
            part.accumulate(operands[slice % 2]);
        }
    }
}

template <dtype Type, typename Part>
static __device__ __forceinline__ void multiply_tiles(const gemm_launch &launch)
{
    const uint32_t depth = launch.shape.depth * ELEMENT_BYTES<Type>;
    for_each_tile(launch, depth, [&](tile_place place) {
        Part part = {};
        multiply_tile<Type>(part, {launch, place, depth / PIPELINE_STEP_BYTES},
                            SKIPS_PADDING<Type> && has_only_padding<Type>(launch.shape, place));
        write_tile(launch, place, part);
    });
}

/* A Part is also the Layout of its inputs. */
// NOLINTBEGIN(bugprone-macro-parentheses): types cannot have them
#define PIPELINED_KERNEL_PAIR(name, type, Part)                                                    \
    FILL_KERNEL(fill_##name, type, Part<type>)                                                     \
    extern "C" __global__ void __launch_bounds__(PIPELINE_THREADS, 1)                              \
        name(const __grid_constant__ gemm_launch launch)                                           \
    {                                                                                              \
        multiply_tiles<type, Part<type>>(launch);                                                  \
    }
// NOLINTEND(bugprone-macro-parentheses)
