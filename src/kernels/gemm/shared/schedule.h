/* Which unit computes which tile, and in what order. */
#pragma once

#include "kernels/gemm/shared/launch.h"

/* Jobs snake through bands of this many tile rows. The tiles in flight then form a rough square,
 * which needs the fewest rows of A and B in the cache. On an H100, bands of 32 rows are 1% slower,
 * and bands of 8 are 0.4% slower. */
enum {
    BAND_TILE_ROWS = 16
};

/* The smallest stride that has no factor in common with the number of teams. Every team then gets
 * every job in turn, and none is left with the tiles at the edge, which are partly padding. */
SHARED_FUNCTION uint32_t rotation_stride(uint32_t jobs, uint32_t teams)
{
    for (uint32_t stride = jobs;; stride++) {
        uint32_t factor = 2;
        while (factor <= teams && (stride % factor != 0 || teams % factor != 0))
            factor++;
        if (factor > teams)
            return stride;
    }
}

/* A team takes every `teams`-th turn of a launch, from this one up to turn_count(). */
SHARED_FUNCTION uint32_t first_turn(const struct gemm_launch *launch, uint32_t team)
{
    return (team + launch->rotation.teams - launch->rotation.first_team) % launch->rotation.teams;
}

SHARED_FUNCTION uint32_t turn_count(const struct gemm_launch *launch)
{
    return launch->compute.count * launch->rotation.stride;
}

/* False for the empty turns that pad a product's jobs to the stride. */
SHARED_FUNCTION bool turn_has_job(const struct gemm_launch *launch, uint32_t turn)
{
    return turn % launch->rotation.stride * launch->rotation.team_size < shape_tiles(launch->shape);
}

SHARED_FUNCTION struct tile_place tile_of_turn(const struct gemm_launch *launch, uint32_t turn,
                                               uint32_t member)
{
    const struct product_shape shape = launch->shape;
    const uint32_t order = turn % launch->rotation.stride * launch->rotation.team_size + member;
    const uint32_t band = order / (BAND_TILE_ROWS * shape.tiles_across);
    const uint32_t within = order % (BAND_TILE_ROWS * shape.tiles_across);
    const uint32_t top = band * BAND_TILE_ROWS;
    const uint32_t rows_left = shape.tiles_down - top;
    const uint32_t height = rows_left < BAND_TILE_ROWS ? rows_left : (uint32_t)BAND_TILE_ROWS;
    const uint32_t step = within / height;
    const uint32_t across = band % 2 ? shape.tiles_across - 1 - step : step;
    return place_tile(launch, launch->compute, turn / launch->rotation.stride,
                      (top + within % height) * shape.tiles_across + across);
}
