/* The `written` checksum on a GPU: two weighted sums modulo 2^32, one of the stored words and one
 * of the same words with their bits reversed. Errors in high bits cancel easily in the first, and
 * are in the low bits of the second. So errors in any one bit of several words escape about once in
 * 2^31, as those in the top bit would escape one sum modulo 2^64.
 *
 * That sum would take widening multiplications, each of which stops Hopper's tensor cores for over
 * three cycles: a tenth of their time at size 2048. */
#pragma once

#include "device/cuda/ptx/common.cuh"
#include "kernels/gemm/shared/checksum.h"

/* Terms, weights and sums, each with a number for either sum. */
struct WordSums {
    uint32_t plain, reversed;
};

static __device__ __forceinline__ WordSums operator*(WordSums one, WordSums other)
{
    return {one.plain * other.plain, one.reversed * other.reversed};
}

static __device__ __forceinline__ WordSums operator+(WordSums one, WordSums other)
{
    return {one.plain + other.plain, one.reversed + other.reversed};
}

static __device__ __forceinline__ WordSums terms_of(uint32_t word)
{
    return {word, __brev(word)};
}

/* A word's weight is the product of one for each of these indices. */
enum WordIndex {
    ROW_GROUP, /* of GROUP_ROWS rows */
    ROW_IN_GROUP,
    CHUNK_IN_ROW,
    WORD_IN_CHUNK,
};

constexpr uint32_t GROUP_ROWS = 8;

static __device__ __forceinline__ WordSums weights_of(WordIndex kind, uint32_t index)
{
    const uint32_t seed = index + (static_cast<uint32_t>(kind) + 1) * 0x100000U;
    return {mix32(seed) | 1U, mix32(~seed) | 1U};
}

/* Constant `weights` cost nothing, as they fold into those of the words. */
static __device__ __forceinline__ WordSums add_chunk(WordSums sums, uint4 words, WordSums weights)
{
    const uint32_t each[] = {words.x, words.y, words.z, words.w};
    UNROLL
    for (uint32_t i = 0; i < CHUNK_WORDS; i++)
        sums = sums + terms_of(each[i]) * (weights * weights_of(WORD_IN_CHUNK, i));
    return sums;
}
