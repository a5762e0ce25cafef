/* A read-back that does not match may be the reader's own error, so other units read that tile
 * again before it is overwritten. */
#pragma once

#include "kernels/gemm/shared/launch.h"

/* The number of units that look at each record. Two of them may be its writer and its first
 * reader. */
enum {
    MAX_REREADERS = 4
};

SHARED_FUNCTION uint32_t reread_passes(uint32_t workers)
{
    return workers < MAX_REREADERS ? workers : (uint32_t)MAX_REREADERS;
}

/* In each pass a worker takes every `workers`-th item, from this one. The workers that share an
 * item are far apart, since neighbouring SMs share hardware. */
SHARED_FUNCTION uint32_t first_reread_item(uint32_t worker, uint32_t workers, uint32_t pass)
{
    return (worker + pass * (workers / reread_passes(workers))) % workers;
}

SHARED_FUNCTION stored_sum *kept_sum(const struct gemm_launch *launch, struct tile_place place)
{
    const size_t tile_row = place.output_row / launch->shape.tile_rows;
    return launch->memory.kept_sums + tile_row * launch->shape.tiles_across + place.across;
}

/* Saves the writer's checksum for the recheck, whose own records have none. */
SHARED_FUNCTION void keep_sum(const struct gemm_launch *launch, struct tile_place place)
{
    if (launch->memory.kept_sums && !launch->rechecks_kept)
        *kept_sum(launch, place) = place.record->written;
}

SHARED_FUNCTION stored_sum expected_sum(const struct gemm_launch *launch, struct tile_place place)
{
    return launch->rechecks_kept ? *kept_sum(launch, place) : place.record->written;
}

SHARED_FUNCTION bool needs_reread(const struct gemm_launch *launch, struct tile_place place,
                                  uint32_t unit)
{
    return place.record->was_read && place.record->reader != unit &&
           place.record->read_back != expected_sum(launch, place);
}

/* A writer that matches its own checksum proves nothing: it may have repeated its error. */
SHARED_FUNCTION void record_reread(const struct gemm_launch *launch, struct tile_place place,
                                   uint32_t unit, stored_sum sum)
{
    if (sum != expected_sum(launch, place))
        set_flag(&place.record->found_changed);
    else if (launch->rechecks_kept || unit != place.record->unit)
        set_flag(&place.record->found_intact);
}
