/* Checksums a finished tile and stores it, straight from each thread's registers. */
#pragma once

#include "kernels/gemm/gpu/lockstep.cuh"
#include "kernels/gemm/gpu/sums.cuh"

template <bool Exact> struct TileWriter {
    tile_place place;
    char *corner;
    size_t pitch;
    uint32_t faults;
    bool full_range;
    /* Keeps the weights from being worked out before the first tile, and spilled. */
    uint32_t origin = opaque_zero();
    TileSums tile = {};

    __device__ __forceinline__ TileWriter(const gemm_launch &launch, tile_place of)
        : place(of), corner(tile_output(&launch, of)), pitch(shape_output_pitch(launch.shape)),
          faults(threadIdx.x == 0 ? faults_striking(launch.fault, sm_id(), of.stamp, of.index) : 0),
          full_range(launch.recipe.full_range)
    {
    }

    __device__ __forceinline__ char *address_of(uint32_t row, uint32_t chunk) const
    {
        return corner + row * pitch + chunk * sizeof(uint4);
    }

    /* Takes the sums that make up 16 stored bytes. Thread 0 begins with the tile's first. */
    template <typename Sum, uint32_t Count>
    __device__ __forceinline__ void put(Sum (&sums)[Count], uint32_t row, uint32_t chunk)
    {
        const uint32_t group = row / GROUP_ROWS;
        const WordSums row_weights = weights_of_group(group / 2 + origin, group % 2) *
                                     weights_of(ROW_IN_GROUP, row % GROUP_ROWS + origin);
        row += origin;
        chunk += origin;
        sums[0] = corrupt(sums[0], faults);
        uint32_t digest = 0;
        UNROLL
        for (uint32_t i = 0; i < Count; i++)
            digest += key(sums[i], Exact, full_range, &tile.malformed) *
                      member_weight((chunk * Count + i) % CHUNK_COLUMNS);
        tile.digest += digest * chunk_weight(chunk * Count / CHUNK_COLUMNS) * row_weight(row);

        uint4 words;
        if constexpr (sizeof sums == sizeof words)
            memcpy(&words, sums, sizeof words);
        else
            words = {narrow_pair(sums[0], sums[1]), narrow_pair(sums[2], sums[3]),
                     narrow_pair(sums[4], sums[5]), narrow_pair(sums[6], sums[7])};
        tile.written =
            tile.written + add_chunk({}, words) * weights_of(CHUNK_IN_ROW, chunk) * row_weights;
        if (!(faults & FAULT_STALE))
            store_streaming(address_of(row, chunk), masked(words, store_mask(place.stamp)));
        faults = 0;
    }
};

/* Called by the whole block. Each thread's `part` has a hand_to() that takes a TileWriter. */
template <typename Part>
static __device__ __forceinline__ void write_tile(const gemm_launch &launch, tile_place place,
                                                  const Part &part)
{
    const auto write_with = [&](auto writer) {
        part.hand_to(writer);
        return writer.tile;
    };
    const TileSums tile = launch.recipe.exact ? write_with(TileWriter<true>(launch, place))
                                              : write_with(TileWriter<false>(launch, place));
    record_tile(place, tile, threadIdx.x == 0);
}

/* The loop of a block that works alone. `work` takes a tile_place, and reads `depth` bytes of each
 * of its rows of A and B. */
template <typename Work>
static __device__ __forceinline__ void for_each_tile(const gemm_launch &launch, uint32_t depth,
                                                     Work work)
{
    Lockstep lockstep(launch, threadIdx.x == 0, depth);
    for (uint32_t turn = first_turn(&launch, blockIdx.x); turn < turn_count(&launch);
         turn += launch.rotation.teams) {
        if (turn_has_job(&launch, turn)) {
            if (threadIdx.x == 0)
                send_heartbeat(launch, turn);
            lockstep.await_wave(turn);
            work(tile_of_turn(&launch, turn, 0));
        }
        lockstep.check_in();
    }
}
