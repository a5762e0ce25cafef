/* The two checksums of a tile. docs/verification.md explains what each one proves.
 *
 *   digest  = sum of key(element) * row_weight * column_weight, modulo 2^32
 *   written = sum of stored word  * row_weight * word_weight, modulo 2^64
 *
 * That is how the CPU sums `written`. For a GPU, see gpu/word_sums.cuh.
 *
 * The weights are odd, so a single wrong element always changes the sum. They are products of
 * separate factors, so that a kernel can fold its registers with compile-time constants. */
#pragma once

#include <math.h>

#include "verify/shared/hash.h"

enum {
    /* A tile's rows are this long in memory, or a multiple of it. */
    TILE_ROW_BYTES = 512,
    CHUNK_WORDS = 4,
    CHUNK_COLUMNS = 8,
};

#define RESULT_LIMIT 16777216.0F

/* No sound result reaches this. */
SHARED_FUNCTION float result_limit(bool full_range)
{
    return full_range ? INFINITY : RESULT_LIMIT;
}

SHARED_FUNCTION uint32_t row_weight(uint32_t row)
{
    return mix32(row + 0x10000U) | 1U;
}

SHARED_FUNCTION uint32_t chunk_weight(uint32_t chunk)
{
    return mix32(chunk + 0x20000U) | 1U;
}

SHARED_FUNCTION uint32_t member_weight(uint32_t member)
{
    return mix32(member + 0x30000U) | 1U;
}

SHARED_FUNCTION uint32_t column_weight(uint32_t column)
{
    return chunk_weight(column / CHUNK_COLUMNS) * member_weight(column % CHUNK_COLUMNS);
}

SHARED_FUNCTION uint64_t word_weight(uint32_t word)
{
    return (uint64_t)chunk_weight(word / CHUNK_WORDS) * member_weight(word % CHUNK_WORDS);
}

/* A product is stored XORed with this. No two products look alike in memory, so a write that
 * was lost or went astray cannot pass as the one before it. */
SHARED_FUNCTION uint32_t store_mask(uint32_t stamp)
{
    return stamp * 0x9e3779b1U;
}

/* The key is the integer value in an exact round, which makes the digest linear, and the bit
 * pattern otherwise. What no sound result can be, NaN included, sets `*malformed`. */
SHARED_FUNCTION uint32_t float_key(float value, bool exact, bool full_range, bool *malformed)
{
    const bool in_range = fabsf(value) < result_limit(full_range && !exact);
    if (!exact) {
        *malformed |= !in_range;
        return float_bits(value);
    }
    const int32_t whole = in_range ? (int32_t)value : 0;
    *malformed |= (float)whole != value;
    return (uint32_t)whole;
}

SHARED_FUNCTION uint32_t double_key(double value, bool exact, bool full_range, bool *malformed)
{
    const bool in_range = fabs(value) < result_limit(full_range && !exact);
    if (!exact) {
        *malformed |= !in_range;
        const uint64_t bits = double_bits(value);
        return (uint32_t)bits + mix32((uint32_t)(bits >> 32));
    }
    const int32_t whole = in_range ? (int32_t)value : 0;
    *malformed |= (double)whole != value;
    return (uint32_t)whole;
}
