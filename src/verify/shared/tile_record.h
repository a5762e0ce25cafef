/* What the vote needs to know of a kernel that computes its result in tiles. */
#pragma once

#include "verify/shared/fault.h"

/* With only a seed, the inputs are normally distributed. At most one other member is set. */
struct input_recipe {
    uint64_t seed;
    bool exact;       /* small integers */
    bool full_range;  /* every exponent that the precision has */
    uint8_t sparsity; /* each row is zeros up to its last 1 / 2^sparsity */
};

/* Takes each tile's inputs to the tile so far down and across from it, wrapping at the edges. */
struct tile_shift {
    uint32_t down, across;
};

/* A checksum of the words of a tile in memory. */
typedef __uint128_t stored_sum;

/* One for each tile of each product. Zeroed before the launch, and judged on the host. */
struct tile_record {
    stored_sum written;   /* checksum of what the unit meant to store */
    stored_sum read_back; /* the same checksum of what memory held afterwards */
    uint32_t digest;      /* checksum of the accumulators, before rounding */
    uint32_t stamp;
    uint16_t unit;
    uint16_t reader; /* the unit that gave read_back */
    uint8_t malformed;
    uint8_t was_read;
    uint8_t found_intact, found_changed; /* by other units, if read_back did not match */
};
