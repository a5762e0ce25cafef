/* The `written` checksum on a GPU: four weighted sums modulo 2^32, two of the stored words and two
 * of the same words with their bits reversed. Errors in high bits cancel easily in the first two,
 * and are in the low bits of the others. So errors in any one bit of several words escape about
 * once in 2^62.
 *
 * A sum modulo 2^64 would take widening multiplications, each of which stops Hopper's tensor cores
 * for over three cycles: a tenth of their time at size 2048. */
#pragma once

#include "device/cuda/ptx/common.cuh"
#include "kernels/gemm/shared/checksum.h"

constexpr uint32_t WORD_SUMS = 4;

/* Terms, weights and sums, each with a number for every sum. */
struct WordSums {
    uint32_t of[WORD_SUMS];
};

static __device__ __forceinline__ WordSums operator*(WordSums one, WordSums other)
{
    UNROLL
    for (uint32_t i = 0; i < WORD_SUMS; i++)
        one.of[i] *= other.of[i];
    return one;
}

static __device__ __forceinline__ WordSums operator+(WordSums one, WordSums other)
{
    UNROLL
    for (uint32_t i = 0; i < WORD_SUMS; i++)
        one.of[i] += other.of[i];
    return one;
}

static __device__ __forceinline__ WordSums terms_of(uint32_t word)
{
    const uint32_t reversed = __brev(word);
    return {{word, word, reversed, reversed}};
}

/* A word's weight is the product of one for each of these indices. */
enum WordIndex {
    GROUP_PAIR, /* a group has GROUP_ROWS rows */
    GROUP_IN_PAIR,
    ROW_IN_GROUP,
    CHUNK_IN_ROW,
    WORD_IN_CHUNK,
};

constexpr uint32_t GROUP_ROWS = 8;

static __device__ __forceinline__ WordSums weights_of(WordIndex kind, uint32_t index)
{
    WordSums weights;
    UNROLL
    for (uint32_t i = 0; i < WORD_SUMS; i++)
        weights.of[i] = mix32(index + (kind * WORD_SUMS + i + 1) * 0x100000U) | 1U;
    return weights;
}

static __device__ __forceinline__ WordSums weights_of_group(uint32_t pair, bool is_second)
{
    return weights_of(GROUP_PAIR, pair) *
           (is_second ? weights_of(GROUP_IN_PAIR, 1) : weights_of(GROUP_IN_PAIR, 0));
}

/* Constant `weights` cost nothing, as they fold into those of the words. */
static __device__ __forceinline__ WordSums add_chunk(WordSums sums, uint4 words,
                                                     WordSums weights = {{1, 1, 1, 1}})
{
    const uint32_t each[] = {words.x, words.y, words.z, words.w};
    UNROLL
    for (uint32_t i = 0; i < CHUNK_WORDS; i++)
        sums = sums + terms_of(each[i]) * (weights * weights_of(WORD_IN_CHUNK, i));
    return sums;
}
