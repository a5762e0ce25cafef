/* A warp of the Hopper kernel that multiplies: 16 rows of each of its block's tiles. */
#pragma once

#include "kernels/gemm/gpu/hopper_epilogue.cuh"
#include "kernels/gemm/gpu/hopper_ring.cuh"

constexpr uint32_t WGMMA_ROWS = 64;
constexpr uint32_t WGMMA_DEPTH_BYTES = 32;
constexpr uint32_t NO_BARRIER = 0;

/* Describes rows of 128 swizzled bytes to wgmma: start, step between groups of 8 rows, mode. */
static __device__ __forceinline__ uint64_t operand(uint32_t address)
{
    return (address & 0x3ffffU) >> 4 | uint64_t{1} << 16 | uint64_t{SWIZZLE_BYTES >> 4} << 32 |
           uint64_t{1} << 62;
}

/* The team's first turn from this one on that has a job, or one past the launch's last. */
static __device__ __forceinline__ uint32_t turn_with_job(const gemm_launch &launch, uint32_t turn)
{
    while (turn < turn_count(&launch) && !turn_has_job(&launch, turn))
        turn += launch.rotation.teams;
    return turn;
}

template <dtype Type, uint32_t Cluster> struct Consumer {
    /* A tile is multiplied in these parts. Each ends with a short piece of other work, during which
     * the products that are under way keep the tensor cores busy. */
    enum Part : uint32_t {
        FIND_PLACE = SLICE_BOXES, /* the parts before it store a box of the previous tile */
        FIND_NEXT_TILE,
        LAST_PART,
    };

    const gemm_launch &launch;
    Ring ring;
    const Slice slice;
    const uint32_t group;
    const uint32_t depth = launch.shape.size * ELEMENT_BYTES<Type>; /* without the padding */
    const uint32_t stages = (depth + HOPPER_BOX_BYTES - 1) / HOPPER_BOX_BYTES;
    /* If half of the last stage is padding, that half is left out. */
    const uint32_t whole_stages = (depth + HOPPER_BOX_BYTES / 2 - 1) / HOPPER_BOX_BYTES;

    SumOf<Type> sums[128] = {};
    uint32_t in_use = NO_BARRIER; /* where to release the stage that wgmma is still reading */
    bool has_slice_to_store = false;
    FinishedSlice finished = {};
    /* These move on to the next tile before the present one is done. */
    uint32_t turn = 0;
    uint32_t quarters_to_come = 0;

    __device__ __forceinline__ Consumer(const gemm_launch &of, const TensorMap *outputs, Ring start,
                                        uint32_t warp)
        : launch(of), ring(start), slice{outputs, start.staging() + warp * STORE_BOX_BYTES,
                                         warp * HOPPER_STORE_ROWS, threadIdx.x % WARP_THREADS},
          group(warp / GROUP_WARPS)
    {
    }

    __device__ __forceinline__ tile_place place() const
    {
        return tile_of_turn(&launch, turn, blockIdx.x % Cluster);
    }

    __device__ __forceinline__ void find_tile_from(uint32_t earliest)
    {
        turn = turn_with_job(launch, earliest);
        if (turn >= turn_count(&launch))
            return;
        const bool has_rows = place().down * GPU_TILE_ROWS + group * WGMMA_ROWS < launch.shape.size;
        quarters_to_come = has_rows ? quarters_of(launch, place()) : 0;
    }

    /* Every producer of the cluster writes into this block's stage, so each is told that it is
     * free. */
    __device__ __forceinline__ void release_stage()
    {
        if (in_use != NO_BARRIER && slice.lane < Cluster) {
            if (Cluster == 1)
                barrier_arrive(in_use);
            else
                barrier_arrive_at(in_use, slice.lane);
        }
        in_use = NO_BARRIER;
    }

    template <uint32_t Quarters, uint32_t Bytes = HOPPER_BOX_BYTES>
    __device__ __forceinline__ void start_products(bool accumulate = true)
    {
        const uint64_t a = operand(ring.data() + group * WGMMA_ROWS * HOPPER_BOX_BYTES);
        const uint64_t b = operand(ring.data() + LOAD_BOX_BYTES);
        wgmma_begin();
        UNROLL
        for (uint32_t offset = 0; offset != Bytes; offset += WGMMA_DEPTH_BYTES)
            wgmma<Type, Quarters * QUARTER_COLUMNS>(sums, a + (offset >> 4), b + (offset >> 4),
                                                    accumulate || offset > 0);
        wgmma_commit();
    }

    __device__ __forceinline__ void next_stage()
    {
        in_use = ring.empty();
        ring.advance();
    }

    /* Leaves this stage running, and releases the one before. */
    __device__ __forceinline__ void multiply_stage(uint32_t stage, uint32_t quarters)
    {
        barrier_wait(ring.full(), ring.parity);
        if (quarters == 4 && stage < whole_stages)
            start_products<4>();
        else if (quarters == 4)
            start_products<4, HOPPER_BOX_BYTES / 2>();
        else if (quarters == 3)
            start_products<3>();
        else if (quarters == 2)
            start_products<2>();
        else if (quarters == 1)
            start_products<1>();
        else /* no rows: an empty group of products, so that the wait below counts the same */
            start_products<1, 0>();
        wgmma_wait<1>();
        release_stage();
        next_stage();
    }

    __device__ __forceinline__ void await_products()
    {
        wgmma_wait<0>();
        release_stage();
    }

    __device__ __forceinline__ uint32_t end_of(uint32_t part) const
    {
        return part < LAST_PART ? (part + 1) * (stages / (LAST_PART + 1)) : stages;
    }

    __device__ __forceinline__ void end_part(uint32_t part)
    {
        UNROLL
        for (uint32_t box = 0; box < SLICE_BOXES; box++) {
            if (part == box && has_slice_to_store)
                store_box(box, slice, finished);
        }
        if (part == FIND_PLACE)
            finished.place = place();
        if (part == FIND_NEXT_TILE)
            find_tile_from(turn + launch.rotation.teams);
    }

    __device__ __forceinline__ void multiply_tile(uint32_t quarters)
    {
        /* The first stage is always whole, which sets the sums of the padding to zero. A wgmma of
         * another shape may not overlap it. */
        barrier_wait(ring.full(), ring.parity);
        start_products<4>(false);
        next_stage();
        if (quarters < 4)
            await_products();
#pragma unroll 1
        for (uint32_t part = 0, stage = 1; part <= LAST_PART; part++) {
#pragma unroll 1
            for (; stage < end_of(part); stage++)
                multiply_stage(stage, quarters);
            end_part(part);
        }
        await_products();
        wgmma_results_ready(sums);
        free_sums(launch, sums, slice, finished);
    }

    __device__ __forceinline__ void run()
    {
        find_tile_from(first_turn(&launch, blockIdx.x / Cluster));
        for (; turn < turn_count(&launch); has_slice_to_store = true)
            multiply_tile(quarters_to_come);
        UNROLL
        for (uint32_t box = 0; box < SLICE_BOXES; box++)
            end_part(box);
        if (slice.lane == 0)
            box_stores_wait();
    }
};
