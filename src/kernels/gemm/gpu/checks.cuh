/* The device's half of the verification, shared by all GPU kernels. */
#pragma once

#include "kernels/gemm/gpu/geometry.h"
#include "kernels/gemm/gpu/word_sums.cuh"
#include "kernels/gemm/shared/schedule.h"

/* One thread's part of a tile's checksums. */
struct TileSums {
    WordSums written;
    uint32_t digest;
    bool malformed;
};

static __device__ __forceinline__ uint32_t warp_sum(uint32_t value)
{
#if CHIP >= 80
    return __reduce_add_sync(0xffffffffU, value);
#else
    UNROLL
    for (int distance = WARP_THREADS / 2; distance > 0; distance /= 2)
        value += __shfl_xor_sync(0xffffffffU, value, distance);
    return value;
#endif
}

static __device__ __forceinline__ WordSums warp_sum(WordSums sums)
{
    UNROLL
    for (uint32_t &sum : sums.of)
        sum = warp_sum(sum);
    return sums;
}

static __device__ __forceinline__ uint4 masked(uint4 words, uint32_t mask)
{
    return {words.x ^ mask, words.y ^ mask, words.z ^ mask, words.w ^ mask};
}

/* Called by every thread that holds a part of the tile. One of them `signs` it. */
static __device__ __forceinline__ void record_tile(tile_place place, TileSums sums, bool signs)
{
    const uint32_t digest = warp_sum(sums.digest);
    const WordSums written = warp_sum(sums.written);
    if (threadIdx.x % WARP_THREADS == 0) {
        atomicAdd(&place.record->digest, digest);
        UNROLL
        for (uint32_t i = 0; i < WORD_SUMS; i++)
            atomicAdd(reinterpret_cast<uint32_t *>(&place.record->written) + i, written.of[i]);
    }
    if (sums.malformed)
        set_flag(&place.record->malformed);
    if (signs) {
        place.record->stamp = place.stamp;
        place.record->unit = static_cast<uint16_t>(sm_id());
    }
}

/* The heartbeat crosses the bus, so only the team that leads each wave of turns gives it. */
static __device__ __forceinline__ void send_heartbeat(const gemm_launch &launch, uint32_t turn)
{
    if (turn % launch.rotation.teams == 0)
        *static_cast<volatile uint32_t *>(launch.heartbeat) =
            mix32(launch.compute.first_stamp) + turn;
}

/* The weighted sums of one column of a stored tile, 16 bytes wide. */
static __device__ __forceinline__ WordSums read_column(const char *chunk, uint32_t pitch,
                                                       uint32_t mask)
{
    WordSums sums = {};
#pragma unroll 1
    for (uint32_t group = 0; group < GPU_TILE_ROWS / GROUP_ROWS; group++) {
        uint4 words[GROUP_ROWS];
        UNROLL
        for (uint32_t i = 0; i < GROUP_ROWS; i++)
            words[i] = load_streaming(chunk + (group * GROUP_ROWS + i) * pitch);
        WordSums of_group = {};
        UNROLL
        for (uint32_t i = 0; i < GROUP_ROWS; i++)
            of_group = add_chunk(of_group, masked(words[i], mask), weights_of(ROW_IN_GROUP, i));
        sums = sums + of_group * weights_of_group(group / 2, group % 2);
    }
    return sums;
}

/* The checksum of a stored tile. A whole warp calls it. */
static __device__ __forceinline__ stored_sum read_tile(const gemm_launch &launch, tile_place place,
                                                       uint32_t row_bytes)
{
    const uint32_t lane = threadIdx.x % WARP_THREADS;
    WordSums sums = {};
    for (uint32_t left = 0; left < row_bytes / sizeof(uint4); left += WARP_THREADS)
        sums = sums + weights_of(CHUNK_IN_ROW, left + lane) *
                          read_column(tile_output(&launch, place) + (left + lane) * sizeof(uint4),
                                      static_cast<uint32_t>(shape_output_pitch(launch.shape)),
                                      store_mask(place.stamp));
    sums = warp_sum(sums);
    stored_sum whole;
    static_assert(sizeof whole == sizeof sums);
    memcpy(&whole, &sums, sizeof whole);
    return whole;
}

/* Checksums the stored tiles of launch.read_back, a warp to a tile. */
static __device__ __forceinline__ void
read_back_tiles(const gemm_launch &launch, uint32_t row_bytes, uint32_t warp, uint32_t warps)
{
    const uint32_t tiles = shape_tiles(launch.shape);
    for (uint32_t item = warp; item < launch.read_back.count * tiles; item += warps) {
        const tile_place place = place_tile(&launch, launch.read_back, item / tiles, item % tiles);
        const stored_sum sum = read_tile(launch, place, row_bytes);
        if (threadIdx.x % WARP_THREADS == 0) {
            place.record->read_back = sum;
            place.record->reader = static_cast<uint16_t>(sm_id());
            place.record->was_read = 1;
        }
    }
}
