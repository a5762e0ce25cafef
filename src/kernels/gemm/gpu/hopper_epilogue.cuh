/* What a Hopper consumer warp does with its finished 16 x 256 slice of a tile.
 *
 * wgmma leaves lane l with sums[4 * chunk + 2 * lower + odd], the element at
 * row l / 4 + 8 * lower and column 8 * chunk + 2 * (l % 4) + odd. */
#pragma once

#include "device/cuda/ptx/hopper.cuh"
#include "kernels/gemm/gpu/checks.cuh"
#include "kernels/gemm/gpu/sums.cuh"

constexpr uint32_t TILE_CHUNKS = TILE_ROW_BYTES / sizeof(uint4);
constexpr uint32_t BOX_CHUNKS = HOPPER_BOX_BYTES / sizeof(uint4);
constexpr uint32_t BOX_COLUMNS = BOX_CHUNKS * CHUNK_COLUMNS;
constexpr uint32_t SLICE_BOXES = TILE_CHUNKS / BOX_CHUNKS;
constexpr uint32_t STORE_BOX_BYTES = HOPPER_STORE_ROWS * HOPPER_BOX_BYTES;

struct Slice {
    const TensorMap *outputs;
    uint32_t staging; /* a box of this warp's own, so that no warp waits for another */
    uint32_t top;     /* the first row, within the tile */
    uint32_t lane;
};

template <bool Exact, typename Sum>
static __device__ __forceinline__ void digest_slice(const Sum (&sums)[128], Slice slice,
                                                    bool full_range, TileSums &tile)
{
    uint32_t folded[4] = {};
    UNROLL
    for (uint32_t i = 0; i < 128; i++)
        folded[i % 4] += key(sums[i], Exact, full_range, &tile.malformed) * chunk_weight(i / 4);
    UNROLL
    for (uint32_t i = 0; i < 4; i++)
        tile.digest += folded[i] * row_weight(slice.top + slice.lane / 4 + 8 * (i / 2)) *
                       member_weight(2 * (slice.lane % 4) + i % 2);
}

/* A slice that has left the accumulators. It waits in registers, and is stored a box at a time
 * while the next tile is multiplied. */
struct FinishedSlice {
    tile_place place;
    uint32_t words[2 * TILE_CHUNKS]; /* 16 bits of each sum */
    TileSums tile; /* until record_slice(), `written` has only the weights that are constants */
    bool drops_first_box; /* an injected fault */
};

static __device__ __forceinline__ bool leads(Slice slice)
{
    return slice.top == 0 && slice.lane == 0;
}

/* Fills in all of `finished` but its place. The warpgroup cannot multiply meanwhile. */
template <typename Sum>
static __device__ __forceinline__ void free_sums(const gemm_launch &launch, Sum (&sums)[128],
                                                 Slice slice, FinishedSlice &finished)
{
    const tile_place place = finished.place;
    const uint32_t faults =
        leads(slice) ? faults_striking(launch.fault, sm_id(), place.stamp, place.index) : 0;
    sums[0] = corrupt(sums[0], faults);

    finished = {};
    finished.place = place;
    finished.drops_first_box = (faults & FAULT_STALE) != 0;
    if (launch.recipe.exact)
        digest_slice<true>(sums, slice, false, finished.tile);
    else
        digest_slice<false>(sums, slice, launch.recipe.full_range, finished.tile);
    UNROLL
    for (uint32_t i = 0; i < 2 * TILE_CHUNKS; i++)
        finished.words[i] = narrow_pair(sums[2 * i], sums[2 * i + 1]);
}

static __device__ __forceinline__ void record_slice(Slice slice, FinishedSlice &finished)
{
    finished.tile.written =
        finished.tile.written * weights_of(GROUP_PAIR, slice.top / (2 * GROUP_ROWS)) *
        weights_of(ROW_IN_GROUP, slice.lane / 4) * weights_of(WORD_IN_CHUNK, slice.lane % 4);
    record_tile(finished.place, finished.tile, leads(slice));
}

/* Adds a box to the lane's checksum, and hands it to TMA. The boxes go in order,
 * and `box` is a constant. */
static __device__ __forceinline__ void store_box(uint32_t box, Slice slice, FinishedSlice &finished)
{
    const tile_place place = finished.place;
    const uint32_t mask = store_mask(place.stamp);
    const uint32_t row = slice.lane % HOPPER_STORE_ROWS;

    if (slice.lane == 0)
        box_stores_wait();
    __syncwarp();
    UNROLL
    for (uint32_t within = 0; within < BOX_CHUNKS; within += 2) {
        const uint32_t chunk = box * BOX_CHUNKS + within;
        uint32_t words[4];
        UNROLL
        for (uint32_t i = 0; i < 4; i++) {
            const uint32_t word = finished.words[2 * chunk + i];
            const WordSums weights =
                weights_of(CHUNK_IN_ROW, chunk + i / 2) * weights_of(GROUP_IN_PAIR, i % 2);
            finished.tile.written = finished.tile.written + terms_of(word) * weights;
            words[i] = word ^ mask;
        }
        const uint32_t swizzled = (within + slice.lane / HOPPER_STORE_ROWS) ^ row % 8;
        store_matrices(slice.staging + row * HOPPER_BOX_BYTES + swizzled * uint32_t{sizeof(uint4)},
                       words);
    }
    fence_for_copy_engine();
    __syncwarp();

    if (slice.lane == 0 && !(box == 0 && finished.drops_first_box)) {
        box_store(slice.outputs, (place.across * SLICE_BOXES + box) * BOX_COLUMNS,
                  place.output_row + slice.top, slice.staging, EVICT_FIRST);
        box_stores_commit();
    }
    if (box == SLICE_BOXES - 1)
        record_slice(slice, finished);
}
