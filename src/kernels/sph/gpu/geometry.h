/* The shapes of the launches. */
#pragma once

#include "verify/shared/hash.h"

enum {
    /* A thread has a particle, and a block brings this many neighbours into shared memory. */
    PAIR_THREADS = 128,
    BODY_NUMBERS = 16,
    /* A thread moves this many bytes of each column. */
    STREAM_THREADS = 256,
    PACK_BYTES = 16,
};

/* A block that straddled two items would walk through both. So the particles are cut into groups,
 * of one item or of as many as fit a block, and each group starts a block. */
SHARED_FUNCTION uint32_t group_particles(uint32_t item_size)
{
    return item_size < PAIR_THREADS ? PAIR_THREADS / item_size * item_size : item_size;
}

SHARED_FUNCTION uint32_t group_blocks(uint32_t item_size)
{
    return (item_size + PAIR_THREADS - 1) / PAIR_THREADS;
}
