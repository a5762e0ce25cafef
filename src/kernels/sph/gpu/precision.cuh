/* The kernels' bodies in the precision `scalar`. It is included once for each, in a namespace. */

namespace pairs
{

using real = scalar;
using mask = bool;

PHYSICS real load(const sph_job *job, int field, uint64_t at)
{
    return static_cast<const real *>(column_of(job, field))[at];
}

PHYSICS void store(const sph_job *job, int field, uint64_t at, uint32_t, real value)
{
    static_cast<real *>(column_of(job, field))[at] = value;
}

#include "kernels/sph/shared/one_lane.h"
#include "kernels/sph/shared/pairs.h"

struct alignas(PACK_BYTES) Neighbour : body {
};
static_assert(sizeof(Neighbour) == BODY_NUMBERS * sizeof(scalar), "the launch sizes the tile");

PHYSICS uint32_t place_in_tile(uint64_t particle, uint64_t tile)
{
    const uint64_t place = particle < tile ? 0 : particle - tile;
    return place < PAIR_THREADS ? place : uint64_t{PAIR_THREADS};
}

template <int DIMENSIONS, bool IS_FORCE> PHYSICS void sweep(const sph_job &job)
{
    Neighbour *neighbours = reinterpret_cast<Neighbour *>(shared_memory());
    const uint32_t group = group_particles(job.item_size);
    const uint64_t start = uint64_t{blockIdx.x / group_blocks(job.item_size)} * group;
    const uint64_t end = job.count - start < group ? job.count : start + group;
    const uint64_t first = start + blockIdx.x % group_blocks(job.item_size) * PAIR_THREADS;
    const bool has_particle = first + threadIdx.x < end;
    const uint64_t own = has_particle ? first + threadIdx.x : start;
    const uint64_t own_start = item_start(&job, own);
    const uint64_t own_end = has_particle ? item_end(&job, own) : own_start;
    body i;
    sums sums;
    load_body(&i, &job, own, DIMENSIONS, IS_FORCE);
    start_sums(&sums, &i, IS_FORCE);

    uint32_t beat = blockIdx.x;
    for (uint64_t tile = start; tile < end; tile += PAIR_THREADS) {
        if (++beat % TILES_PER_HEARTBEAT == 0 && threadIdx.x == 0)
            *static_cast<volatile uint32_t *>(job.heartbeat) = beat;
        __syncthreads();
        if (tile + threadIdx.x < end)
            load_body(&neighbours[threadIdx.x], &job, tile + threadIdx.x, DIMENSIONS, IS_FORCE);
        __syncthreads();
        const Neighbour *stop = neighbours + place_in_tile(own_end, tile);
#pragma unroll 4
        for (const Neighbour *j = neighbours + place_in_tile(own_start, tile); j < stop; j++)
            add_pair(&sums, &i, j, DIMENSIONS, IS_FORCE);
    }
    if (has_particle)
        store_sums(&sums, &job, own, 1, DIMENSIONS, IS_FORCE);
}

} // namespace pairs

namespace streams
{

constexpr uint32_t LANES = PACK_BYTES / sizeof(scalar);

struct alignas(PACK_BYTES) real {
    scalar lanes[LANES];
};

#define IN_EACH_LANE(value)                                                                        \
    real result;                                                                                   \
    UNROLL                                                                                         \
    for (uint32_t lane = 0; lane < LANES; lane++)                                                  \
        result.lanes[lane] = value;                                                                \
    return result

PHYSICS real splat(scalar value)
{
    IN_EACH_LANE(value);
}

PHYSICS real operator+(real one, real other)
{
    IN_EACH_LANE(one.lanes[lane] + other.lanes[lane]);
}

PHYSICS real operator*(real one, real other)
{
    IN_EACH_LANE(one.lanes[lane] * other.lanes[lane]);
}

PHYSICS real larger(real one, real other)
{
    IN_EACH_LANE(::larger(one.lanes[lane], other.lanes[lane]));
}

PHYSICS real root(real value)
{
    IN_EACH_LANE(square_root(value.lanes[lane]));
}

#undef IN_EACH_LANE

PHYSICS real load(const sph_job *job, int field, uint64_t at)
{
    return static_cast<const real *>(column_of(job, field))[at / LANES];
}

PHYSICS void store(const sph_job *job, int field, uint64_t at, uint32_t, real value)
{
    static_cast<real *>(column_of(job, field))[at / LANES] = value;
}

PHYSICS void set_flags(uint8_t *flags)
{
    if constexpr (LANES == sizeof(uint32_t))
        *reinterpret_cast<uint32_t *>(flags) = 0x01010101;
    else
        *reinterpret_cast<uint16_t *>(flags) = 0x0101;
}

#include "kernels/sph/shared/streams.h"

template <auto VISIT, int DIMENSIONS> PHYSICS void sweep(const sph_job &job)
{
    const uint64_t at = (uint64_t{blockIdx.x} * STREAM_THREADS + threadIdx.x) * LANES;
    if (at < job.count)
        VISIT(&job, at, DIMENSIONS);
}

} // namespace streams
