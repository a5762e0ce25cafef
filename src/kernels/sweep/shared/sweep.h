/* A sweep goes once over a range of memory, and reads, compares, writes or copies it. */
#pragma once

#include "kernels/sweep/shared/pattern.h"

enum {
    VECTOR_WORDS = 2,
    VECTOR_BYTES = VECTOR_WORDS * WORD_BYTES,
    /* 256 threads of 64 bytes each. On an H200, blocks of half those bytes read 6.5% slower, and
     * 512 threads of 32 bytes read 4.6% slower. */
    SWEEP_THREADS = 256,
    VECTORS_PER_THREAD = 4,
    SWEEP_TILE_BYTES = SWEEP_THREADS * VECTORS_PER_THREAD * VECTOR_BYTES,

    LOGGED_MISMATCHES = 16,
    /* Counting each bit of more wrong words than this would bring a sweep to a halt. */
    MAX_COUNTED_WORDS = 1 << 20,
    SWEEP_TALLIES = 8,
    MAX_LOGGED_SMS = 256,
};

struct mismatch {
    uint64_t index, expected, actual;
};

/* What sweeps have found since it was cleared. */
struct sweep_log {
    /* They add up to the bytes that were swept. One counter would be a bottleneck. */
    struct {
        uint64_t bytes;
        uint64_t rest_of_line[LINE_WORDS - 1];
    } tallies[SWEEP_TALLIES];
    uint64_t errors; /* words */
    uint64_t bad_bits[WORD_BITS];
    uint64_t errors_by_sm[MAX_LOGGED_SMS]; /* vectors, by the SM that read them */
    struct mismatch mismatches[LOGGED_MISMATCHES];
    uint64_t chased; /* see chase.h */
};

/* Both ends are aligned to a vector. They are the same range, or apart. */
struct sweep {
    const void *source;      /* NULL if it reads nothing */
    void *destination;       /* NULL if it writes nothing */
    uint64_t bytes;          /* any number */
    uint64_t first_index;    /* for the patterns; a multiple of LINE_WORDS */
    struct pattern expected; /* PATTERN_NONE to compare nothing */
    struct pattern written;  /* PATTERN_NONE to write what was read */
    bool descends;
    bool spares_chosen_lines; /* of `written` */
    struct sweep_log *log;    /* may be NULL if it compares nothing */
    uint32_t *heartbeat;      /* may be NULL */
    /* It is then done again for this many more ranges, each `stride` bytes after the last, with the
     * same indices. */
    uint32_t repeats;
    uint64_t stride;
    uint32_t tiles_ahead; /* a GPU prefetches the source this far ahead, unless it is 0 */
};

SHARED_FUNCTION uint64_t sweep_total_bytes(const struct sweep *sweep)
{
    return sweep->bytes * (sweep->repeats + 1);
}

/* Returns the count before. */
// NOLINTNEXTLINE(readability-non-const-parameter): the atomic writes it
SHARED_FUNCTION uint64_t count_up(uint64_t *counter, uint64_t amount)
{
#ifdef __CUDA_ARCH__
    return atomicAdd((unsigned long long *)counter, (unsigned long long)amount);
#else
    return __atomic_fetch_add(counter, amount, __ATOMIC_RELAXED);
#endif
}

SHARED_FUNCTION void compare_word(struct sweep_log *log, uint64_t index, uint64_t expected,
                                  uint64_t actual)
{
    if (expected == actual)
        return;
    const uint64_t earlier = count_up(&log->errors, 1);
    if (earlier < LOGGED_MISMATCHES) {
        const struct mismatch mismatch = {index, expected, actual};
        log->mismatches[earlier] = mismatch;
    }
    uint64_t wrong = earlier < MAX_COUNTED_WORDS ? expected ^ actual : 0;
    for (uint64_t *bit = log->bad_bits; wrong; bit++, wrong >>= 1) {
        if (wrong & 1)
            count_up(bit, 1);
    }
}

SHARED_FUNCTION bool sweep_writes(const struct sweep *sweep, uint64_t index)
{
    return sweep->destination &&
           !(sweep->spares_chosen_lines && is_chosen_line(sweep->written.phase, index));
}

/* The bytes after the last whole vector, in the range that starts `shift` bytes on. */
SHARED_FUNCTION void sweep_tail(const struct sweep *sweep, uint64_t shift)
{
    for (uint64_t offset = sweep->bytes / VECTOR_BYTES * VECTOR_BYTES; offset < sweep->bytes;
         offset += WORD_BYTES) {
        const uint64_t index = sweep->first_index + offset / WORD_BYTES;
        const uint64_t left = sweep->bytes - offset;
        const uint32_t length = left < WORD_BYTES ? (uint32_t)left : (uint32_t)WORD_BYTES;
        const uint64_t expected = pattern_word(sweep->expected, index);
        uint64_t word = length < WORD_BYTES ? expected >> 8 * length << 8 * length : 0;
        for (uint32_t i = 0; sweep->source && i < length; i++)
            word |= (uint64_t)((const uint8_t *)sweep->source)[shift + offset + i] << 8 * i;
        if (sweep->expected.kind != PATTERN_NONE)
            compare_word(sweep->log, index, expected, word);
        if (sweep->written.kind != PATTERN_NONE)
            word = pattern_word(sweep->written, index);
        for (uint32_t i = 0; sweep_writes(sweep, index) && i < length; i++)
            ((uint8_t *)sweep->destination)[shift + offset + i] = (uint8_t)(word >> 8 * i);
    }
}

/* A planted fault, in up to a word: each byte becomes (byte & kept) ^ flips. */
struct injected_fault {
    uint8_t *place;
    uint32_t bytes;
    uint64_t kept, flips;
};

SHARED_FUNCTION void apply_injected_fault(struct injected_fault corruption)
{
    for (uint32_t i = 0; i < corruption.bytes; i++)
        corruption.place[i] =
            (uint8_t)((corruption.place[i] & corruption.kept >> 8 * i) ^ corruption.flips >> 8 * i);
}
